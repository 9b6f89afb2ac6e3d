"""Digests of source code, so that editing a stage's science reruns that stage."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mocodet.jobs.cache import digest

PACKAGE = Path(__file__).parents[1]
# The Snakefile's folder: a wheel carries it in the package, and a checkout has it at the top.
HOME = PACKAGE / "pipeline" if (PACKAGE / "pipeline").exists() else PACKAGE.parents[1]

# Every job imports these, and they decide no result that the settings do not record.
PLUMBING = {"core.errors", "core.files", "core.hdf5", "core.rows", "settings", "jobs.cache", "workflow.job"}


@cache
def code_digest(*sources: Path) -> str:
    """Of some files and all that they import. Comments, docstrings and layout do not count."""
    return digest(sorted(_parse(source)[0] for source in imported(*sources)))


def imported(*sources: Path) -> set[Path]:
    """The files, and those of mocodet that they import, directly or not."""
    seen, waiting = set(), list(sources)
    while waiting:
        if (source := waiting.pop()) not in seen:
            seen.add(source)
            waiting += _parse(source)[1]
    return seen


@cache
def _parse(source: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(source.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    modules = {name.removeprefix("mocodet.") for name in _imports(tree) if name.startswith("mocodet.")}
    files = (PACKAGE / f"{module.replace('.', '/')}.py" for module in modules - PLUMBING)
    return ast.unparse(tree), [file for file in files if file.exists()]


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
