"""Folders as projects leave them, with more in them than one clean export."""

import shutil

import numpy as np
import pytest
from data.exports import (
    BOXES,
    LABELS,
    SPLITS,
    boxes_of,
    photo,
    splits_of,
    voc_xml,
    write,
    write_voc,
    write_yolo,
)
from PIL import Image

from mocodet.core.errors import InputError
from mocodet.data.folder import Folder
from mocodet.data.headers import measure
from mocodet.data.images import inspect_image
from mocodet.data.paths import FEW, Namesakes
from mocodet.data.read import read_dataset
from mocodet.data.text import MAX_BYTES

NAMES = f"names: [{', '.join(LABELS)}]\n"
CONFIG = NAMES + "train: train/images\nval: val/images\ntest: test/images\n"
ROW, BOX = "0 0.5 0.5 0.25 0.5", ("cat", 30, 15, 50, 45)


@pytest.fixture
def project(tmp_path):
    write(write_yolo(tmp_path) / "data.yaml", CONFIG)
    return tmp_path


@pytest.mark.parametrize("run", ["runs/detect/predict", "runs/val/exp2", "guesses", "old/train"])
def test_what_data_yaml_does_not_list_is_not_read(project, run):
    (project / "train/labels/b.v2.txt").unlink()
    for name in ("b.v2", "000004", "new"):
        write(project / run / f"labels/{name}.txt", ROW)
    photo(project / run / "images/new.jpg")
    dataset = read_dataset(project)
    assert (boxes_of(dataset), splits_of(dataset)) == (BOXES, SPLITS)


def test_runs_are_passed_over_without_a_data_yaml_too(tmp_path):
    write(write_yolo(tmp_path) / "runs/detect/val/labels/000004.txt", f"{ROW} 0.9")
    for name in ("args.yaml", "weights/best.pt", "labels/000004.txt"):
        write(tmp_path / "trials/first" / name, ROW)
    assert boxes_of(read_dataset(tmp_path)) == BOXES


def test_a_listed_folder_without_labels_holds_backgrounds(project):
    write(project / "data.yaml", CONFIG.replace("train: train/images", "train: [train/images, empty rooms]"))
    for name in "xy":
        photo(project / f"empty rooms/{name}.jpg")
    write(project / "guesses/x.txt", ROW)
    dataset = read_dataset(project)
    assert (boxes_of(dataset), splits_of(dataset)) == (BOXES, SPLITS | {"x": "train", "y": "train"})


def test_a_listed_folder_may_keep_its_labels_elsewhere(project):
    (project / "val/labels").rename(project / "val/boxes")
    assert boxes_of(read_dataset(project)) == BOXES


def test_the_folder_of_labels_beats_text_beside_the_images(project):
    write(project / "test/images/000004.txt", "a caption")
    assert boxes_of(read_dataset(project)) == BOXES


def test_some_images_may_lie_in_inner_folders(tmp_path):
    images = write_yolo(tmp_path, "images", "labels") / "images"
    (images / "night").mkdir()
    (images / "000004.jpg").rename(images / "night/000004.jpg")
    assert boxes_of(read_dataset(tmp_path)) == BOXES


def test_a_huge_table_of_something_else_is_passed_over(project):
    with (project / "sensors.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert boxes_of(read_dataset(project)) == BOXES


def test_data_sets_side_by_side_each_have_their_data_yaml(tmp_path):
    for name in "ab":
        write(write_yolo(tmp_path / name) / "data.yaml", CONFIG.replace(": t", ": ../t"))
    assert read_dataset(tmp_path).images["split"].value_counts().to_dict() == {
        "train": 4,
        "val": 2,
        "test": 2,
    }


def test_a_val_that_repeats_train_leaves_images_to_train_on(project):
    write(project / "data.yaml", CONFIG.replace("val/images", "train/images"))
    assert splits_of(read_dataset(project)) == SPLITS


def test_an_image_and_its_conversion_are_one_image(project):
    shutil.copy(project / "test/images/000004.jpg", project / "test/images/000004.jfif")
    dataset = read_dataset(project)
    assert (boxes_of(dataset), splits_of(dataset)) == (BOXES, SPLITS)
    assert dataset.subset("test").images["path"][0] == "test/images/000004.jpg"


def test_previews_are_not_taken_for_the_images(tmp_path):
    photo(write_voc(tmp_path) / "AnnotationsVisualization/000004.jpg")
    assert list(read_dataset(tmp_path).subset("test").images["path"]) == ["JPEGImages/000004.jpg"]


@pytest.mark.parametrize(
    ("image", "labels"),
    [("my cat", "0d257ab8-my_cat"), ("0d257ab8-cat", "cat"), ("cat 1", "0d257ab8__cat%201"), ("Cat", "cat")],
)
def test_names_as_an_upload_changed_them(tmp_path, image, labels):
    photo(tmp_path / f"images/{image}.jpg")
    write(tmp_path / f"labels/{labels}.txt", ROW)
    assert boxes_of(read_dataset(tmp_path)) == [(image, "0", *BOX[1:])]


@pytest.mark.parametrize(("image", "labels"), [("11111aaa-cat", "0d257ab8-cat"), ("001", "20240131-001")])
def test_another_upload_or_a_date_is_another_name(tmp_path, image, labels):
    photo(tmp_path / f"images/{image}.jpg")
    write(tmp_path / f"labels/{labels}.txt", ROW)
    with pytest.raises(InputError, match="match no image's name"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("images/{}/0.jpg", "labels/{}/0.txt"),
        ("{}/rgb/0.jpg", "{}/boxes/0.txt"),
        ("jpg/{}/0.jpg", "xml/{}/0.xml"),
    ],
)
def test_folders_that_reuse_names(tmp_path, images, labels):
    places = [f"{a}/{b}" for a in "abc" for b in "abc"]
    for number, place in enumerate(places):
        photo(tmp_path / images.format(place))
        text = voc_xml([(str(number), *BOX[1:])]) if labels.endswith(".xml") else f"{number}{ROW[1:]}"
        write(tmp_path / labels.format(place), text)
    expected = [(images.format(place), str(number), *BOX[1:]) for number, place in enumerate(places)]
    assert boxes_of(read_dataset(tmp_path)) == expected


