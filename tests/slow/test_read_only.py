"""A container's conditions: neither the installed package nor the home folder can be written."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from data.exports import write_voc
from workflow.project import ROOT

pytestmark = pytest.mark.slow


def test_detect_and_check_work_and_compile_once(tmp_path):
    """Permissions do not stop root, so a file stands where each cache folder would be made."""
    package = shutil.copytree(
        ROOT / "src/mocodet", tmp_path / "site/mocodet", ignore=shutil.ignore_patterns("__pycache__")
    )
    for marker in list(package.rglob("__init__.py")):
        marker.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "tmp").mkdir()
    environment = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "tmp", "PYTHONPATH": package.parent}

    def mocodet(*arguments):
        command = [sys.executable, "-c", "import sys; from mocodet.cli import main; sys.exit(main())"]
        subprocess.run([*command, *arguments], env=environment, cwd=tmp_path, check=True)

    def compiled():
        return {file: file.stat().st_mtime_ns for file in tmp_path.glob(f"tmp/mocodet-{os.getuid()}/*/*.nbc")}

    stored = ROOT / "tests/formats/version-2"
    detect = ["detect", f"--model={stored}.h5", f"{stored}.png", "--out=found.csv", "--draw=found"]
    mocodet(*detect)
    first = compiled()
    mocodet(*detect)
    assert first
    assert compiled() == first
    assert pd.read_csv(tmp_path / "found.csv")["label"][0] == pd.read_csv(f"{stored}.csv")["label"][0]

    mocodet("check", write_voc(tmp_path / "set"), "--draw=drawn")
    assert list(tmp_path.glob("drawn/*.jpg"))
