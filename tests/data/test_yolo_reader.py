import pytest
from data.exports import BOXES, LABELS, SPLITS, boxes_of, splits_of, write, write_yolo

from mocodet.core.errors import InputError
from mocodet.data.read import read_dataset

NAMES = f"names: [{', '.join(LABELS)}]\n"


def read_row(root, row):
    write(write_yolo(root) / "test/labels/000004.txt", row)
    return [box[1:] for box in boxes_of(read_dataset(root).subset("test"))]


@pytest.mark.parametrize(
    "row",
    [
        "\ufeff1\t0.5  0.5 .25 5e-1 \r\n\r\n",
        "1.0 0.5 0.5 0.25 0.5",
        "1,0.5,0.5,0.25,0.5",
        "1, 0.5, 0.5, 0.25, 0.5",
        "1 0,5 0,5 0,25 0,5",
        "1;0,5;0,5;0,25;0,5",
        f"{LABELS[1]} 0.5 0.5 0.25 0.5",
        f"{LABELS[1]},0.5,0.5,0.25,0.5",
        "1 0.375 0.25 0.625 0.5 0.5 0.75",
    ],
)
def test_spellings_of_one_box(tmp_path, row):
    assert read_row(tmp_path, row) == [(LABELS[1], 30, 15, 50, 45)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2 0.5 0.5 0.25 0.5", "class 2 is not among the 2"),
        ("dog 0.5 0.5 0.25 0.5", "class dog"),
        ("1 0.5 0.5 0.25 0.5 0.9", "found 5 numbers"),
        ("1 40 30 20 30", "must be fractions"),
        ("1 0.5 0.5 nan 0.5", "expected a number"),
    ],
)
def test_unclear_rows_give_file_and_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"000004\.txt, line 2: .*{cause}"):
        read_row(tmp_path, "\n" + row)


def test_keypoints_are_not_a_polygon(tmp_path):
    write(tmp_path / "data.yaml", NAMES + "kpt_shape: [2, 2]")
    assert read_row(tmp_path, "0 0.5 0.5 0.25 0.5 0 0 1 1") == [("cat", 30, 15, 50, 45)]


@pytest.mark.parametrize("names", ["names: [no, 010, unused]", "names:\n  1: 010\n  0: no"])
def test_the_names_of_data_yaml_win_and_stay_text(tmp_path, names):
    write(write_yolo(tmp_path) / "data.yaml", names)
    assert list(read_dataset(tmp_path).subset("test").boxes["label"]) == ["no", "010"]


@pytest.mark.parametrize("inside", ["", "export"])
@pytest.mark.parametrize("prefix", ["", "./", "../", "/content/drive/set-1/", "C:\\Users\\someone\\"])
def test_stale_paths_in_data_yaml_still_give_the_splits(tmp_path, prefix, inside):
    root = write_yolo(tmp_path / inside)
    for split, name in (("train", "x"), ("val", "y"), ("test", "z")):
        (root / split).rename(root / name)
    paths = f"path: /gone\ntrain: [{prefix}x/images]\nval: {prefix}y/images\ntest: {prefix}z/images\n"
    write(root / "data.yaml", NAMES + paths)
    dataset = read_dataset(tmp_path)
    assert (splits_of(dataset), dataset.notes) == (SPLITS, ())


def test_a_path_to_nowhere_is_noted(tmp_path):
    write(write_yolo(tmp_path) / "data.yaml", NAMES + "train: ../train/images\nval: ../gone/images\ntest:")
    dataset = read_dataset(tmp_path)
    assert splits_of(dataset) == SPLITS
    assert dataset.notes == ("data.yaml: found nothing at val: ../gone/images; going by folder names",)


def test_one_folder_for_train_and_val_is_no_split(tmp_path):
    write(write_yolo(tmp_path, "images", "labels") / "data.yaml", NAMES + "train: images\nval: images")
    assert sorted(read_dataset(tmp_path).images["split"]) == ["test", "train", "train", "train"]


def test_lists_give_the_splits(tmp_path):
    write_yolo(tmp_path, "img", "img")
    for split in ("train", "val", "test"):
        write(tmp_path / f"{split}.txt", "".join(f"data/img/{n}.jpg\n" for n in SPLITS if SPLITS[n] == split))
    assert splits_of(read_dataset(tmp_path)) == SPLITS
    (tmp_path / "img/000004.jpg").unlink()
    with pytest.raises(InputError, match=r"test\.txt, line 1: the image .* is missing"):
        read_dataset(tmp_path)


def test_an_image_without_a_label_file_shows_no_object(tmp_path):
    (write_yolo(tmp_path) / "train/labels/b.v2.txt").unlink()
    dataset = read_dataset(tmp_path)
    assert (boxes_of(dataset), splits_of(dataset)) == (BOXES, SPLITS)
    assert "b.v2.jpg: has no label file" in dataset.notes[0]


def test_each_folder_uses_its_own_class_list(tmp_path):
    write(write_yolo(tmp_path, names="{}/labels/classes.txt") / "test/labels/classes.txt", "a\nb\n\n")
    dataset = read_dataset(tmp_path)
    assert (dataset.subset("test").labels, dataset.subset("train").labels) == (["a", "b"], LABELS)


def test_without_names_the_numbers_are_the_labels(tmp_path):
    assert read_dataset(write_yolo(tmp_path, names=None)).labels == ["0", "1"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("classes.txt", b"cat\nr\xf6d", "line 2: not UTF-8"),
        ("classes.txt", b"cat\n\ndog", "line 2: a blank line"),
        ("data.yaml", b"names: [cat", "line 1: not valid YAML"),
        ("data.yaml", b"names: cat dog", "names must list"),
    ],
)
def test_broken_class_lists_are_named(tmp_path, name, content, cause):
    (write_yolo(tmp_path) / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_dataset(tmp_path)
