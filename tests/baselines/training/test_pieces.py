from dataclasses import replace

import numpy as np
import pytest
from synthetic import random_model

from mocodet.baselines.dpm.scoring import Scorer, Transformed
from mocodet.baselines.dpm.training.cache import unmirrored, with_views
from mocodet.baselines.dpm.training.images import Pyramids, as_features
from mocodet.baselines.dpm.training.parts import cover
from mocodet.baselines.dpm.training.settings import Architecture
from mocodet.baselines.dpm.training.shapes import aspect_groups, part_count, root_size
from mocodet.baselines.dpm.training.templates import RIDGE, Background, face_one_way
from mocodet.baselines.dpm.training.vectors import columns, window_rows, with_weights
from mocodet.baselines.dpm.windows import Scan
from mocodet.features.channels import cells, mirror
from mocodet.features.pyramid import Sampling, build_pyramid, partial_pyramid
from mocodet.features.resize import planar, resize

IMAGE = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)


@pytest.mark.parametrize(("parts", "depth"), [(2, 32), (0, 32), (0, 91), (1, 91)])
def test_weights_score_a_row_as_their_model_scores_its_window(parts, depth):
    rng = np.random.default_rng(1)
    shape = random_model(rng, [(4, 7), (8, 5)], parts, depth=depth)
    layouts = map(columns, unmirrored(shape))
    weights = [
        np.minimum(0.05 * np.sqrt(f) * rng.standard_normal(len(f), np.float32), top) for f, top in layouts
    ]
    model = with_views(
        shape, [with_weights(*pair, 0.3) for pair in zip(unmirrored(shape), weights, strict=True)]
    )
    pyramid = Pyramids().get(0, lambda: build_pyramid(IMAGE, model.sampling))
    scan = Scan(Scorer(model), Transformed(as_features(pyramid)))
    windows = scan.every_window()[::23]
    rows = window_rows(scan, pyramid, windows, scan.displacements(windows))
    assert set(windows.component) == {0, 1, 2, 3}
    scores = [
        row @ weights[component // 2] + 0.3 for row, component in zip(rows, windows.component, strict=True)
    ]
    np.testing.assert_allclose(scores, windows.score, atol=1e-3)
    np.testing.assert_array_equal(scan.scores(windows), windows.score)


def test_a_mirror_pair_predicts_mirrored_boxes():
    model = replace(random_model(np.random.default_rng(2), [(6, 8)]), margin=1)
    scans = [
        Scan(Scorer(model), Transformed(partial_pyramid(image, model.sampling, np.ones(1))))
        for image in (IMAGE, IMAGE[:, ::-1])
    ]
    boxes = []
    for scan in scans:
        windows = scan.windows(-100)
        inside = windows[(windows.box[:, :2] > 8).all(axis=1) & (windows.box[:, 2:] < (121, 89)).all(axis=1)]
        best = inside[[inside.score.argmax()]]
        boxes += [scan.predict_boxes(best, scan.displacements(best))[0][0] - best.box[0]]
        assert best.extent.tolist() == [[47, 31, 47, 31]]
    np.testing.assert_allclose(boxes[0], boxes[1][[2, 1, 0, 3]] * (-1, 1, -1, 1), atol=1e-6)


def test_lbp_channels_mirror_with_the_image():
    (direct,), (flipped,) = (cells(planar(image), [4], True) for image in (IMAGE, IMAGE[:, ::-1]))
    np.testing.assert_allclose(mirror(direct)[..., 32:], flipped[..., 32:], atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(direct[..., 32:], axis=2), 0.5, atol=1e-5)


@pytest.mark.parametrize("parts", [True, False])
def test_a_partial_pyramid_has_the_whole_one_s_levels(parts):
    sampling = Sampling(interval=2, parts=parts)
    whole = build_pyramid(IMAGE, sampling)
    some = partial_pyramid(IMAGE, sampling, whole.scales[3:5])
    for level, index in list(zip(some.levels, [1, 2, 3, 4], strict=True))[0 if parts else 2 :]:
        np.testing.assert_array_equal(level, whole.levels[index])


def test_a_template_is_the_linear_discriminant():
    image, size = IMAGE[:, :96], (2, 3)
    background = Background([image], np.array(size), Architecture())
    examples = np.random.default_rng(3).random((4, *size, 32), np.float32)
    weights, bias = background.template(examples)

    levels = [
        cells(resize(planar(image), scale), [8], False)[0] - background.mean for scale in (1, 0.5, 0.25)
    ]
    padded = [np.pad(level, [(1, 1), (2, 2), (0, 0)]) for level in levels]
    windows = np.array(
        [
            own[y : y + 2, x : x + 3].ravel()
            for own in padded
            for y, x in np.ndindex(len(own) - 1, own.shape[1] - 2)
        ]
    )
    covariance = windows.T @ windows / sum(level[..., 0].size for level in levels) + RIDGE * np.eye(
        weights.size
    )
    expected = np.linalg.solve(covariance, (examples.mean(axis=0) - background.mean).ravel())
    assert np.corrcoef(weights.ravel(), expected)[0, 1] > 0.9999
    assert (weights * examples.mean(axis=0)).sum() + bias == pytest.approx(1, abs=1e-3)


def test_examples_are_turned_to_face_one_way():
    rng = np.random.default_rng(4)
    examples = rng.random((3, 4, 32)) + rng.normal(0, 0.3, (20, 3, 4, 32))
    shuffled = np.where(rng.random((20, 1, 1, 1)) < 0.5, mirror(examples), examples)
    assert any(np.array_equal(face_one_way(shuffled), side) for side in (examples, mirror(examples)))


def test_parts_cover_the_energy():
    energy = np.zeros((12, 20))
    energy[1:7, 2:8] = energy[5:11, 12:18] = 1
    assert sorted(cover(energy, 2).tolist()) == [[1, 2], [5, 12]]


@pytest.mark.parametrize(
    ("width", "height", "size", "parts"),
    [(200, 100, [6, 12], 8), (40, 40, [5, 5], 5), (10, 400, [24, 3], 8)],
)
def test_the_shape_follows_the_boxes(width, height, size, parts):
    found = root_size(np.tile([0.0, 0, width, height], (5, 1)), Architecture())
    assert (found.tolist(), part_count(found[None], 8)) == (size, parts)


@pytest.mark.parametrize(("count", "views"), [(5, 1), (90, 2), (1000, 3)])
def test_few_objects_get_few_views(count, views):
    boxes = np.column_stack([np.zeros((count, 2)), np.full(count, 50), np.linspace(120, 30, count)])
    groups = aspect_groups(boxes, Architecture())
    assert (groups[0], groups[-1]) == (views - 1, 0)
    assert np.ptp(np.bincount(groups)) <= 1
    assert not aspect_groups(boxes[[0] * count], Architecture()).any()  # alike, so one view
