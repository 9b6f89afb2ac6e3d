import numpy as np
import pytest

from mocodet.core.boxes import iou
from mocodet.core.rows import Detections
from mocodet.features.tiles import joined
from mocodet.features.working_size import WorkingSize, picture_of
from mocodet.moco.mosaic import mosaic
from mocodet.moco.public import ResponseMaps

CASES = [((4000, 6000), 1), ((3000, 4000), 1.75), ((300, 40_000), 1), ((641, 640), 4), ((9000, 9001), 0.4)]


def objects(size, count):
    """From 20 pixels to most of the image."""
    rng, limits = np.random.default_rng(0), np.array(size[::-1])
    sides = np.exp(rng.uniform(np.log(20), np.log(0.9 * min(size)), (count, 1))) * rng.uniform(
        0.4, 1, (count, 2)
    )
    corners = rng.random((count, 2)) * (limits - sides)
    return np.hstack([corners, corners + sides])


@pytest.mark.parametrize(("size", "zoom"), CASES)
def test_every_box_has_one_owner_which_shows_all_of_it(size, zoom):
    boxes, tiles = objects(size, 3000), WorkingSize(zoom).tiles(size)
    assert (sum(tile.owns(boxes).astype(int) for tile in tiles) == 1).all()
    for tile in tiles:
        own = boxes[tile.owns(boxes)]
        assert (own[:, :2] >= tile.window[:2]).all()
        assert (own[:, 2:] <= tile.window[2:]).all()
        assert tile.reports(own).all()
        assert np.prod(tile.shape) <= 1281**2
    np.testing.assert_allclose(np.divide(tiles[0].shape, tiles[0].size), zoom, rtol=0.01)


@pytest.mark.parametrize(("size", "zoom"), CASES)
def test_no_object_is_lost_or_doubled_where_tiles_disagree_or_see_only_a_piece(size, zoom):
    rng, tiles, boxes = np.random.default_rng(1), WorkingSize(zoom).tiles(size), objects(size, 1000)
    boxes = boxes[~np.triu(iou(boxes[:, None], boxes) > 0.2, 1).any(axis=0)]
    tables = []
    for number, tile in enumerate(tiles):
        errors = rng.uniform(-0.05, 0.05, boxes.shape) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
        seen = (boxes + errors - tile.corner).clip(0, np.tile(tile.size[::-1], 2))
        seen = seen[(seen[:, 2:] > seen[:, :2]).all(axis=1)]
        tables.append(Detections(np.full(len(seen), number), rng.random(len(seen)), seen))
    found = joined(Detections.concatenate(tables), tiles)
    assert len(found) == len(boxes)
    assert (iou(boxes[:, None], found.box).max(axis=1) > 0.7).all()


@pytest.mark.parametrize(
    "working", [WorkingSize(), WorkingSize(1.25), WorkingSize(4, 4), WorkingSize(4, whole=None)]
)
def test_an_image_that_fits_is_its_own_tile(working):
    image = np.random.default_rng(0).integers(0, 256, (480, 641, 3), np.uint8)
    (tile,) = working.tiles(image.shape[:2])
    np.testing.assert_array_equal(picture_of(image, tile).pixels, working(image).pixels)


def test_an_image_larger_than_those_of_training_is_not_reduced_further():
    working = WorkingSize.suiting([np.full(9, 400)], [np.full(9, 12)], 8)
    np.testing.assert_allclose(
        working.of(np.array([9000, 12_000])), 3 * working.of(np.array([3000, 4000])), atol=2
    )


def test_the_maps_of_tiles_join_into_maps_of_the_image():
    def ramp(shape, pitch, window):
        y, x = np.indices(shape) * pitch
        return (y + window[1]) / 80 + (x + window[0]) / 30

    tiles, maps = WorkingSize().tiles((4000, 6000)), []
    for tile in tiles:
        pitches = 8 * 2 ** (np.arange(40) / 10) * tile.size[1] / tile.shape[1]
        levels = [ramp((tile.size // pitch).astype(int) + 2, pitch, tile.window) for pitch in pitches]
        maps.append(ResponseMaps([level.round().clip(0, 255).astype(np.uint8) for level in levels], pitches))
    whole = mosaic(tiles, maps)
    np.testing.assert_allclose(whole.pitch, 8 * 2 ** (np.arange(60) / 10), rtol=0.01)
    for level, pitch in zip(whole.levels, whole.pitch, strict=True):
        expected = ramp(level.shape, pitch, (0, 0)).clip(0, 255)
        np.testing.assert_allclose(level[:-1, :-1], expected[:-1, :-1], atol=0.5 + pitch / 40)
