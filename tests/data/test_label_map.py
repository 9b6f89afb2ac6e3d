import json

import pytest
from data.exports import LABELS, write, write_coco

from mocodet.core.errors import InputError
from mocodet.data.align import aligned_detections
from mocodet.data.label_map import LabelMap
from mocodet.data.read import read_dataset

KNOWN = ["aeroplane", "tv monitor", "007"]
EXPECTED = {"airplane": "aeroplane", "no": "tv monitor", "5": "007", "fork": ""}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("map.csv", "airplane,aeroplane\nno,tv monitor\n5,007\nfork,\n"),
        (
            "map.csv",
            '\ufeffFrom;To;\r\n"airplane";aeroplane;\r\n;;\r\nno ; tv  monitor\r\n5;007\r\nfork;\r\n',
        ),
        ("map.txt", "# DETR\nairplane\taeroplane\nno: tv monitor\n5, 007\n\nfork\t"),
        ("map.YAML", "airplane: aeroplane\nno: tv monitor\n5: 007\nfork:\n"),
        ("map.json", json.dumps(EXPECTED | {"fork": None}, indent="\t")),
    ],
)
def test_every_spelling_is_the_same_map(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert LabelMap.read(tmp_path / name).resolve([*EXPECTED, "other"], KNOWN) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("map.csv", "airplane,aeroplan", "'aeroplan' is not one of"),
        ("map.csv", "aeroplane,airplane", "put the detector's 'airplane' first"),
        ("map.csv", "airplane aeroplane", "line 1: expected"),
        ("map.csv", "", "is empty"),
        ("map.yaml", "a: b\na: c", "line 2: 'a' has been given another"),
        ("map.yaml", "a: [b, c]", "expected one label"),
        ("map.json", "[1]", "expected a mapping"),
        ("map.json", '{"a": ', "not valid"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        LabelMap.read(tmp_path / name).resolve(["airplane"], KNOWN)


def test_with_a_map_a_detector_s_ids_are_not_taken_for_the_data_set_s(tmp_path):
    dataset, notes = read_dataset(write_coco(tmp_path / "set")), []
    rows = [{"image_id": 0, "category_id": k, "score": 1, "bbox": [1, 2, 3, 4]} for k in (1, 2)]
    write(tmp_path / "found.json", json.dumps(rows))
    write(tmp_path / "map.csv", f"1,{LABELS[1]}")
    found = aligned_detections(tmp_path / "found.json", dataset, "test", tmp_path / "map.csv", notes)
    assert found["label"].tolist() == [LABELS[1]]
    assert notes[0].startswith("left out 1 detections")
