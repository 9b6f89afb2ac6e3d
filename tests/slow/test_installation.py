"""What a new user does: install into a new environment, and follow the manual in an empty folder."""

import os
import re
import subprocess
import sys

import pytest
from workflow.project import ROOT

from mocodet.data.demo import write_demo

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(params=["wheel", "git"])
def shell(request, tmp_path):
    """Runs a command where only the installed mocodet exists. `git` installs the last commit."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    pip, source = tmp_path / "env/bin/pip", f"git+file://{ROOT}"
    if request.param == "wheel":
        subprocess.run([pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (source,) = tmp_path.glob("mocodet-*.whl")
    subprocess.run([pip, "install", "--quiet", source], check=True)
    environment = os.environ | {"PATH": f"{pip.parent}:{os.defpath}", "PYTHONPATH": ""}
    (tmp_path / "empty").mkdir()
    return lambda *command: subprocess.check_output(
        command, cwd=tmp_path / "empty", env=environment, text=True
    )


def demo_blocks():
    """The manual's examples that need nothing but the demo."""
    for page in PAGES:
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL):
            if "results/demo" in code and not re.search(r"make |pip install", code):
                yield ("bash", "-ec", code) if language == "sh" else ("python", "-c", code)


def test_the_demo_the_manual_and_training(shell, tmp_path):
    assert "site-packages" in shell("python", "-c", "from mocodet.workflow.code import HOME; print(HOME)")
    printed = shell("mocodet", "demo")
    final, baseline = (
        float(re.search(rf"^{name} +([\d.]+)", printed, re.MULTILINE)[1]) for name in ("mAP", "baseline")
    )
    assert final > baseline + 5
    assert len([shell(*block) for block in demo_blocks()]) >= 5

    write_demo(tmp_path / "my images", 12)
    assert "wheel" in shell("mocodet", "train", tmp_path / "my images", "--classes", "wheel")
    assert (tmp_path / "empty/results/my-images/report.html").exists()
