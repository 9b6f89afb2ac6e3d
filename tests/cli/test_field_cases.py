"""Small inputs in the forms that other tools write, against the values that came with them."""

import json

import numpy as np
import pandas as pd
import pytest
from data.exports import boxes_of

from mocodet.cli import main
from mocodet.core.errors import InputError
from mocodet.data.read import read_dataset

SPLITS = {
    "train-is-val": {"train": "abcd", "val": "e"},
    "vott-class-lists": {"train": "ace", "val": "bd"},
    "project-with-runs": {"train": "abc", "val": "de"},
}
DATA_SETS = [
    *SPLITS,
    "createml-json",
    "cvat-masks-all",
    "cvat-rotated-coco",
    "cvat-xml",
    "dota",
    "duplicate-rows",
    "hash-prefixes",
    "keypoints-without-yaml",
    "kitti",
    "label-studio-json",
    "labelme-json",
    "retinanet-csv",
    "xml-gbk-declared",
]


@pytest.fixture
def cases(shared_data):
    return shared_data / "field-cases"


@pytest.mark.parametrize("case", DATA_SETS)
def test_data_sets_hold_their_true_boxes(cases, case):
    expected = sorted(pd.read_csv(cases / case / "expected.csv").itertuples(index=False, name=None))
    dataset = read_dataset(cases / case / "input")
    found = boxes_of(dataset)
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    np.testing.assert_allclose([row[2:] for row in found], [row[2:] for row in expected], atol=0.011)
    assert len(dataset.objects) == len(expected)


@pytest.mark.parametrize("case", SPLITS)
def test_data_sets_have_their_splits(cases, case):
    images = read_dataset(cases / case / "input").images
    assert images["image"].str[-1].groupby(images["split"]).sum().to_dict() == SPLITS[case]


def test_an_undeclared_encoding_is_named(cases):
    with pytest.raises(InputError, match=r"tray_a\.xml: not text in the encoding UTF-8"):
        read_dataset(cases / "xml-gbk-undeclared/input")


@pytest.mark.parametrize(
    ("case", "results", "options"),
    [
        ("ids-from-1", "predictions.json", []),
        ("numeric-names", "predictions.json", ["--split", "all"]),
        ("results-of-val", "predictions.json", []),
        ("per-image-results", "found", []),
        ("yolo-result-folder", "labels", []),
    ],
)
def test_results_score_100(cases, case, results, options, capsys):
    root = cases / case / "input"
    assert main(["evaluate", str(root / "data"), str(root / results), "--json", *options]) == 0
    assert json.loads(capsys.readouterr().out)["mean"] == pytest.approx(100)
