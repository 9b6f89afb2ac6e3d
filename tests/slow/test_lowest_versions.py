"""The lower bounds in pyproject.toml are true: a quick selection of the tests passes with exactly those."""

import os
import subprocess
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from workflow.project import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["backbone"]]
SELECTION = [
    *("backbone", "core", "data", "formats", "learners", "metrics", "report", "cli"),
    "workflow/test_results.py::test_a_run_leaves_its_files",
    "slow/test_learned.py::test_an_image_s_nearest_neighbour_shows_the_same_class",  # the published ResNets
]


@pytest.mark.slow
def test_the_lowest_versions_work(tmp_path):
    uv, python = [sys.executable, "-m", "uv"], tmp_path / "env/bin/python"
    oldest_python = PROJECT["requires-python"].removeprefix(">=")
    subprocess.run([*uv, "venv", "--python", oldest_python, tmp_path / "env"], check=True)
    install = [*uv, "pip", "install", "--python", python, "--resolution", "lowest-direct"]
    subprocess.run(
        [*install, *REQUIREMENTS, "pytest>=9", "pycocotools>=2.0.11", "--editable", ROOT], check=True
    )
    subprocess.run(
        [python, "-m", "pytest", "-q", "-m", "", *(f"tests/{name}" for name in SELECTION)],
        cwd=ROOT,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "numba")},  # another numba would replace ours
        check=True,
    )


def test_every_dependency_has_a_lower_bound_and_the_conda_environment_needs_no_other():
    bounds = {own.name: own.specifier for own in map(Requirement, REQUIREMENTS)}
    assert all(">=" in str(bound) for bound in bounds.values())
    bounds |= {"python": PROJECT["requires-python"], "matplotlib-base": bounds["matplotlib"]}
    for own in map(Requirement, yaml.safe_load((ROOT / "envs/mocodet.yaml").read_text())["dependencies"]):
        assert own.name in bounds
        assert own.name != "python" or own.specifier == bounds["python"]
