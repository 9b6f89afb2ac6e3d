import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from synthetic import candidates_at

from mocodet.core.grids import Grid, squash
from mocodet.moco.maps import BLANK, drawn_neighbourhoods, evolved, neighbourhoods, part_neighbourhoods
from mocodet.settings import Lattice

GRID = Grid(np.array([200, 320]), 8 * 2 ** (np.arange(14) / 10))


def test_equation_1_is_centred_on_the_threshold():
    np.testing.assert_allclose(
        squash(np.array([-np.inf, 0, 1, 1e3])), [0, 127.5, 255 / (1 + np.exp(-1.5)), 255]
    )


@pytest.mark.parametrize("stride", [1, 2])
def test_a_neighbourhood_samples_the_smoothed_levels_at_one_centre(stride):
    flat = np.random.default_rng(0).integers(0, 256, GRID.starts[-1], np.uint8)
    cells = np.array([[0, 3, 40], [11, 6, 9]])
    for (level, *cell), found in zip(
        cells, neighbourhoods(GRID, [flat], cells, Lattice(stride=stride))[:, 0], strict=True
    ):
        for other, values in zip(level + stride * np.arange(-4, 5), found, strict=True):
            expected = np.zeros((11, 11))
            if 0 <= other < 14:
                smoothed = gaussian_filter(np.pad(GRID.level(flat, other).astype(float), 30), 1.5, radius=3)
                y, x = (
                    30 + round(k * GRID.pitch[level] / GRID.pitch[other]) + stride * np.arange(-5, 6)
                    for k in cell
                )
                expected = smoothed[np.ix_(y, x)]
            np.testing.assert_allclose(values, expected, atol=0.501)


def test_a_change_survives_smoothing_and_the_better_candidate_prevails():
    flat, candidates = np.full(GRID.starts[-1], 51, np.uint8), candidates_at([[4, 10, 10], [4, 10, 13]])
    after, unchanged = evolved(GRID, flat, candidates, np.log([[4, 1], [0.25, 1]]))
    assert GRID.level(after, 4)[10, 7:17].tolist() == [51, 128, 128, 128, 128, 128, 15, 15, 15, 51]
    assert neighbourhoods(GRID, [after], candidates.cell, Lattice())[0, 0, 4, 5, 5] > 110
    np.testing.assert_array_equal(unchanged, flat)


def test_each_part_map_takes_its_own_change():
    parts, candidates = np.full((1, 3, 9, 11, 11), 100, np.uint8), candidates_at([[4, 10, 10]])
    after = part_neighbourhoods(GRID, parts, candidates, np.array([[1.0, 0, -1]]), Lattice())
    assert np.sign(after[0, :, 4, 5, 5] - 100.0).tolist() == [1, 0, -1]


def test_a_drawn_map_shows_each_candidate_s_logit_and_nothing_of_a_hidden_one():
    candidates, lattice = candidates_at([[4, 6, 6], [4, 6, 7], [4, 6, 16]]), Lattice(kernel=1)

    def centres(logits, hidden=None):
        return drawn_neighbourhoods(GRID, candidates, np.array(logits), lattice, hidden)[
            :, 0, 4, 5, 5
        ].tolist()

    low, better, faint = centres([-2.0, 3, -9])
    assert low == better > centres([-2.0, -5, -9])[0] > faint == BLANK
    assert centres([-2.0, 3, -9], np.array([False, True, False])) == centres([-2.0, -5, -9])
