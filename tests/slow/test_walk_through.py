"""The manual's walk-through, on drawn images and with the published backbone."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.clips import write_clip
from data.exports import write
from PIL import Image

import mocodet
from mocodet.cli import main
from mocodet.core.boxes import CORNERS, iou
from mocodet.data.demo import ANNOTATIONS, write_demo

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("learned_extra")]

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_its_commands_lead_to_counts_and_to_a_file_that_runs_without_mocodet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_demo(Path("first"), 30)
    write_demo(Path("all"), 41)
    Path("new-photos").mkdir()
    for number in range(30, 40):
        shutil.copy(f"all/{number:04}.jpg", "new-photos")
    shutil.copy("all/0040.jpg", "photo.jpg")
    write_clip("belt.mp4", 12 * [np.array(Image.open("photo.jpg"))])
    write(Path("results/parts/config.yaml"), "runs: {parts: {dense: {views: 2, steps: 150}}}")

    commands = "".join(blocks("walk-through.md", "sh")).splitlines()
    assert len(commands) == 8
    for command in commands:
        assert main(shlex.split(command)[1:]) == 0, command

    truth = pd.DataFrame(json.loads(Path("all", ANNOTATIONS).read_text())["annotations"])
    counts = pd.read_csv("counts.csv")
    assert counts["frame"].tolist() == [0, 5, 10]
    assert counts.filter(like="detected").sum(axis=1).tolist() == pytest.approx(
        3 * [sum(truth["image_id"] == 40)], abs=1
    )
    assert len(pd.read_csv("results/parts/split.csv")) == 40

    subprocess.check_call([sys.executable, "-m", "venv", "bare"])
    subprocess.check_call(["bare/bin/pip", "install", "--quiet", "onnxruntime", "pillow"])
    Path("parts.onnx").rename("my-images.onnx")
    program = blocks("learned.md", "python")[0] + "print(boxes.tolist())"
    boxes = np.array(json.loads(subprocess.check_output(["bare/bin/python", "-c", program])))
    likely = mocodet.load("results/parts/detector.h5").detect("photo.jpg", "best")[CORNERS].to_numpy()
    assert iou(likely[:, None], boxes).max(axis=1).min() > 0.85
