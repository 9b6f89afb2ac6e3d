"""`mocodet demo` and `mocodet train`, from boxes to a report."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from data.exports import edit, voc_xml, write
from PIL import Image
from synthetic import SIZE, write_shapes
from workflow.project import DELIVERY, assert_detect_agrees

import mocodet
from mocodet.cli import main
from mocodet.core.boxes import CORNERS, iou
from mocodet.data.demo import write_demo
from mocodet.features.working_size import WorkingSize
from mocodet.workflow.config import Run, load_config
from mocodet.workflow.planning.index import indexed
from mocodet.workflow.planning.plan import Plan

FINAL = "results/demo/final_map.txt"


def test_the_evolved_detector_beats_its_baseline_and_detect_agrees(demo):
    means = demo.table("demo/ap.csv").groupby("stage")["ap"].mean()
    assert means["final"] - 5 > means["baseline"] > 50
    assert means["iteration-1"] > means["appearance"] + 5
    assert "iteration" in mocodet.load(demo / "results/demo/detector.h5").chains[0].stage_names
    split = demo.table("demo/split.csv")
    assert split["split"].value_counts().to_dict() == {"train": 46, "test": 14}
    names = split["image"][split["split"] == "test"][:4]
    assert_detect_agrees(demo, "demo", [demo / f"results/demo/images-60/{name}.jpg" for name in names])


def test_each_training_stage_is_scored_in_its_log(demo):
    for stage in ("roots", "parts", "model"):
        (log,) = demo.folder.glob(f"results/cache/{stage}/*/wheel.log")
        assert re.search(r"training AP \d+\.\d against \d+ hard negatives", log.read_text())


def test_plain_snakemake_goes_on_from_the_saved_run(demo, tmp_path):
    project = demo.copy(tmp_path / "copy")
    edit(project / "results/demo/config.yaml", "topics: 3", "topics: 2")
    assert set(project.run("-n", FINAL)) <= {
        "topic_context",
        "probability",
        "detector",
        *DELIVERY,
    }
    assert "rule topic_context" in project.output


def test_a_finished_run_keeps_no_bulky_files_and_a_new_scan_needs_no_training(demo, tmp_path):
    assert not list(demo.folder.glob("results/cache/scan/*/*.h5"))
    project = demo.copy(tmp_path / "copy")
    edit(project / "results/demo/config.yaml", "    maps:", "    selection: {features: 9}\n    maps:")
    jobs = project.run("-n", FINAL)
    assert "scan" in jobs
    assert not {"roots", "parts", "model"} & set(jobs)


def test_a_large_photograph_is_reduced_and_its_boxes_are_in_its_own_pixels(demo):
    detector, small = (
        mocodet.load(demo / "results/demo/detector.h5"),
        Image.open(demo / "results/demo/images-60/0001.jpg"),
    )
    large = small.resize((25 * small.width, 25 * small.height))
    (chain,) = detector.chains
    reducing = replace(
        detector, chains=(replace(chain, working=WorkingSize(1, small.width * small.height / 1e6)),)
    )
    expected, found = detector.detect(small, 0.5), reducing.detect(large).iloc[0]
    assert iou(expected[CORNERS].to_numpy(), found[CORNERS].to_numpy(float) / 25).max() > 0.8


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (1, [], "has no images to score on"),
        (9, ["--classes", "kite"], "hold no kite, but balloon, wheel"),
        (9, ["--baseline", "gone.h5"], "gone.h5: no such model file"),
        (9, ["--negatives", "results"], "holds no images"),
        (9, ["--name", "../up"], "cannot name a folder"),
    ],
)
def test_a_mistake_ends_in_one_line_and_leaves_no_run(
    tmp_path, monkeypatch, capsys, images, options, message
):
    write_demo(tmp_path / "set", images)
    monkeypatch.chdir(tmp_path)
    assert main(["train", "set", *options]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "results/set").exists()


def test_a_truncated_image_is_named(tmp_path, monkeypatch, capsys):
    write_demo(tmp_path / "set", 4)
    (tmp_path / "set/0002.jpg").write_bytes((tmp_path / "set/0002.jpg").read_bytes()[:2000])
    monkeypatch.chdir(tmp_path)
    assert main(["train", "set"]) == 2
    assert "0002.jpg: cannot read the image" in capsys.readouterr().err


def test_another_data_set_of_the_same_name_does_not_take_the_run_s_folder(
    demo, tmp_path, monkeypatch, capsys
):
    shutil.copytree(demo / "results/demo/images-60", tmp_path / "demo")
    monkeypatch.chdir(demo.folder)
    assert main(["train", str(tmp_path / "demo")]) == 2
    assert "choose a --name" in capsys.readouterr().err


def test_results_inside_the_data_set_are_no_part_of_it(tmp_path, monkeypatch):
    write_demo(tmp_path, 4)
    monkeypatch.chdir(tmp_path)
    before = indexed.__wrapped__((".",), None)[1]
    write_demo(tmp_path / "results/demo", 2)
    assert indexed.__wrapped__((".",), None)[1] == before


def test_a_setting_beside_the_saved_run_is_not_silently_ignored(tmp_path, monkeypatch):
    write(tmp_path / "results/mine/config.yaml", "runs: {mine: {}}\nevolution: {xi: 1}\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mocodet.InputError, match=r"mine/config.yaml: every setting must be indented"):
        load_config({}).run("mine")


def test_a_class_that_max_images_leaves_out_is_named(tmp_path, monkeypatch):
    write_shapes(tmp_path / "set", 8)
    for path in tmp_path.glob("set/Annotations/*"):
        write(path, voc_xml([(f"class {int(path.stem) % 3}", 5, 5, 60, 60)], SIZE))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mocodet.InputError, match="1 training images leave no class"):
        Plan(Run(data={"folder": "set", "max_images": 1}, baseline={"source": "train"}))


def test_python_trains_with_the_given_settings_and_returns_the_detector(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(demo.copy(tmp_path / "copy").folder)
    images = "results/demo/images-60"
    detector = mocodet.train(images, name="demo", topic_context={"enabled": False})
    assert detector.labels == ["balloon", "wheel"]
    assert "topic-context" not in Path(FINAL).read_text()
    assert load_config({}).run("demo").training.part_rounds == 2  # as the demo saved it
    with pytest.raises(mocodet.InputError, match="epochs: unknown key"):
        mocodet.train(images, name="demo", epochs=3)
