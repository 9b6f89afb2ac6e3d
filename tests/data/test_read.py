import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from data.exports import (
    BOXES,
    SPLITS,
    boxes_of,
    photo,
    splits_of,
    voc_xml,
    write,
    write_coco,
    write_voc,
    write_yolo,
)

from mocodet.core.errors import InputError
from mocodet.data import folder
from mocodet.data.demo import write_demo
from mocodet.data.negatives import with_negatives
from mocodet.data.read import read_dataset

WITH_SPLITS = {
    "voc devkit": write_voc,
    "voc roboflow": partial(write_voc, images="{}", labels="{}", lists=False),
    "coco roboflow": write_coco,
    "coco official": partial(write_coco, images="{}2017", labels="annotations/instances_{}2017.json"),
    "coco cvat": partial(write_coco, images="images", labels="annotations/instances_{}.json"),
    "yolo roboflow": write_yolo,
    "yolo darknet": partial(write_yolo, images="{}", labels="{}", names="{}/_darknet.labels"),
    "yolo ultralytics": partial(write_yolo, images="images/{}", labels="labels/{}"),
    "yolo cvat": partial(write_yolo, images="obj_{}_data", labels="obj_{}_data", names="obj.names"),
}
WITHOUT_SPLITS = {
    "voc labelimg": partial(write_voc, images="", labels="", lists=False),
    "voc label-studio": partial(write_voc, images="images", lists=False),
    "coco label-studio": partial(write_coco, images="images", labels="result.json", prefix="..\\upload\\1\\"),
    "yolo labelimg": partial(write_yolo, images="", labels=""),
    "yolo label-studio": partial(write_yolo, images="images", labels="labels"),
}
CAT = [("cat", 1, 2, 30, 40)]


def labelled(root, *names):
    for name in names:
        write((root / name).with_suffix(".xml"), voc_xml(CAT))
        photo(root / name)
    return root


@pytest.mark.parametrize("inside", ["", "export"])
@pytest.mark.parametrize("layout", WITH_SPLITS)
def test_every_layout_gives_the_same_tables(tmp_path, layout, inside):
    WITH_SPLITS[layout](tmp_path / inside)
    dataset = read_dataset(tmp_path)
    assert (dataset.format, dataset.notes) == (layout.split()[0], ())
    assert (boxes_of(dataset), splits_of(dataset)) == (BOXES, SPLITS)
    assert dataset.images["image"].is_monotonic_increasing
    assert all((dataset.root / path).is_file() for path in dataset.images["path"])


def test_a_seeded_split_is_the_same_in_every_layout_and_writes_nothing(tmp_path):
    splits = []
    for layout, export in WITHOUT_SPLITS.items():
        before = sorted(export(tmp_path / layout).rglob("*"))
        dataset = read_dataset(tmp_path / layout)
        assert boxes_of(dataset) == BOXES
        assert sorted(dataset.root.rglob("*")) == before
        splits.append(splits_of(dataset))
    assert sorted(splits[0].values()) == ["test", "train", "train", "train"]
    assert all(split == splits[0] for split in splits)


def test_a_seeded_split_keeps_versions_of_a_photograph_together(tmp_path):
    labelled(tmp_path, "copy.jpg", *(f"{n}_jpg.rf.{version}.jpg" for n in range(10) for version in "ab"))
    shutil.copy(tmp_path / "3_jpg.rf.b.jpg", tmp_path / "copy.jpg")
    groups = read_dataset(tmp_path).images.groupby("group")
    assert sorted(groups.size()) == [2] * 9 + [3]
    assert set(groups["split"].nunique()) == {1}
    assert set(groups["split"].first()) == {"train", "test"}


def test_partition_leaves_out_repeats_of_test_images(tmp_path):
    labelled(tmp_path, "train/a.jpg", "train/b.rf.1.jpg", "valid/c.jpg", "test/b.rf.2.jpg")
    training, test = read_dataset(tmp_path).partition()
    assert list(training.images["image"]) == list(training.boxes["image"]) == ["a", "c"]
    assert list(test.images["image"]) == ["b.rf.2"]
    assert training.notes == ("train/b.rf.1.jpg: left out of training, as it repeats a test image",)


def test_val_is_the_test_where_there_is_none(tmp_path):
    training, test = read_dataset(labelled(tmp_path, "train/test_tubes/a.jpg", "valid/c.jpg")).partition()
    assert (splits_of(training), splits_of(test)) == ({"a": "train"}, {"c": "val"})


