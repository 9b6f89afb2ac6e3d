"""Grids, views, working sizes and schedules, which need no network."""

from types import SimpleNamespace

import numpy as np
import pytest

from mocodet.baselines.dense import schedule
from mocodet.baselines.dense.baseline import ClassEvidence, Looks
from mocodet.baselines.dense.cells import CELL, LEAST, PITCHES, WHOLE, cells_of, grid_of, windows_of
from mocodet.baselines.dense.projection import Projection
from mocodet.baselines.dense.schedule import DenseSettings, Schedule
from mocodet.baselines.dense.sizes import suited_size
from mocodet.baselines.dense.views import View, changed
from mocodet.baselines.protocol import FINAL_MAP
from mocodet.core.grids import Grid
from mocodet.features.backbone.embedding import GAIN
from mocodet.settings import ScanSettings


def test_every_grid_splits_into_windows_that_the_backbone_can_afford():
    for shape in np.exp(np.random.default_rng(0).uniform(0, 8, (5000, 2))):
        cells = grid_of(shape)
        windows = windows_of(cells)
        assert not (cells % windows).any()
        assert (cells // windows).prod() <= WHOLE
        np.testing.assert_allclose(cells, np.maximum(shape / CELL, LEAST), rtol=0.13)


def test_the_windows_cells_are_put_back_in_their_places():
    backbone = SimpleNamespace(run=lambda pixels: [pixels[::CELL, ::CELL]])
    pixels = np.random.default_rng(0).integers(0, 255, (*CELL * grid_of((700, 1100)), 3), np.uint8)
    assert windows_of(grid_of((700, 1100))).tolist() == [2, 3]
    np.testing.assert_array_equal(cells_of(backbone, pixels), pixels[::CELL, ::CELL])


@pytest.mark.parametrize("seed", range(8))
def test_a_box_follows_its_object_into_a_view(seed):
    image = np.zeros((300, 400, 3), np.uint8)
    image[110:160, 130:190] = 255
    pixels, window = changed(image, (360, 480), seed % 2 == 1, np.random.default_rng(seed))
    view = View(pixels[::CELL, ::CELL], window, np.empty(0))
    rows, columns = np.nonzero(pixels[..., 0] > (int(pixels.max()) + int(pixels.min())) / 2)
    seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    np.testing.assert_allclose(
        CELL * view.placed(np.array([130, 110, 190, 160]) / [400, 300, 400, 300])[0], seen, atol=1
    )


def test_the_projection_whitens_and_survives_constant_channels():
    rng = np.random.default_rng(0)
    cells = (rng.normal(size=(40, 9, 9, 3)) @ rng.normal(0, 10, (3, 8))).astype(np.int8)
    cells[..., 0] = 7
    white = np.vstack(list(map(Projection.fit(cells, 3, rng), cells))).reshape(-1, 3)
    np.testing.assert_allclose(np.cov(white.T) / GAIN**2, np.eye(3), atol=0.15)
    assert not Projection.fit(0 * cells, 3, rng)(0 * cells[0]).any()


def test_small_objects_get_larger_images_but_a_few_of_a_rare_class_do_not():
    def size(*sides, counts):
        every = np.repeat(sides, counts).astype(float)
        return suited_size(every, np.full(len(every), 12.0), np.repeat(range(len(sides)), counts))

    usual, small = size(900, counts=[500]), size(60, counts=[500])
    assert usual == size(900, 60, counts=[500, 3])
    assert 60 * np.sqrt(small.megapixels / 12) == pytest.approx(20, rel=0.1)
    # A larger photograph shows the same scene, but a larger survey holds more objects.
    assert usual.of(np.array([6000, 8000])).prod() == pytest.approx(160_000, rel=0.01)
    assert small.of(np.array([6000, 8000])).tolist() == pytest.approx(
        2 * small.of(np.array([3000, 4000])), abs=1
    )


@pytest.mark.parametrize("is_quick", [False, True])
@pytest.mark.parametrize(("images", "minutes"), [(30, 2), (500, 5), (500, 30), (5000, 60)])
def test_the_schedule_fills_a_given_budget(monkeypatch, is_quick, images, minutes):
    monkeypatch.setattr(schedule, "has_bfloat16", lambda: is_quick)
    own = Schedule.of(np.full((images, 2), 25), 10, 3, DenseSettings(minutes=minutes))
    seconds = own.cells * schedule.Rates.here().backbone + 3 * own.steps * own.step_seconds
    assert seconds / schedule.CORES == pytest.approx(60 * minutes, rel=0.01)


def test_a_class_has_its_own_candidates_and_a_map_that_peaks_at_its_place():
    grid, shapes = Grid(CELL * np.array([5, 7]), CELL * np.array(PITCHES)), [(10, 14), (5, 7), (3, 4)]
    levels = [np.full((*shape, 2), -9.0) for shape in shapes]
    levels[1][1:3, 4:6, 1] = 9
    boxes = np.array([[0.1, 0.1, 0.5, 0.5], [0.1, 0.1, 0.5, 0.49], [0.1, 0.1, 0.5, 0.35], [1, 0, 1, 1]])
    scores = np.array([[-9, 2], [1, 1], [-9, 0], [3, 3]])
    looks = Looks(
        boxes, scores, scores[..., None].repeat(3, 2), np.vstack([own.reshape(-1, 2) for own in levels])
    )
    found = ClassEvidence(looks, 1, grid, (100, 200), ScanSettings())
    assert found.candidates.score.tolist() == [2, 0]
    np.testing.assert_allclose(found.detections.box, [[20, 10, 100, 50]])
    flat = found.map(FINAL_MAP)
    assert np.argwhere(grid.level(flat, 1) == 255).tolist() == [[2, 5]]
    assert not grid.level(flat, 0).any()
