"""The examples in docs/code.md, added to a copy of the code as that page says."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from data.exports import edit
from workflow.project import FINAL, ROOT, SMALL_RUN

from mocodet.core.boxes import CORNERS

EXAMPLE = re.compile(r"```\w+\n# ([\w/.]+)(?:, before (\S+))?\n(.*?)```", re.DOTALL)


@pytest.fixture
def extended(fresh, tmp_path):
    fresh.home = tmp_path / "checkout"
    shutil.copytree(ROOT, fresh.home, ignore=shutil.ignore_patterns(".*", "results", "data", "tests"))
    shutil.copytree(ROOT / "src/mocodet/data", fresh.home / "src/mocodet/data")
    examples = EXAMPLE.findall((ROOT / "docs/code.md").read_text())
    assert len(examples) == 6
    for name, neighbour, code in examples:
        if neighbour:
            assert code.count("\n") == 1
            edit(fresh.home / name, f"{neighbour}:", f"{code}{neighbour}:")
        else:
            with (fresh.home / name).open("a") as file:
                file.write(f"\n\n{code}")
    return fresh


def test_a_toy_stage_and_a_toy_baseline_go_through_the_workflow(extended):
    wrapper = ["env", f"PYTHONPATH={extended.home / 'src'}"]
    changes = {"maps": {"evolve_parts": False}, "evolution": {"min_iterations": 1, "max_iterations": 1}}
    changes |= {"baseline": {"source": "colour"}, "size_prior": {"weight": 0.5}, "descriptors": ["geometry"]}
    extended.configure(**SMALL_RUN | changes)
    assert {"colour", "scan", "maps", "fusion", "size_prior"} <= set(extended.run(FINAL, wrapper=wrapper))
    assert extended.table("shapes/ap.csv").set_index("stage")["ap"]["size-prior"] > 40

    def mocodet(*arguments):
        command = [*wrapper, sys.executable, "-c", "from mocodet.cli import main; exit(main())", *arguments]
        return subprocess.check_output(command, cwd=extended.folder)

    facts = json.loads(mocodet("info", "results/shapes/detector.h5", "--json"))
    assert (facts["baseline"], facts["stages"][-2]) == ("colour", "size-prior")
    mocodet("detect", "--model=results/shapes/detector.h5", "shapes/JPEGImages/071.jpg", "--out=found.csv")
    delivered = extended.table("shapes/detections.csv").query("image == '071'")
    columns = ["score", *CORNERS]
    assert len(delivered)
    np.testing.assert_allclose(pd.read_csv(extended / "found.csv")[columns], delivered[columns], rtol=1e-6)


def test_a_rule_that_forgets_an_input_is_refused(extended):
    edit(extended.home / "rules/evolve.smk", '        components=planned("components"),\n', "")
    extended.run("-n", FINAL, fails=True, wrapper=["env", f"PYTHONPATH={extended.home / 'src'}"])
    assert "the rule fusion must list the inputs" in extended.output