@pytest.mark.parametrize(
    ("names", "splits", "cause"),
    [
        (["train/a.jpg", "test/b.jpg"], ("all", "test"), "overlaps"),
        (["train/a.jpg", "test/b.jpg"], ("val", "test"), "no images to train on"),
        (["train/a.jpg", "test/b.jpg"], ("train", "dev"), "unknown split"),
        (["train/a.rf.1.jpg", "test/a.rf.2.jpg"], (), "only repeats"),
        (["a.jpg"], (), "no images to score on"),
    ],
)
def test_useless_partitions_are_refused(tmp_path, names, splits, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(labelled(tmp_path, *names)).partition(*splits)


def test_two_folders_may_share_a_file_name(tmp_path):
    labelled(tmp_path, "train/a.jpg", "test/a.jpg")
    write(tmp_path / "test/a.xml", voc_xml([("dog", 5, 5, 9, 9)]))
    assert boxes_of(read_dataset(tmp_path)) == [("test/a.jpg", "dog", 5, 5, 9, 9), ("train/a.jpg", *CAT[0])]


def test_archive_litter_masks_and_link_loops_are_passed_over(tmp_path):
    write_voc(tmp_path)
    write(tmp_path / "Annotations/._000001.xml", "junk")
    write(tmp_path / "__MACOSX/Annotations/000001.xml", "junk")
    photo(tmp_path / "SegmentationClass/000001.png")
    (tmp_path / "loop").symlink_to(tmp_path)
    dataset = read_dataset(tmp_path)
    assert (boxes_of(dataset), dataset.notes) == (BOXES, ())


def test_a_second_format_is_mentioned_and_can_be_chosen(tmp_path):
    WITHOUT_SPLITS["voc labelimg"](WITHOUT_SPLITS["yolo labelimg"](tmp_path))
    assert "set the format to yolo" in read_dataset(tmp_path).notes[0]
    assert boxes_of(read_dataset(tmp_path, "yolo")) == BOXES
    with pytest.raises(InputError, match="no usable boxes in the coco format"):
        read_dataset(tmp_path, "coco")


def test_stray_files_of_other_formats_do_not_decide(tmp_path):
    write(write_yolo(tmp_path) / "train/images/000001.xml", voc_xml(CAT))
    write(tmp_path / "train_settings.json", '{"epochs": 3}')
    dataset = read_dataset(tmp_path)
    assert (dataset.format, boxes_of(dataset), len(dataset.notes)) == ("yolo", BOXES, 1)


def test_folders_that_hold_no_data_set(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no such folder"):
        read_dataset(tmp_path / "absent")
    with pytest.raises(InputError, match="found no images"):
        read_dataset(tmp_path)
    photo(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="found no VOC XML, COCO JSON or YOLO"):
        read_dataset(tmp_path)
    monkeypatch.setattr(folder, "MAX_FILES", 0)
    with pytest.raises(InputError, match="more than the limit"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("name", ["bccd", "bokchoy", "apples", "qrcodes"])
def test_real_exports_give_their_true_boxes(shared_data, name):
    truth = pd.read_csv(shared_data / "real-sets" / f"{name}.truth.csv").drop(columns="score")
    expected = sorted(truth.itertuples(index=False, name=None))
    found = boxes_of(read_dataset(shared_data / "real-sets" / name))
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    np.testing.assert_allclose([row[2:] for row in found], [row[2:] for row in expected], atol=0.011)


def test_the_five_fifths_test_each_image_once(tmp_path):
    write_demo(tmp_path, 23)
    dataset = read_dataset(tmp_path)
    fifths = [list(dataset.resplit(k).subset("test").images["image"]) for k in range(5)]
    assert sorted(name for fifth in fifths for name in fifth) == list(dataset.images["image"])
    assert fifths[0] == list(dataset.subset("test").images["image"])
    assert min(map(len, fifths)) >= 3


def test_negatives_join_the_training_images_unless_they_repeat_one(tmp_path):
    dataset = read_dataset(write_voc(tmp_path / "set"))
    photo(tmp_path / "empty/000001.jpg", orientation=6)
    (tmp_path / "empty/copy.jpg").write_bytes((tmp_path / "set/JPEGImages/000004.jpg").read_bytes())
    training, test = with_negatives(dataset, tmp_path / "empty").partition()
    assert (len(training.images), len(test.images)) == (4, 1)
    assert training.images.iloc[0][["image", "width", "height"]].tolist() == [
        "(negatives)/000001.jpg",
        60,
        80,
    ]
    assert "copy.jpg: not taken" in training.notes[-1]
