import json
import subprocess
import sys

import numpy as np
from data.exports import IMAGES, LABELS, write, write_coco, write_voc, write_yolo
from PIL import Image

from mocodet.cli import main


def check(capsys, *arguments):
    assert main(["check", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def test_the_three_formats_give_one_summary(tmp_path, capsys):
    exports = {"voc": write_voc, "coco": write_coco, "yolo": write_yolo}
    summaries = [json.loads(check(capsys, export(tmp_path / n), "--json")) for n, export in exports.items()]
    assert [summary.pop("format") for summary in summaries] == list(exports)
    voc, coco, yolo = (summary | {"root": ""} for summary in summaries)
    assert voc == coco == yolo
    assert voc["splits"]["train"] == {"images": 2, "boxes": 2, "empty": 1}
    assert voc["labels"]["cat"]["width"] == {"min": 30, "median": 35, "max": 40}


def test_the_report_shows_format_labels_and_repeats(tmp_path, capsys):
    images = write_voc(tmp_path) / "JPEGImages"
    (images / "b.v2.jpg").write_bytes((images / "000004.jpg").read_bytes())
    report = check(capsys, tmp_path)
    assert "voc format, 4 images, 5 boxes" in report
    assert LABELS[1] in report
    assert "JPEGImages/000004.jpg, JPEGImages/b.v2.jpg" in report
    assert "b.v2.jpg: left out of training" in report


def test_drawings_show_the_boxes_and_leave_the_data_set_as_it_was(tmp_path, capsys):
    Image.new("RGB", (80, 60)).save(write_yolo(tmp_path) / "test/images/000004.jpg")
    before = json.loads(check(capsys, tmp_path, "--json", "--draw", tmp_path / "drawn"))
    assert {path.name for path in (tmp_path / "drawn").iterdir()} == {f"{n}.boxes.jpg" for n in IMAGES}
    drawn = np.asarray(Image.open(tmp_path / "drawn/000004.boxes.jpg").convert("L"))
    assert drawn[39, 20:40].min() > 80 > drawn[50, 20:40].max()
    assert json.loads(check(capsys, tmp_path, "--json"))["splits"] == before["splits"]


def test_bad_input_is_one_line_and_status_2(tmp_path, capsys):
    write(write_voc(tmp_path) / "JPEGImages/000004.jpg", "")
    assert main(["check", str(tmp_path)]) == 2
    assert (
        capsys.readouterr().err
        == f"mocodet: {tmp_path}/JPEGImages/000004.jpg: not an image in a known format\n"
    )


def test_a_write_that_is_cut_short_is_one_line_and_leaves_nothing(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))"
    program = f"{limit}; from mocodet.cli import main; raise SystemExit(main())"
    arguments = ["check", write_voc(tmp_path / "set"), "--draw", tmp_path / "drawn"]
    result = subprocess.run([sys.executable, "-B", "-c", program, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "mocodet: [Errno 27] File too large\n")
    assert not list((tmp_path / "drawn").iterdir())


def test_it_predicts_costs_and_warns_of_shapeless_objects(tmp_path, capsys):
    for name, widths in {"steady": [0.2, 0.21], "shapeless": [0.1, 0.4]}.items():
        for k in range(10):
            write(tmp_path / f"{name}/labels/{k}.txt", f"0 0.5 0.5 {widths[k % 2]} 0.2")
            (tmp_path / name / "images").mkdir(exist_ok=True)
            noise = np.random.default_rng(k).integers(0, 255, (200, 200, 3), np.uint8)
            Image.fromarray(noise).save(tmp_path / f"{name}/images/{k}.png")
    steady = json.loads(check(capsys, tmp_path / "steady", "--json"))
    assert steady["poor_fit"] == []
    assert all(
        0 < steady[way][key] < 9
        for way in ("training", "learned")
        for key in ("minutes", "memory_gb", "disk_gb")
    )
    assert "Use --learned" in check(capsys, tmp_path / "shapeless")
