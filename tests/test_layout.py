"""The code's folders import one way, and keep their kinds of baseline to themselves."""

import ast
import re

from mocodet.workflow.code import PACKAGE

# A folder or module may import those before it.
ORDER = """settings core data features learners metrics moco jobs baselines evolve stages chain batch detector
    report workflow rescore cli""".split()  # noqa: SIM905


def imports():
    """Pairs of a file and the parts of a module's name that it imports, after `mocodet`."""
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("mocodet."):
                yield file.relative_to(PACKAGE).with_suffix("").parts, node.module.split(".")[1:]


def test_imports_go_one_way():
    pairs = {(file[0], module[0]) for file, module in imports() if file != ("__init__",)}
    assert len(pairs) > 40
    assert [pair for pair in pairs if ORDER.index(pair[1]) > ORDER.index(pair[0])] == []


def test_only_the_list_of_kinds_knows_the_baselines():
    for kind, knowing in {"dpm": {("baselines", "kinds")}, "dense": set()}.items():
        users = {file for file, module in imports() if module[:2] == ["baselines", kind]}
        assert {file for file in users if file[:2] != ("baselines", kind)} == knowing


def test_a_rule_names_the_section_that_its_settings_come_from():
    rules = "".join(file.read_text() for file in (PACKAGE.parents[1] / "rules").glob("*.smk"))
    config = (PACKAGE.parents[1] / "config.yaml").read_text()
    sections = re.findall(r'section\("(\w+)', rules)
    assert len(sections) > 15
    assert [name for name in sections if f"\n{name}:" not in config] == []
