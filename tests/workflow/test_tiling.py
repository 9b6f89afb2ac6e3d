"""What a plan makes of large images. No job runs."""

import json

import numpy as np
import pytest
from balloons import spread, write_skies

from mocodet.core.rows import Detections
from mocodet.jobs.annotations import read_images, read_shapes, read_truths
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.jobs.wholes import Wholes
from mocodet.workflow.config import Run
from mocodet.workflow.delivery.conclusion import from_all_tiles
from mocodet.workflow.planning.plan import Plan
from mocodet.workflow.planning.tiling import EMPTY_TILES

SIZE, LAYOUTS = (1000, 700), [spread((1000, 700), 2, 2, 10, seed) for seed in range(5)]


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_skies(tmp_path / "skies", SIZE, LAYOUTS)
    run = Run(data={"folder": "skies"}, baseline={"source": "train", "shard_size": 5})
    return Plan(run).record.inputs


def test_training_sees_each_object_once_at_the_size_that_it_needs_and_few_empty_tiles(inputs):
    tiles, truth = (
        read_images(inputs.training_images),
        read_truths(inputs.training_boxes, ["balloon"])["balloon"],
    )
    objects = truth[truth.counts]
    assert len(truth) > len(objects) == 4 * 4
    assert len(tiles) == len(set(objects.image)) + 4 * EMPTY_TILES
    files = [file for shard in inputs.training_shards for file in shard_files(shard)]
    numbers = objects.image[::3]
    pictures = load_pictures([files[number] for number in numbers], inputs.working)
    for picture, number, box in zip(pictures, numbers, objects.box[::3], strict=True):
        x, y, right, bottom = picture.placed(box).round().astype(int)
        assert picture.pixels.shape[:2] == tuple(read_shapes(inputs.training_images)[number])
        assert right - x >= 36
        assert picture.pixels[(2 * y + bottom) // 3, (x + right) // 2, 2] < 160  # the sky's blue is 205


def test_results_speak_of_whole_images(inputs):
    wholes, tiles = Wholes(inputs), read_images(inputs.images)
    assert sorted(wholes.images.name) == list("01234")
    assert (wholes.images.size == SIZE[::-1]).all()
    assert (tiles.name == wholes.images.name[-1]).sum() == len(wholes.tiles(4)) > 10
    assert [tiles.name[wholes.first_tile(image)] for image in range(5)] == wholes.images.name.tolist()

    (seen,), (whole,) = (
        read_truths(path, ["balloon"]).values()
        for path in (inputs.training_boxes, inputs.whole_training_boxes)
    )
    found = wholes.joined(Detections(seen.image, np.ones(len(seen)), seen.box))
    expected = [(image, *box) for image in range(4) for box in LAYOUTS[int(wholes.images.name[image])]]
    for table in (found, whole):
        assert sorted(map(tuple, np.column_stack([table.image, table.box]))) == sorted(expected)


def test_the_report_sees_the_candidates_of_every_tile_of_a_test_image(inputs):
    wholes, tiles = Wholes(inputs), read_images(inputs.images)
    outlines = np.hstack([np.zeros_like(tiles.size), tiles.size[:, ::-1]])
    found = Detections(np.arange(len(tiles)), np.ones(len(tiles)), outlines)
    placed = from_all_tiles(found, wholes, np.arange(5) == 4)
    assert placed.box.tolist() == [list(tile.window) for tile in wholes.tiles(4)]
    assert set(placed.image) == {4}


def test_another_detector_s_boxes_are_not_cut_into_tiles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_skies(tmp_path / "skies", SIZE, LAYOUTS[:3])
    row = {"label": "balloon", "score": 1, "xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9}
    table = {"image": list("012")} | {column: 3 * [value] for column, value in row.items()}
    (tmp_path / "found.json").write_text(json.dumps(table))
    run = Run(
        data={"folder": "skies"},
        detections={"file": "found.json", "with_images": True},
        working_size={"zoom": 4},
    )
    assert len(read_images(Plan(run).record.inputs.images)) == 3
