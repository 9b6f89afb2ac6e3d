import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import imagecodecs
import numpy as np
import pytest
from data.exports import HEIGHT, WIDTH, photo
from PIL import ExifTags, Image

from mocodet.core.errors import InputError
from mocodet.data import images
from mocodet.data.images import image_names, inspect_image, load_image

GREY = np.arange(240, dtype=np.uint8).reshape(12, 20)
RGB = np.dstack([GREY] * 3)
COLOUR = np.dstack([GREY, GREY[::-1], GREY // 2])


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "CMYK", "F"])
def test_every_mode_becomes_rgb(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.tif")
    assert np.array_equal(load_image(tmp_path / "a.tif"), RGB)


def deepened(pixels, bits):
    """With noise in the added bits, as a camera has."""
    low = np.random.default_rng(0).integers(0, 2 ** (bits - 8), pixels.shape)
    return (pixels * 2.0 ** (bits - 8) + low).astype(np.uint16)


def netpbm(pixels):
    header = f"P{6 if pixels.ndim == 3 else 5} {pixels.shape[1]} {pixels.shape[0]} 65535\n"
    return header.encode() + pixels.astype(">u2").tobytes()


def with_alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 65535, np.uint16)])


def planar_tiff(pixels):
    if pixels.ndim == 2:
        return imagecodecs.tiff_encode(pixels)
    return imagecodecs.tiff_encode(np.moveaxis(pixels, 2, 0).copy(), photometric="rgb", planarconfig=2)


ENCODERS = {
    "png": imagecodecs.png_encode,
    "png with alpha": lambda pixels: imagecodecs.png_encode(with_alpha(pixels)),
    "tiff": imagecodecs.tiff_encode,
    "compressed tiff": lambda pixels: imagecodecs.tiff_encode(pixels, compression="lzw"),
    "planar tiff": planar_tiff,
    "netpbm": netpbm,
}


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_sixteen_bit_file_is_read_at_the_depth_of_its_data(tmp_path, encoder, bits):
    for pixels, expected in ((GREY, RGB), (COLOUR, COLOUR)):
        (path := tmp_path / "image").write_bytes(ENCODERS[encoder](deepened(pixels, bits)))
        assert inspect_image(path).size == (20, 12)
        with Image.open(path) as image:
            for source in (path, image, image):  # reading must leave a PIL image as it was
                assert np.array_equal(load_image(source), expected)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("dtype", ["u2", ">u2", "i4", "f4"])
def test_the_type_that_holds_the_data_makes_no_difference(tmp_path, dtype, bits):
    array = deepened(GREY, bits).astype(dtype)
    Image.fromarray(array).save(tmp_path / "a.tif")
    for source in (array, Image.fromarray(array), tmp_path / "a.tif"):
        assert np.array_equal(load_image(source), RGB)


@pytest.mark.parametrize(("white", "stray"), [(1, 1.0000001), (1, 1.04), (1, -1e-7), (255, 255.001)])
def test_a_float_just_out_of_range_is_clipped(white, stray):
    array, expected = GREY / 255 * white, RGB.copy()
    array[3, 3], expected[3, 3] = stray, 255 * (stray > 0)
    assert np.array_equal(load_image(array), expected)


def test_a_hot_pixel_does_not_darken_the_image():
    array, expected = deepened(GREY, 12), RGB.copy()
    array[3, 3], expected[3, 3] = 65535, 255
    assert np.array_equal(load_image(array), expected)


@pytest.mark.parametrize(("offset", "step"), [(0, 1), (100, 1), (1000, 1), (100, 16), (0, 257)])
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_the_noise_of_a_blank_frame_is_not_stretched(dtype, offset, step):
    """A step of 16 is 12 bits at the top of 16, and one of 257 an 8-bit image that was converted."""
    counts = offset + np.random.default_rng(0).integers(0, 4, (30, 30))
    assert np.ptp(load_image((counts * step).astype(dtype))) <= 3


def test_a_drawing_in_round_numbers_is_not_taken_for_widened_data():
    drawing = np.full((40, 40), 64, np.uint16)
    drawing[10:30, 10:30] = 192
    assert np.array_equal(load_image(drawing * 16)[..., 0], drawing)


def test_a_deep_colour_file_is_turned_as_any_other(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(COLOUR).save(tmp_path / "plain.png", exif=exif)
    plain, deep = (tmp_path / "plain.png").read_bytes(), imagecodecs.png_encode(deepened(COLOUR, 12))
    header = 33  # the signature and the first chunk
    exif_chunk = plain[header : plain.index(b"IDAT") - 4]
    (tmp_path / "deep.png").write_bytes(deep[:header] + exif_chunk + deep[header:])
    assert np.array_equal(load_image(tmp_path / "deep.png"), np.rot90(COLOUR, -1))
    assert np.array_equal(load_image(tmp_path / "deep.png", upright=False), COLOUR)


@pytest.mark.parametrize("encoder", ["png", "netpbm"])
def test_a_truncated_deep_file_is_named(tmp_path, encoder):
    (tmp_path / "cut").write_bytes(ENCODERS[encoder](deepened(COLOUR, 16))[:-200])
    with pytest.raises(InputError, match="cut: cannot read"):
        load_image(tmp_path / "cut")


@pytest.mark.parametrize("read", [load_image, inspect_image])
def test_a_file_of_unusable_values_is_named(tmp_path, read):
    Image.fromarray(np.full((4, 4), np.nan, np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match=r"a\.tif: .*must lie in"):
        read(tmp_path / "a.tif")


def test_pillow_s_warnings_do_not_reach_the_user(tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", GREY.size - 1)
    Image.fromarray(GREY).convert("P").save(tmp_path / "a.png", transparency=bytes(range(200)))
    load_image(tmp_path / "a.png")
    assert not recwarn
    with Image.open(tmp_path / "a.png") as image:
        recwarn.pop(Image.DecompressionBombWarning)  # the user's own calls still warn
        load_image(image)
    assert not recwarn


def test_overlapping_threads_leave_no_warning_filter(tmp_path, monkeypatch):
    """The first to start is the first to finish."""
    first, second = photo(tmp_path / "first.jpg"), photo(tmp_path / "second.jpg")
    started, go_on = ({first: Event(), second: Event()} for _ in range(2))
    before, real_open = list(warnings.filters), Image.open

    def slow_open(path):
        started[path].set()
        go_on[path].wait()
        return real_open(path)

    monkeypatch.setattr(Image, "open", slow_open)
    with ThreadPoolExecutor(2) as pool:
        loads = {}
        for path in (first, second):
            loads[path] = pool.submit(load_image, path)
            started[path].wait()
        for path in (first, second):
            go_on[path].set()
            loads[path].exception()
    assert [load.result().shape for load in loads.values()] == 2 * [(HEIGHT, WIDTH, 3)]
    assert warnings.filters == before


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
