import doctest

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import mocodet
from mocodet.moco import public
from mocodet.settings import Lattice, MocoSettings


def test_the_examples_hold():
    assert doctest.testmod(public) == (0, 3)


def test_0th_order_context_is_the_smoothed_map_around_the_centre_on_each_level():
    rng = np.random.default_rng(0)
    scores = [rng.normal(1, 2, shape) for shape in [(41, 33), (20, 17), (9, 9)]]
    maps = mocodet.response_maps(scores, pitch=[4, 8, 16], threshold=1, unit=2)
    lattice, settings = Lattice(width=3, height=3, levels=3), MocoSettings(orders=["zeroth"], grid=3)
    (found,) = mocodet.moco_descriptor(maps, [(1, 10, 8)], lattice, settings)
    smoothed = [
        gaussian_filter(255 / (1 + np.exp(-0.75 * (own - 1))), 1.5, radius=3, mode="constant")
        for own in scores
    ]
    expected = [
        own[y - 1 : y + 2, x - 1 : x + 2]
        for own, (y, x) in zip(smoothed, [(20, 16), (10, 8), (5, 4)], strict=True)
    ]
    np.testing.assert_allclose(found, np.ravel(expected), atol=1)


def test_mistakes_are_named():
    with pytest.raises(mocodet.InputError, match="list of 2-D arrays"):
        mocodet.response_maps(np.zeros((4, 4)), [8])
    with pytest.raises(mocodet.InputError, match="for each level"):
        mocodet.response_maps([np.zeros((4, 4))], [8, 9])
    with pytest.raises(mocodet.InputError, match="a level below 1"):
        mocodet.moco_descriptor(mocodet.response_maps([np.zeros((4, 4))], [8]), [(1, 0, 0)])
