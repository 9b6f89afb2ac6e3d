"""The demo's detector on crowds and large images. tests/slow/test_large.py has them at full size."""

from dataclasses import replace

import numpy as np
import pytest
from balloons import hits, sky, spread

import mocodet

SIZE = (1100, 700)


@pytest.fixture(scope="module")
def detector(demo):
    return mocodet.load(demo / "results/demo/detector.h5")


@pytest.fixture(scope="module")
def tiled(detector):
    """With tiles of half the usual side, for images of a quarter of the size."""
    (chain,) = detector.chains
    return replace(detector, chains=(replace(chain, working=replace(chain.working, whole=0.5, tile=640)),))


def test_a_crowd_is_found(detector):
    boxes = spread((1500, 960), 25, 16)
    assert (hits(detector.detect(sky((1500, 960), boxes)), boxes) == 1).mean() >= 0.95


def test_the_detector_reduces_no_photograph_and_its_scan_does_not_grow_with_them(detector):
    (chain,) = detector.chains
    assert chain.working.of(np.array([4000, 6000])).tolist() == [4000, 6000]
    assert chain.working.largest((10_000, 15_000)).prod() < 2e6


def test_objects_on_seams_and_larger_than_the_overlap_are_found_once(tiled):
    x, y = np.int64(tiled.chains[0].working.tiles(SIZE[::-1])[0].core[2:])
    centres = [
        (x, y, 48),
        (x + 3, 60, 48),
        (x - 3, 600, 48),
        (60, y, 48),
        (x - 80, 170, 48),
        (x + 80, 500, 48),
    ]
    centres += [(250, y, 128), (870, y, 280)]  # between two passes, and in no tile of the first
    boxes = np.array([(x - side // 2, y - side // 2, x + side // 2, y + side // 2) for x, y, side in centres])
    assert hits(tiled.detect(sky(SIZE, boxes), 0.01), boxes).tolist() == [1] * len(boxes)


def test_the_response_maps_of_a_large_image_peak_at_its_object(tiled):
    maps = tiled.response_maps(sky(SIZE, [(900, 500, 948, 548)]), evolved=False)["balloon"]
    y, x = np.argwhere(maps.levels[0] == maps.levels[0].max())[0] * maps.pitch[0]
    np.testing.assert_allclose((x, y), (924, 524), atol=12)
