import naive
import numpy as np
import pytest

from mocodet.features.channels import mirror
from mocodet.features.fhog import fhog
from mocodet.features.pyramid import Sampling, build_pyramid
from mocodet.features.resize import planar, resize


def noise(seed, height, width):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


@pytest.mark.parametrize("scale", [1, 0.933, 0.5, 0.31])
def test_resize_averages_areas(scale):
    image = noise(0, 37, 125)
    np.testing.assert_allclose(resize(planar(image), scale), planar(naive.resize(image, scale)), atol=1e-9)


@pytest.mark.parametrize(("height", "width", "cell"), [(40, 48, 8), (37, 45, 8), (22, 29, 4)])
def test_fhog_is_the_obvious_one(height, width, cell):
    image = noise(1, height, width) // 64 * 64  # with many ties
    np.testing.assert_allclose(fhog(planar(image), cell), naive.fhog(image, cell), atol=1e-5)


def test_mirror_gives_the_features_of_the_mirrored_image():
    image = np.random.default_rng(2).uniform(0, 255, (3, 40, 48))
    np.testing.assert_allclose(mirror(fhog(image, 8)), fhog(image[..., ::-1].copy(), 8), atol=1e-5)


@pytest.mark.parametrize("size", [(1, 1), (2, 90), (90, 5), (17, 17)])
def test_a_tiny_image_has_two_octaves(size):
    pyramid = build_pyramid(noise(3, *size), Sampling())
    assert len(pyramid.levels) == 20
    assert all(np.isfinite(level).all() for level in pyramid.levels)
