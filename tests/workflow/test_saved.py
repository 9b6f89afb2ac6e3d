"""What `mocodet train` and `demo` save and refuse. The workflow itself does not run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from backbone import tiny
from data.exports import LABELS, edit, write, write_yolo
from synthetic import write_shapes

from mocodet.cli import main
from mocodet.core.errors import InputError
from mocodet.data.demo import write_demo
from mocodet.data.read import read_dataset
from mocodet.jobs.annotations import read_images
from mocodet.learners.folds import UNSEEN
from mocodet.workflow import launch
from mocodet.workflow.config import Run, load_config
from mocodet.workflow.estimate import cost_of
from mocodet.workflow.planning.plan import Plan
from mocodet.workflow.saved import save_run, saved_runs

REAL_LAUNCH = launch.launch


def pretend_to_launch(targets, *_):
    write(targets[0], "mAP 0")
    write(targets[0].with_name("by_class.csv"), "label")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "launch", pretend_to_launch)
    write_demo(tmp_path / "rings", 10)
    return tmp_path


def run(name):
    return load_config({}).run(name)


def test_a_renamed_folder_no_longer_defines_its_old_run(folder):
    shutil.copytree("rings", "other/rings")
    assert main(["train", "rings", "--no-mirror"]) == 0
    Path("results/rings").rename("results/rings-backup")
    assert main(["train", "other/rings"]) == 0
    assert (run("rings").data.folder, run("rings").training.mirror) == (str(folder / "other/rings"), True)


def test_another_run_s_file_does_not_replace_a_run():
    write(Path("results/a/config.yaml"), "runs: {a: {seed: 1}}")
    write(
        Path("results/b/config.yaml"), "runs: {b: {seed: 2}, a: {seed: 3}, voc07: {seed: 4}, c: {extends: b}}"
    )
    assert [run(name).seed for name in ("a", "b", "voc07", "c")] == [1, 2, 0, 2]


@pytest.mark.parametrize(
    "content", ["lr: 0.01", "- a list", "a: b: c", "runs: {x: {colour: red}}", "runs: {x: 3}"]
)
def test_a_faulty_config_stops_only_its_own_run(content):
    write(Path("results/x/config.yaml"), content)
    assert main(["train", "rings"]) == 0
    with pytest.raises(InputError, match=r"x/config.yaml|runs.x.colour"):
        run("x")


def test_a_data_set_may_have_the_name_of_a_shipped_run(folder):
    Path("rings").rename("voc07")
    assert main(["train", "voc07"]) == 0
    config = load_config({})
    assert config.run("voc07").data.folder == str(folder / "voc07")
    assert {own.data.folder for name, own in config.runs.items() if "/" in name} == {"data/VOC2007"}


def test_only_an_option_that_was_given_changes_the_saved_run():
    assert main(["train", "rings", "--classes", "wheel", "--test", "test"]) == 0
    file = Path("results/rings/config.yaml")
    edit(file, "    data:\n", "    training: {mirror: false}  # arrows\n    data:\n")
    write(file, file.read_text() + "  # for later\n  other: {extends: rings, seed: 7}\n")
    written = file.read_text()
    assert main(["train", "rings"]) == 0
    assert file.read_text() == written
    assert main(["train", "rings", "--fast", "--protocol", "voc07"]) == 0
    assert "# arrows" in file.read_text() and "# for later" in file.read_text()
    own = run("other")
    assert (own.seed, own.classes, own.training.mirror) == (7, ("wheel",), False)
    assert (own.scan.fast, own.data.protocol) == (True, "voc07")
    assert main(["train", "rings", "--mirror"]) == 0
    assert run("rings").training.mirror


def test_a_new_run_is_scored_by_area_and_a_saved_one_keeps_its_protocol():
    assert main(["train", "rings"]) == 0
    assert run("rings").data.protocol == "voc12"
    edit(file := Path("results/rings/config.yaml"), "      protocol: voc12\n", "")  # as 0.4.0 saved it
    written = file.read_text()
    assert main(["train", "rings"]) == 0
    assert (run("rings").data.protocol, file.read_text()) == ("voc07", written)


@pytest.mark.parametrize("text", ["runs:\n  rings: {seed: 5}\n", "\ufeffruns:\r\n  rings:\r\n    seed: 5"])
def test_a_config_that_was_written_before_the_first_run_is_used(folder, text):
    write(Path("results/rings/config.yaml"), text)
    assert main(["train", "rings"]) == 0
    own = run("rings")
    assert (own.seed, own.baseline.source, own.data.folder) == (5, "train", str(folder / "rings"))


@pytest.mark.parametrize("name", ["signs", "2024", "no"])
def test_words_that_yaml_knows_stay_text(name):
    classes = ["yes", "no", "on", "null", "1", "1:20", "1e3", "a: b", "#", "灯"]
    save_run(name, {"classes": classes})
    save_run(name, {"seed": 1})
    assert saved_runs(name) == {name: {"classes": classes, "seed": 1}}


def test_the_demo_leaves_a_user_s_run_alone(capsys):
    assert main(["train", "rings", "--name", "demo"]) == 0
    before = {path: path.read_bytes() for path in Path("results/demo").iterdir()}
    assert main(["demo", "--images", "10"]) == 2
    assert "choose a --name" in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in Path("results/demo").iterdir()}
    assert main(["demo", "--images", "10", "--name", "trial"]) == 0
    assert main(["demo", "--images", "11", "--name", "trial"]) == 0


def test_a_second_train_waits_for_the_first():
    command = [
        sys.executable,
        "-c",
        "from mocodet.cli import main; exit(main())",
        "train",
        "rings",
        "--classes=kite",
    ]
    with launch.locked():
        second = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert any(line.startswith("Waiting for another") for line in second.stderr)
    assert "hold no kite" in second.communicate()[1]


def test_train_runs_on_this_machine_whatever_the_user_s_profile(folder, monkeypatch):
    write(folder / "cluster/config.yaml", "executor: no-such-cluster")
    monkeypatch.setitem(os.environ, "SNAKEMAKE_PROFILE", str(folder / "cluster"))
    assert main(["train", "rings", "--classes", "wheel"]) == 0
    with pytest.raises(RuntimeError, match="rings has no stage nothing"):
        REAL_LAUNCH([Path("results/rings/nothing.stage")], 1, folder / "log")


def test_several_folders_are_trained_on_together_and_tested_as_the_first_is(folder):
    write_yolo(folder / "added")
    plans = []
    for folders in (["rings"], ["rings", "added"], ["rings"]):
        assert main(["train", *folders]) == 0
        plans.append(Plan(run("rings")).record.inputs)
    alone, together, again = plans
    assert set(together.labels) == {*alone.labels, *LABELS}
    assert set(read_images(together.training_images).name) > set(read_images(alone.training_images).name)
    assert again == alone


def test_testing_on_val_trains_on_train(folder):
    write_shapes(folder / "set", 12)
    write(folder / "set/ImageSets/Main/train.txt", "000\n001\n002\n004\n005\n006")
    write(folder / "set/ImageSets/Main/val.txt", "008\n009\n010")
    assert main(["train", "set", "--test", "val"]) == 0
    images = read_images(Plan(run("set")).record.inputs.images)
    assert (len(images), images.name[images.fold == UNSEEN].tolist()) == (9, ["008", "009", "010"])


def test_training_images_that_become_test_images_are_announced(capsys):
    assert main(["train", "rings"]) == 0
    images = read_images(Plan(run("rings")).record.inputs.images)
    rows = [f"{name},train" for name in images.name[images.fold != UNSEEN]]
    write(Path("results/rings/split.csv"), "\n".join(["image,split", *rows]))
    assert main(["train", "rings"]) == 0
    assert "now test images" not in capsys.readouterr().err
    save_run("rings", {"data": {"test_fifth": 1}})
    assert main(["train", "rings"]) == 0
    assert "2 of the earlier training images" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "source", "features", "minutes"),
    [
        ("--learned", "dense", False, None),
        ("--minutes 3", "dense", False, 3),
        ("--baseline dense --learned", "dense", False, None),
        ("--baseline train --learned", "train", True, None),
    ],
)
def test_learned_means_the_dense_baseline_unless_another_is_named(
    options, source, features, minutes, learned_extra
):
    tiny.write_network(Path("net"), tiny.resnet_weights(np.random.default_rng(0), width=8))
    write(Path("results/rings/config.yaml"), "runs: {rings: {learned: {enabled: true, backbone: net}}}")
    assert main(["train", "rings", *options.split()]) == 0
    own = run("rings")
    assert (own.baseline.source, own.learned.enabled, own.dense.minutes) == (source, features, minutes)
    assert main(["train", "rings", "--baseline=train", "--minutes=3"]) == 2


def test_without_pytorch_the_dense_baseline_names_its_extra_and_saves_nothing(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["train", "rings", "--learned"]) == 2
    assert "pip install '.[learned]'" in capsys.readouterr().err
    assert not Path("results/rings/config.yaml").exists()


def test_the_expected_cost_is_that_of_the_images_that_max_images_leaves():
    every, few = (Run(baseline={"source": "train"}, data={"max_images": count}) for count in (None, 2))
    sides = read_dataset("rings").partition()
    assert cost_of(few, *sides, 2).disk < cost_of(every, *sides, 2).disk
