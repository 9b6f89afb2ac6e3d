import csv

import numpy as np
import pandas as pd
import pytest
from data.exports import write

from mocodet.core.errors import InputError
from mocodet.data import text
from mocodet.data.detections import COLUMNS, read_detections, write_detections

HEADER = ",".join(COLUMNS)


def test_a_round_trip_is_exact_and_shows_a_spreadsheet_no_formula(tmp_path):
    texts = ["=1+1", "+a", "-b", "@c", "'=d", "'e", "NA", "007", 'x, "y"', "灯/röd"]
    numbers = np.sort(np.random.default_rng(0).normal(size=(len(texts), 5)) * 100)
    frame = pd.DataFrame(numbers, columns=COLUMNS[2:]).assign(image=texts, label=texts[::-1])[COLUMNS]
    write_detections(frame, tmp_path / "d.csv")
    pd.testing.assert_frame_equal(read_detections(tmp_path / "d.csv"), frame, check_exact=True)
    rows = csv.reader((tmp_path / "d.csv").read_text(encoding="utf-8").splitlines())
    assert not [cell for row in rows for cell in row[:2] if cell[0] in "=+-@"]


def test_no_detections_round_trip(tmp_path):
    write_detections(pd.DataFrame(columns=COLUMNS), tmp_path / "d.csv")
    assert read_detections(tmp_path / "d.csv").shape == (0, 7)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", f"\ufeff{HEADER}\r\na b,red_car,0.5,1,2,30.5,40\r\n,,,,,,\r\n"),
        ("d.csv", f"sep=;\n{HEADER.replace(',', ';')}\na b;red_car;0,5;1;2;30,5;40"),
        ("d.csv", f'Run 3,,\n\n{HEADER},,\n"a b", red_car ,"0,5",1,2,"30,5",40,,'),
        ("d.csv", ",Label,Image,X min,Y min,X max,Y max,Score,note\n0,red_car,a b,1,2,30.5,40,5E-01,ok"),
        ("d.txt", f"{HEADER}\na b,red_car,0.5,1,2,30.5,40".replace(",", "\t")),
        ("d.json", '[{"image_id": "a b", "category_id": "red_car", "score": 0.5, "bbox": [1, 2, 29.5, 38]}]'),
        ("comp3_det_test_red_car.txt", "a b 0.5 2 3 30.5 40\n"),
        ("red_car.txt", "a b 0.5 2 3 30.5 40\n"),
    ],
)
def test_spellings_of_one_detection(tmp_path, name, content):
    table = read_detections(write(tmp_path / name, content))
    assert table.to_numpy().tolist() == [["a b", "red_car", 0.5, 1, 2, 30.5, 40]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.csv", "a,car,0.5,1,2,3,4", "no header"),
        ("d.csv", f"{HEADER}\na,car,0,5,1,2,3,4", "line 2: has 8 cells"),
        ("d.csv", f"{HEADER}\n\na,car,0.5,1,2", "line 3: has 5 cells"),
        ("d.csv", f"{HEADER}\na,car,,1,2,3,4", "line 2: expected a number"),
        ("d.csv", f"{HEADER}\na,,1,1,2,3,4", "line 2: has no label"),
        ("d.csv", f'{HEADER}\na,car,0.5,1,2,"1,300",4', "both points and commas"),
        ("d.csv", f"{HEADER}\na,car,0.5,10,20,3,4", "negative width"),
        ("d.json", '[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}]', "has no score"),
        ("car.txt", "a 1 2 3 4", "line 1: expected the devkit's"),
    ],
)
def test_unclear_files_are_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_detections(write(tmp_path / name, content))


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "d.csv").open("wb") as file:
        file.truncate(text.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read_detections(tmp_path / "d.csv")