def test_a_look_up_compares_few_of_many_namesakes(tmp_path):
    paths = [tmp_path / f"images/train/clip{n}/0.jpg" for n in range(1000)]
    near = Namesakes(paths).near("0", ("labels", "train", "clip7"))
    assert paths[7] in near
    assert len(near) <= FEW


def test_drawings_are_no_part_of_a_data_set(project):
    before = Folder(project).files
    photo(project / "train/images/000004.boxes.jpg")
    assert Folder(project).files == before


def test_a_repeated_row_is_one_box(project):
    write(project / "test/labels/000004.txt", f"{ROW}\n0 0.500000 0.5 0.25 0.5\n")
    test = read_dataset(project).subset("test")
    assert (boxes_of(test), len(test.truth)) == ([("000004", *BOX)], 1)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("0 0.5 0.5 0.25 0.5 0.4 0.3 2 0 0 0", (30, 15, 50, 45)),
        ("0 0.5 0.5 0.25 0.5 0.4 0.3 1", (30, 15, 50, 45)),
        ("0 0.5 0.5 0.25 0.5 0.4 0.3 0.6 0.7", (30, 15, 50, 45)),
        ("0 0.5 0.5 0.6 0.5 0.6 0.6 0.5 0.6", (40, 30, 48, 36)),
        ("0 0.1 0.1 0.9 0.1 0.9 0.9 1 0.95 0.1 1", (8, 6, 80, 60)),
    ],
)
def test_keypoints_and_polygons_are_told_apart_without_a_yaml_file(tmp_path, row, expected):
    write(photo(tmp_path / "a.jpg").with_suffix(".txt"), row)
    assert boxes_of(read_dataset(tmp_path)) == [("a", "0", *expected)]


def resized(root, recorded, *corners):
    for number, own in enumerate(corners):
        write(photo(root / f"{number}.jpg").with_suffix(".xml"), voc_xml([("cat", *own)], recorded))
    return [box[2:] for box in boxes_of(read_dataset(root))]


@pytest.mark.parametrize(
    ("recorded", "corners", "expected"),
    [
        ((160, 120), [(20, 10, 140, 100), (2, 4, 20, 40)], [(10, 5, 70, 50), (1, 2, 10, 20)]),
        ((160, 120), [(2, 4, 20, 40)], [(1, 2, 10, 20)]),
        ((40, 30), [(5, 5, 35, 25)], [(10, 10, 70, 50)]),
        ((40, 30), [(10, 10, 70, 50), (5, 5, 35, 25)], [(10, 10, 70, 50), (5, 5, 35, 25)]),
        ((60, 80), [(10, 10, 78, 50)], [(10, 10, 78, 50)]),
        ((800, 600), [(10, 10, 70, 50)] * 3, [(10, 10, 70, 50)] * 3),
    ],
    ids=["shrunk", "shrunk-corner", "enlarged", "stale-size", "swapped-size", "boxes-scaled-already"],
)
def test_boxes_follow_a_resized_image_but_not_a_wrong_size(tmp_path, recorded, corners, expected):
    assert resized(tmp_path, recorded, *corners) == expected


def test_an_image_whose_shape_changed_is_refused(tmp_path):
    with pytest.raises(
        InputError, match=r"0\.xml: records 160 x 60 pixels, but 0\.jpg has 80 x 60, .* cropped"
    ):
        resized(tmp_path, (160, 60), (20, 10, 140, 50))


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK", "P"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"orientation": 6}, {"cut": 20}])
def test_the_quick_measure_is_pillow_s(tmp_path, mode, options):
    exif = Image.Exif()
    exif[0x0112] = options.get("orientation", 1)
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)).convert(mode)
    for name in {"CMYK": ["a.jpg"], "P": ["a.png"]}.get(mode, ["a.jpg", "a.png"]):
        path = tmp_path / name
        picture.save(path, **({"exif": exif} if "orientation" in options else options))
        if "cut" in options:
            path.write_bytes(path.read_bytes()[:-40])
            with pytest.raises(InputError, match="cannot read the image"):
                measure(tmp_path, path.relative_to(tmp_path))
        else:
            assert measure(tmp_path, path.relative_to(tmp_path)) == inspect_image(path)
