"""The formats of labelling tools, other than plain VOC, COCO and YOLO."""

import json
from functools import partial

import pytest
from data.exports import (
    BOXES,
    SPLITS,
    boxes_of,
    edit,
    photo,
    splits_of,
    voc_xml,
    write,
    write_createml,
    write_cvat,
    write_label_studio,
    write_labelme,
    write_rows,
    write_table,
    write_voc,
    write_yolo,
)

from mocodet.core.errors import InputError
from mocodet.data.read import read_dataset

HEADER = "image,label,xmin,ymin,xmax,ymax\n"
EXPORTS = {
    "labelme": write_labelme,
    "cvat": write_cvat,
    "label-studio": write_label_studio,
    "label-studio min": partial(write_label_studio, short=True),
    "createml": write_createml,
    "kitti": partial(write_rows, row="{} 0.00 0 -1.5 {} {} {} {} 1.2 0.7 0.9 2.1 1.3 9.5 0.3\r"),
    "dota": partial(write_rows, row="gsd:0.5\n{1} {2} {3} {2} {3} {4} {1} {4} {0} 0\n"),
    "csv retinanet": partial(write_table, header="", row="{file},{1},{2},{3},{4},{0}", empty="{file},,,,,"),
    "csv tensorflow": partial(
        write_table,
        header="filename,width,height,class,xmin,ymin,xmax,ymax",
        row="{file},80,60,{},{},{},{},{}",
        empty="{file},80,60,,,,,",
    ),
    "csv from a spreadsheet": partial(
        write_table,
        header="\ufeffBoxes;;\r\n\r\nImage;Label;X min;Y min;X max;Y max",
        row="{file};{};{};{};{};{}\r\n;;;;;",
        empty="{file};;;;;",
    ),
}


def read_one(root, name, text):
    """The boxes that one annotation file gives the image a.jpg."""
    photo(root / "a.jpg")
    write(root / name, text)
    return [box[1:] for box in boxes_of(read_dataset(root))]


@pytest.mark.parametrize("name", EXPORTS)
def test_every_format_gives_the_same_tables(tmp_path, name):
    dataset = read_dataset(EXPORTS[name](tmp_path))
    assert (dataset.format, dataset.notes) == (name.split()[0], ())
    assert (boxes_of(dataset), splits_of(dataset)) == (BOXES, SPLITS)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_file_in_another_encoding_is_named(tmp_path, name):
    for file in EXPORTS[name](tmp_path).rglob("*"):
        if file.suffix in (".json", ".xml", ".csv", ".txt"):
            text = file.read_text(encoding="utf-8-sig").replace("cat", "cät").replace("灯", "")
            file.write_bytes(text.encode("cp1252"))
    with pytest.raises(InputError, match="UTF-8"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([("circle", [[40, 30], [43, 34]], None)], [(35, 25, 45, 35)]),
        ([("polygon", [[9, 5], [30, 9], [4, 20]], None), ("point", [[1, 1]], None)], [(4, 5, 30, 20)]),
        ([("mask", [[2, 3], [11, 12]], None)], [(2, 3, 12, 13)]),
        ([("polygon", [[1, 1], [9, 9]], 0), ("polygon", [[20, 5], [30, 8]], 0)], [(1, 1, 30, 9)]),
        (
            [("rectangle", [[1, 1], [9, 9]], 0), ("rectangle", [[20, 5], [30, 8]], 0)],
            [(1, 1, 9, 9), (20, 5, 30, 8)],
        ),
    ],
)
def test_labelme_s_shapes(tmp_path, shapes, expected):
    shapes = [{"label": "cat", "shape_type": kind, "points": own, "group_id": n} for kind, own, n in shapes]
    assert read_one(tmp_path, "a.json", json.dumps({"shapes": shapes})) == [("cat", *box) for box in expected]


def test_a_region_to_ignore_is_one_for_every_label(tmp_path):
    edit(write_labelme(tmp_path) / "test/000004.json", '"cat"', '"__ignore__"')
    boxes = read_dataset(tmp_path).subset("test").boxes
    assert list(boxes["label"][boxes["ignore"]]) == read_dataset(tmp_path).labels
    assert set(boxes["xmin"][boxes["ignore"]]) == {10}


