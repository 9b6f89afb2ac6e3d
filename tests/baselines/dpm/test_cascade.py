from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw
from synthetic import random_model, write_shape_models

import mocodet
from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.deformation import RADIUS
from mocodet.baselines.dpm.sparse import Cells, Filters, score_windows
from mocodet.core.boxes import CORNERS, iou
from mocodet.features.working_size import WorkingSize
from mocodet.settings import ScanSettings


def model_and_image(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, rng.integers(3, 10, (2, 2)), seed % 4, seed % 3 > 0, 91 if seed == 5 else 32)
    return model, rng.integers(0, 256, (*rng.integers(50, 130, 2), 3), np.uint8)


@pytest.mark.parametrize("seed", range(6))
def test_windows_scored_directly_have_the_exact_scan_s_scores_up_to_the_edges(seed):
    model, image = model_and_image(seed)
    (scan,) = Dpm((model,)).scans(image)
    cells, filters = Cells.of(scan.pyramid), Filters.of(scan.scorer)
    for level in scan.levels[::2]:
        expected = np.pad(level.scores, [(0, 0), (2, 5), (2, 5)], constant_values=-np.inf)
        c, y, x = np.indices(expected.shape)[:, :, :-3:3, :-3:3].reshape(3, -1)
        where = np.column_stack([c, np.full(len(c), level.level), y - 2, x - 2])
        roots, parts, _ = score_windows(cells, filters, where, 3, RADIUS)
        found = (
            roots + parts.sum(axis=-1) + scan.scorer.bias(scan.pyramid.scales[level.level], c)[:, None, None]
        )
        squares = np.lib.stride_tricks.sliding_window_view(expected, (3, 3), (1, 2))
        np.testing.assert_allclose(found, squares[c, y, x], atol=2e-4)


@pytest.mark.parametrize("seed", range(6))
def test_the_cascade_s_scores_are_exact_where_no_part_would_move_far(seed):
    model, image = model_and_image(seed)
    (exact,), (fast,) = (Dpm((model,)).scans(image, fast) for fast in (False, True))
    windows = fast.windows(-100)
    moves = exact.displacements(windows)
    near = (np.abs(moves) <= 2).all(axis=(1, 2))
    assert len(windows)
    assert (windows.score <= exact.scores(windows) + 2e-4).all()
    np.testing.assert_allclose(windows.score[near], exact.scores(windows[near]), atol=2e-4)
    np.testing.assert_allclose(fast.part_scores(windows[near]), exact.part_scores(windows[near]), atol=2e-4)
    np.testing.assert_array_equal(fast.displacements(windows[near]), moves[near])


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (30, 30)])
def test_a_tiny_image_is_scanned(size):
    picture = WorkingSize()(np.zeros((*size, 3), np.uint8))
    (found,) = Dpm((model_and_image(1)[0],)).evidence(picture, ScanSettings(fast=True, floor=-100))
    assert ((found.candidates.box >= 0) & (found.candidates.box <= 2 * size[::-1])).all()


def test_the_cascade_finds_what_release_5_is_sure_of(shared_data):
    detector = mocodet.load(
        [shared_data / f"release5/models/{label}_final.mat" for label in ("car", "person")]
    )
    overlaps = []
    for image in sorted(shared_data.glob("voc07-mini/JPEGImages/*"))[:25]:
        exact, fast = detector.detect(image, 0), detector.fast().detect(image, -0.3)
        overlaps += [
            *iou(exact[CORNERS].to_numpy()[:, None], fast[CORNERS].to_numpy()).max(axis=1, initial=0)
        ]
    assert len(overlaps) > 10
    assert np.mean(np.array(overlaps) > 0.6) > 0.85


def test_no_object_of_a_crowd_is_lost(tmp_path):
    write_shape_models(tmp_path)
    picture, rng = Image.new("RGB", (840, 600)), np.random.default_rng(0)
    for x, y in product(range(10, 800, 56), range(10, 560, 56)):
        side = int(rng.integers(40, 46))
        ImageDraw.Draw(picture).ellipse((x, y, x + side, y + side), "white")
    detector = mocodet.load(tmp_path / "disc_final.mat")
    exact, fast = (own.detect(picture, -0.9)[CORNERS].to_numpy() for own in (detector, detector.fast()))
    assert len(exact) > 100
    assert (iou(exact[:, None], fast).max(axis=1) > 0.5).mean() > 0.95
