"""Against the numbers that release 5 itself computed."""

import naive
import numpy as np
import pytest

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.release5 import read_release5
from mocodet.baselines.dpm.windows import zero_based
from mocodet.core.errors import InputError
from mocodet.core.nms import suppress
from mocodet.data.images import load_image
from mocodet.features.pyramid import Sampling, build_pyramid
from mocodet.features.resize import planar, resize


@pytest.fixture(params=["000034", "000061", "000084"])
def reference(request, shared_data):
    stem = shared_data / "release5/reference" / request.param
    return load_image(f"{stem}.png"), *(
        np.load(f"{stem}_{kind}.npz") for kind in ("features", "scores", "detections")
    )


def scans(shared_data, labels, image):
    models = tuple(read_release5(shared_data / f"release5/models/{label}_final.mat") for label in labels)
    return zip(labels, Dpm(models).scans(image), strict=True)


def test_features(reference):
    image, features, _, _ = reference
    for k, scale in enumerate(features["resize_scales"]):
        np.testing.assert_array_equal(
            resize(planar(features["crop"]), scale), planar(features[f"resize_{k}"])
        )
    pyramid, padding = build_pyramid(image, Sampling()), features["padx_pady"][::-1].astype(int) + 1
    np.testing.assert_allclose(pyramid.scales, features["scales"], rtol=1e-14)
    levels = [naive.pad(level, padding) for level in pyramid.levels]
    np.testing.assert_allclose(
        [level.sum(axis=(0, 1)) for level in levels], features["level_channel_sums"], atol=1e-3
    )
    for level in features["feat_levels"]:
        np.testing.assert_allclose(levels[level], features[f"feat_L{level}"], atol=1e-6)


def test_scores(reference, shared_data):
    image, _, scores, _ = reference
    for label, scan in scans(shared_data, ["bicycle", "car", "person"], image):
        for level in scores[f"{label}_levels"]:
            expected = scores[f"{label}_L{level}"]
            np.testing.assert_allclose(
                scan.levels[level - 10].scores, np.where(expected > -100, expected, -np.inf), atol=1e-4
            )


def test_detections(reference, shared_data):
    image, _, _, lists = reference
    for label, scan in scans(shared_data, lists["classes"], image):
        for threshold, name in [(scan.scorer.model.benchmark_threshold, label), (-100, f"{label}_deep")]:
            scores, boxes = scan.detections(scan.windows(threshold))
            expected = lists[f"{name}_bbox"].reshape(-1, 45)
            np.testing.assert_allclose(scores[:50], expected[:, 4], atol=1e-4)
            np.testing.assert_allclose(boxes[:50], zero_based(expected[:, :4]), atol=1e-3)

        windows = scan.windows(scan.scorer.model.benchmark_threshold)
        plain = windows[suppress(windows.box, windows.score, 0.5, iou=False, inclusive=True, limit=50)]
        filters = scan.filter_boxes(plain, scan.displacements(plain))
        np.testing.assert_allclose(
            filters.reshape(-1, 36), lists[f"{label}_plain"].reshape(-1, 45)[:, 9:], atol=1e-3
        )


def test_the_inria_model_is_read_and_the_grammar_refused(shared_data):
    image = load_image(shared_data / "release5/reference/000084.png")[:120, :160]
    ((_, scan),) = scans(shared_data, ["inriaperson"], image)
    np.testing.assert_array_equal(scan.pyramid.scales[[0, 10, 20]], [4, 2, 1])
    np.testing.assert_allclose(scan.pyramid.levels[0], naive.fhog(image, 2), atol=1e-5)
    assert scan.windows(-100).level.min() == 10
    with pytest.raises(InputError, match="grammar model"):
        read_release5(shared_data / "release5/models/person_grammar_final.mat")