@pytest.mark.parametrize("cut", [5, 60])
def test_a_labelme_file_that_is_cut_short_is_named(tmp_path, cut):
    file = write_labelme(tmp_path) / "test/000004.json"
    write(file, file.read_text()[:cut])
    with pytest.raises(InputError, match=r"000004\.json, line 1: not valid JSON"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('<box label="cat" xtl="20" ytl="25" xbr="60" ybr="35" rotation="90"/>', (35, 10, 45, 50)),
        ('<ellipse label="cat" cx="40" cy="30" rx="20" ry="5" rotation="90"/>', (35, 10, 45, 50)),
        ('<mask label="cat" rle="0, 6" left="3" top="4" width="10" height="20"/>', (3, 4, 13, 24)),
        (
            '<polygon label="cat" points="9,5;30,9;4,20"/><tag label="day"/><points label="x"/>',
            (4, 5, 30, 20),
        ),
    ],
)
def test_cvat_s_shapes(tmp_path, shape, expected):
    xml = f'<annotations><image name="a.jpg">{shape}</image></annotations>'
    assert read_one(tmp_path, "annotations.xml", xml) == [("cat", *expected)]


def test_cvat_s_tracks(tmp_path):
    for frame in range(3):
        photo(tmp_path / f"images/frame_00000{frame}.PNG")
    boxes = "".join(f'<box frame="{n}" outside="{n}" xtl="1" ytl="2" xbr="9" ybr="8"/>' for n in range(2))
    write(tmp_path / "annotations.xml", f'<annotations><track label="cat">{boxes}</track></annotations>')
    dataset = read_dataset(tmp_path)
    assert (boxes_of(dataset), len(dataset.images)) == ([("frame_000000", "cat", 1, 2, 9, 8)], 3)


def cvat_coco(*annotations):
    common = {"image_id": 1, "category_id": 1, "bbox": [20, 25, 40, 10]}
    images, categories = [{"id": 1, "file_name": "a.jpg"}], [{"id": 1, "name": "cat"}]
    return json.dumps(
        {"images": images, "categories": categories, "annotations": [common | a for a in annotations]}
    )


MASK = {"iscrowd": 1, "segmentation": {"counts": [1], "size": [60, 80]}}


@pytest.mark.parametrize(
    ("annotations", "ignored"),
    [
        ([MASK | {"attributes": {"occluded": False}}, {"bbox": [1, 1, 9, 9]}], [False, False]),
        ([MASK], [False]),
        ([MASK, {"bbox": [1, 1, 9, 9]}], [True, False]),
        ([MASK | {"attributes": {"occluded": False, "is_crowd": True}}], [True]),
    ],
)
def test_a_mask_is_a_crowd_only_where_one_is_meant(tmp_path, annotations, ignored):
    read_one(tmp_path, "instances.json", cvat_coco(*annotations))
    assert list(read_dataset(tmp_path).boxes["ignore"]) == ignored


def test_cvat_s_rotation_turns_a_box_in_every_export_but_not_a_mask(tmp_path):
    rotation = {"attributes": {"occluded": False, "rotation": 90}}
    assert read_one(tmp_path / "a", "instances.json", cvat_coco(rotation)) == [("cat", 35, 10, 45, 50)]
    assert read_one(tmp_path / "b", "instances.json", cvat_coco(MASK | rotation)) == [("cat", 20, 25, 60, 35)]
    attribute = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    xml = voc_xml([("cat", 20, 25, 60, 35)]).replace("</object>", f"{attribute}</object>")
    assert read_one(tmp_path / "c", "a.xml", xml) == [("cat", 35, 10, 45, 50)]


def result(**value):
    return {"id": "r", "original_width": 80, "original_height": 60, "value": value}


