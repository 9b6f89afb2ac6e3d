import numpy as np
import pytest
from data.exports import HEIGHT, WIDTH, photo
from PIL import Image

from mocodet.core.errors import InputError
from mocodet.data import images
from mocodet.data.images import image_names, inspect_image, load_image

GREY = np.arange(240, dtype=np.uint8).reshape(12, 20)
RGB = np.dstack([GREY] * 3)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "CMYK", "F"])
def test_every_mode_becomes_rgb(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.tif")
    assert np.array_equal(load_image(tmp_path / "a.tif"), RGB)


def test_sixteen_bits_are_rescaled(tmp_path):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(load_image(tmp_path / "a.png"), RGB)


@pytest.mark.parametrize(
    "source",
    [
        GREY,
        GREY / 255,
        GREY.astype(int),
        np.dstack([RGB, GREY]),
        np.asfortranarray(RGB),
        Image.fromarray(GREY),
    ],
)
def test_arrays_and_pil_images(source):
    pixels = load_image(source)
    assert np.array_equal(pixels, RGB)
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((3, 9, 9)), GREY - 9.0, GREY * np.nan])
def test_other_arrays_are_refused(array):
    with pytest.raises(InputError, match=r"shape|must lie in"):
        load_image(array)


def test_exif_orientation_is_optional(tmp_path):
    path = photo(tmp_path / "a.jpg", orientation=6)
    stored = load_image(path, upright=False)
    assert stored.shape == (HEIGHT, WIDTH, 3)
    assert np.array_equal(load_image(path), np.rot90(stored, -1))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_inspection_agrees_with_decoding(tmp_path, suffix):
    path = photo(tmp_path / f"a{suffix}", orientation=6)
    info = inspect_image(path)
    assert load_image(path).shape[:2] == (info.size if info.sideways else info.size[::-1])
    assert load_image(path, upright=False).shape[:2] == info.size[::-1]


@pytest.mark.parametrize("read", [load_image, inspect_image])
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_broken_files_are_named(tmp_path, read, name):
    path = tmp_path / name
    with pytest.raises(InputError, match=f"{name}.*No such file"):
        read(path)
    Image.open(photo(path)).convert("RGB").save(path)  # without EXIF
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match=f"{name}.*[Tt]runcated"):
        read(path)
    path.write_text("<html>")
    with pytest.raises(InputError, match=f"{name}: not an image"):
        read(path)


def test_the_pixel_limit(tmp_path, monkeypatch):
    Image.new("1", (8700, 5800)).save(tmp_path / "large.png")
    assert load_image(tmp_path / "large.png").shape == (5800, 8700, 3)
    monkeypatch.setattr(images, "MAX_PIXELS", 50_000_000)
    with pytest.raises(InputError, match=r"large\.png.*megapixels"):
        load_image(tmp_path / "large.png")


def test_names_are_stems_unless_they_collide():
    assert image_names(["x/a.jpg", "y/a.jpg", "y/b.rf.1.jpg"]) == ["x/a.jpg", "y/a.jpg", "b.rf.1"]
    assert image_names(["/d/x/a.jpg", "/d/x/a.png", "/d/c.jpg"]) == ["x/a.jpg", "x/a.png", "c"]
    assert image_names(["a.jpg", "a.jpg"]) == ["a", "a"]
