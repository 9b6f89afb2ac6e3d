import shutil

import pandas as pd
import pytest
from data.exports import BOXES, SPLITS, boxes_of, photo, splits_of, voc_xml, write, write_labelme, write_yolo

from mocodet.core.errors import InputError
from mocodet.data.read import read_dataset, read_datasets

CAT = ("cat", 1, 2, 30, 40)


def labelled(root, *names, boxes=(CAT,)):
    for name in names:
        write(photo(root / name).with_suffix(".xml"), voc_xml(boxes))
    return root


def test_one_folder_is_read_as_it_is_however_often_it_is_named(tmp_path):
    alone, twice = read_dataset(write_yolo(tmp_path)), read_datasets([tmp_path, tmp_path / "train/.."])
    assert (twice.root, twice.format, twice.numbering) == (alone.root, alone.format, alone.numbering)
    pd.testing.assert_frame_equal(twice.images, alone.images)


def test_a_folder_without_splits_adds_only_training_images(tmp_path):
    first = labelled(tmp_path / "first", *(f"{n}.jpg" for n in range(10)))
    dataset = read_datasets([first, labelled(tmp_path / "more/new", *(f"{n}.jpg" for n in range(5, 15)))])
    added = [f"more/new/{n}.jpg" for n in range(5, 10)] + [str(n) for n in range(10, 15)]
    assert splits_of(dataset) == splits_of(read_dataset(first)) | dict.fromkeys(added, "train")
    assert sorted(dataset.boxes["image"]) == list(dataset.truth["image"]) == list(dataset.images["image"])
    assert all((dataset.root / path).is_file() for path in dataset.images["path"])
    assert dataset.images["group"].is_unique


def test_formats_mix_and_later_folders_keep_their_own_splits(tmp_path):
    dataset = read_datasets([write_yolo(tmp_path / "a"), write_labelme(tmp_path / "b")])
    assert (dataset.format, len(dataset.boxes)) == ("yolo+labelme", 2 * len(BOXES))
    assert splits_of(dataset) == SPLITS | {f"b/{split}/{name}.jpg": split for name, split in SPLITS.items()}


def test_held_out_images_join_the_split_that_the_first_is_scored_on(tmp_path):
    folders = [labelled(tmp_path / "a", "train/1.jpg", "val/2.jpg"), labelled(tmp_path / "test", "3.jpg")]
    training, test = read_datasets(folders).partition()
    assert (list(training.images["image"]), list(test.images["image"])) == (["1"], ["2", "3"])


def test_copies_correct_training_images_and_never_reach_the_test(tmp_path):
    first = labelled(tmp_path / "a", "train/1.jpg", "train/2.jpg", "test/3.jpg", "test/4.rf.a.jpg")
    fixed = labelled(tmp_path / "b", "x.jpg", "y.jpg", "4.rf.b.jpg", boxes=[("cat", 5, 5, 50, 50)])
    shutil.copy(first / "train/1.jpg", fixed / "x.jpg")
    shutil.copy(first / "test/3.jpg", fixed / "y.jpg")
    training, test = read_datasets([first, fixed]).partition()
    assert boxes_of(training) == [("1", "cat", 5, 5, 50, 50), ("2", *CAT)]
    assert boxes_of(test) == [("3", *CAT), ("4.rf.a", *CAT)]


def test_folders_that_label_different_classes_in_one_image_add_up(tmp_path):
    first = labelled(tmp_path / "a", "train/1.jpg", "test/2.jpg")
    dogs = labelled(tmp_path / "b", "train/1.jpg", "test/2.jpg", boxes=[("dog", 5, 5, 50, 50)])
    assert [box[:2] for box in boxes_of(read_datasets([first, dogs]))] == [
        (image, label) for image in "12" for label in ("cat", "dog")
    ]


def test_a_later_folder_may_hold_only_backgrounds(tmp_path):
    dataset = read_datasets([write_yolo(tmp_path / "a"), labelled(tmp_path / "b", "x.jpg", boxes=[])])
    assert (boxes_of(dataset), splits_of(dataset)) == (BOXES, SPLITS | {"x": "train"})
    assert len(dataset.objects) == len(BOXES)


def test_two_spellings_of_a_class_are_refused(tmp_path):
    first = labelled(tmp_path / "a", "1.jpg")
    with pytest.raises(InputError, match=r"has the label 'Cat' where .* has 'cat'"):
        read_datasets([first, labelled(tmp_path / "b", "2.jpg", boxes=[("Cat", *CAT[1:])])])
    with pytest.raises(InputError, match="its classes are only numbers"):
        read_datasets([first, write_yolo(tmp_path / "c", names=None)])