SQUARE = {"x": 50, "y": 50, "width": 25, "height": 10}
CAT, DOG = ({"result": [result(**SQUARE, rectanglelabels=[label])]} for label in ("cat", "dog"))


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ([{"result": [result(**SQUARE, rotation=90, rectanglelabels=["cat"])]}], (34, 30, 40, 50)),
        (
            [{"result": [result(points=[[10, 10], [50, 20], [20, 50]], polygonlabels=["cat"])]}],
            (8, 6, 40, 30),
        ),
        ([{"result": [result(x=50, y=50, radiusX=10, radiusY=10, ellipselabels=["cat"])]}], (32, 24, 48, 36)),
        ([{"result": [result(**SQUARE), result(labels=["cat"])]}], (40, 30, 60, 36)),
        ([CAT, DOG | {"was_cancelled": True}], (40, 30, 60, 36)),
        ([CAT | {"updated_at": "2024-02"}, DOG | {"updated_at": "2024-01"}], (40, 30, 60, 36)),
        ([CAT | {"ground_truth": True}, DOG], (40, 30, 60, 36)),
    ],
)
def test_label_studio_s_shapes_and_annotations(tmp_path, annotations, expected):
    task = {"data": {"photo": "/data/local-files/?d=new%20set/a.jpg"}, "annotations": annotations}
    unlabelled = {"data": {"photo": "b.jpg"}, "annotations": [], "predictions": [DOG]}
    assert read_one(tmp_path, "project.json", json.dumps([task, unlabelled])) == [("cat", *expected)]


@pytest.mark.parametrize(
    "table",
    [
        f"{HEADER}a,cat,8,6,40,30",
        f"{HEADER}C:\\photos\\A.JPG,cat,8,6,40,30\n{HEADER}",
        'ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,"0,1","0,5","0,1","0,5"',
        "image,label,score,xmin,ymin,xmax,ymax\na,cat,0.9,8,6,40,30",
        "file,class,x1,y1,x2,y2,width,height\na.jpg,cat,8,6,40,30,32,24",
    ],
)
def test_spellings_of_one_row(tmp_path, table):
    assert read_one(tmp_path, "boxes.csv", table) == [("cat", 8, 6, 40, 30)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (f"{HEADER}b,cat,8,6,40,30", "line 2: the image b is missing"),
        ("a.jpg,n/a,6,40,30,cat\na.jpg,8,6,40,30,cat", "line 1: expected a number"),
        (f"{HEADER}a,,8,6,40,30", "line 2: has no label"),
        (f"{HEADER}a,cat,8,6,40,", "line 2: expected a number"),
        ("image,label,score,xmin,ymin,xmax,ymax\na,cat,0.01,8,6,40,30", "a detector's guess"),
        ("image,label,x,y,w,h\na,cat,8,6,40,30", "has no header with image, label, xmin"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        read_one(tmp_path, "boxes.csv", table)


def test_a_label_that_is_typed_in_two_ways_is_one_class_unless_it_is_a_letter(tmp_path):
    rows = [f"a,{label},{n},6,40,30" for n, label in enumerate(["Cat", "cat", "cat", "cat.", "a", "A"])]
    found = read_one(tmp_path, "boxes.csv", HEADER + "\n".join(rows))
    assert [box[0] for box in found] == ["A", "a", "cat", "cat", "cat", "cat"]


def test_a_name_that_a_spreadsheet_took_for_a_number(tmp_path):
    photo(tmp_path / "000012.jpg")
    write(tmp_path / "boxes.csv", f"{HEADER}12,cat,8,6,40,30")
    assert boxes_of(read_dataset(tmp_path)) == [("000012", "cat", 8, 6, 40, 30)]


def test_detections_beside_the_labels_are_not_read(tmp_path):
    write(write_yolo(tmp_path) / "found.csv", "image,label,score,xmin,ymin,xmax,ymax\n000004,cat,1,8,6,40,30")
    dataset = read_dataset(tmp_path)
    assert (boxes_of(dataset), dataset.notes) == (BOXES, ())


@pytest.mark.parametrize("encoding", ["GBK", "Shift_JIS", "UTF-16"])
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?>{voc_xml([("灯", 1, 2, 30, 40)])}'
    photo(tmp_path / "a.jpg").with_suffix(".xml").write_bytes(xml.encode(encoding))
    assert boxes_of(read_dataset(tmp_path)) == [("a", "灯", 1, 2, 30, 40)]


def test_vott_s_lists_for_each_class_give_the_splits(tmp_path):
    write_voc(tmp_path, lists=False)
    for split in ("train", "val", "test"):
        lines = [f"{name}.jpg -1" for name in SPLITS if SPLITS[name] == split]
        write(tmp_path / f"ImageSets/Main/red_car_{split}.txt", "\n".join(lines))
    assert splits_of(read_dataset(tmp_path)) == SPLITS
