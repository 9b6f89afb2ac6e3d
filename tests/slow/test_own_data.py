"""Whole runs on data that is unusual, or that runs out of room."""

import json
import os
import re
import subprocess
import sys
from base64 import b64decode
from contextlib import chdir
from pathlib import Path

import pytest
from data.videos import write_streets
from PIL import Image
from workflow.project import Project

from mocodet.cli import main
from mocodet.data.demo import ANNOTATIONS, write_demo

pytestmark = pytest.mark.slow


def test_the_caltech_path(tmp_path, capsys):
    project = Project(tmp_path)
    write_streets(project / "data/caltech")
    project.run(final := "results/caltech/final_miss_rate.txt")
    first = (project / final).read_text().splitlines()[0]
    assert float(first.removeprefix("miss rate")) < 20
    for detections in ("res", "detections.csv"):
        assert (
            main(["evaluate", str(project / "data/caltech"), str(project / "results/caltech" / detections)])
            == 0
        )
        assert capsys.readouterr().out.startswith(first)
    assert project.table("caltech/missing_labels.csv").empty  # the crowds are no negatives

    (project / "results/caltech/res").rename(project / "Rival")
    project.configure({"runs": {"caltech": {"report": {"rivals": {"Rival": 1}}}}})
    assert set(project.run(final)) == {"conclusion", "report", "delivery_of_miss_rate"}
    charts = re.findall(r"svg\+xml;base64,([^\"]+)", (project / "results/caltech/report.html").read_text())
    assert b"% Rival" in b"".join(map(b64decode, charts))


def test_five_positives_in_50_megapixel_photographs_and_an_empty_class(tmp_path):
    write_demo(tmp_path / "set", 8)
    content, zoom = json.loads((tmp_path / "set" / ANNOTATIONS).read_text()), 34
    for image in content["images"]:
        path, size = (
            tmp_path / "set" / image["file_name"],
            (zoom * image.pop("width"), zoom * image.pop("height")),
        )
        Image.open(path).resize(size, Image.Resampling.BILINEAR).save(path)
    balloons = {own["image_id"]: own for own in content["annotations"] if own["category_id"] == 0}
    content["annotations"] = [own | {"bbox": [zoom * x for x in own["bbox"]]} for own in balloons.values()]
    (tmp_path / "set" / ANNOTATIONS).write_text(json.dumps(content))
    with chdir(tmp_path):
        assert main(["train", "set"]) == 0
    found = Project(tmp_path).table("set/detections.csv")
    assert set(found["label"]) == {"balloon"}
    assert 35 * zoom < found["xmax"][0] - found["xmin"][0] < 70 * zoom


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to mount a small disk")
@pytest.mark.parametrize("size", ["64k", "3m"])
def test_a_full_disk_ends_in_one_line_with_nothing_half_written(tmp_path, size):
    write_demo(tmp_path / "set", 12)
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=$0 none disk && cd disk && "$1" train ../set; echo $?'
    script += '; find . -name ".partial-*"'
    command = ["unshare", "--mount", "bash", "-c", script, size, Path(sys.executable).with_name("mocodet")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "No space left on device" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
