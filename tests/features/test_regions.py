import numpy as np
import pytest

from mocodet.features.fisher import GAIN, Codebook, CodebookSettings, dense_patches
from mocodet.features.lbp import uniform_patterns
from mocodet.features.regions import DESCRIPTORS, describe

IMAGE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
BOXES = np.float32([[12, 8, 48, 44], [0, 0, 96, 64], [60, 20, 61, 21]])


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_a_mirrored_component_sees_the_mirrored_image(name):
    flags = np.array([True, False, True])
    flipped = np.column_stack([96 - BOXES[:, 2], BOXES[:, 1], 96 - BOXES[:, 0], BOXES[:, 3]])
    expected = np.where(
        flags[:, None], DESCRIPTORS[name](IMAGE[:, ::-1].copy(), flipped), DESCRIPTORS[name](IMAGE, BOXES)
    )
    np.testing.assert_array_equal(describe([name], IMAGE, BOXES, flags), expected)
    assert describe([name], IMAGE, BOXES[:0], flags[:0]).shape == (0, expected.shape[1])


def test_the_box_histogram_counts_the_patterns_inside_it():
    grey = IMAGE[..., 0]
    counts = np.bincount(uniform_patterns(grey[7:45, 11:49]).ravel(), minlength=59)
    regions = DESCRIPTORS["lbp"](np.dstack([grey] * 3), BOXES[:1]).reshape(-1, 59)
    np.testing.assert_allclose(regions[9], 255 * np.sqrt(counts / counts.sum()), atol=0.51)


def test_there_are_58_uniform_patterns():
    rings = np.insert(np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1), 4, 0, axis=1)
    assert np.bincount(uniform_patterns(rings.reshape(256, 3, 3)).ravel()).tolist() == [1] * 58 + [198]


def test_a_fisher_vector_is_the_obvious_one():
    settings = CodebookSettings(gradient_words=4, colour_words=3)
    codebook = Codebook.fit([IMAGE] * 2, 60, settings, np.random.default_rng(0))
    vocabulary, (values, centres) = codebook.vocabularies[0], dense_patches(IMAGE)[0]
    left, top, right, bottom = np.float32(BOXES[0] / (96, 64, 96, 64))
    x, y = centres.T
    points = values[(x >= left) & (x < right) & (y >= top) & (y < bottom)] @ vocabulary.projection
    nearest = np.linalg.norm(points[:, None] - vocabulary.words, axis=2).argmin(axis=1)
    z = (points - vocabulary.words[nearest]) / vocabulary.spread[nearest]
    moments = np.hstack([z, (z**2 - 1) / 2**0.5])
    sums = np.concatenate([moments[nearest == k].sum(axis=0) / vocabulary.prior[k] ** 0.5 for k in range(4)])
    roots = np.sign(sums) * np.sqrt(abs(sums))
    expected = GAIN * roots / np.sqrt(np.mean(roots**2))
    found = codebook.encode(IMAGE, BOXES)[1][0, : len(sums)].astype(float)
    np.testing.assert_allclose(found * abs(found), expected * abs(expected), atol=2 * GAIN)  # rounding
