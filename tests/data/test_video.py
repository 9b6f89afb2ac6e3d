import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from data.clips import disc_at, read_clip, set_matrix, write_clip

from mocodet import InputError
from mocodet.data.video import Video, video_writer

NOISE = np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8)
KINDS = {
    "a.mp4": {"movflags": "faststart"},
    "a.mkv": {},
    "a.ts": {},
    "a.h264": {},
    "a.avi": {"codec": "mpeg4"},
    "a.flv": {"codec": "flv"},
}


def difference(left, right):
    assert left.shape == right.shape
    return np.abs(left.astype(int) - right).mean()


@pytest.mark.parametrize("name", KINDS)
def test_frames_are_counted_and_timed_from_0_and_a_cut_is_noticed(tmp_path, name):
    path = write_clip(tmp_path / name, NOISE, **KINDS[name])
    whole = list(Video.open(path).frames())
    assert [own[:2] for own in whole] == [(number, number / 10) for number in range(40)]
    assert [own[:2] for own in Video.open(path).frames(every=15)] == [(0, 0), (15, 1.5), (30, 3)]
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    read = []
    with pytest.raises(InputError, match=rf"{name}: the video is truncated or damaged; it was read to frame"):
        for frame in Video.open(path).frames():
            read.append(frame.pixels)
    assert 5 < len(read) < 25
    np.testing.assert_array_equal(read[:5], [own.pixels for own in whole[:5]])


def test_a_sound_that_outlasts_the_pictures_is_no_truncation(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        video = container.add_stream("mpeg4", 10, width=64, height=48)
        sound = container.add_stream("pcm_s16le", 8000, layout="mono")
        container.mux(video.encode(av.VideoFrame.from_ndarray(NOISE[0], format="rgb24")) + video.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40_000), np.int16), format="s16", layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux(sound.encode(silence) + sound.encode())
    video = Video.open(tmp_path / "a.mkv")
    assert (video.length > 40, len(list(video.frames()))) == (True, 1)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda pixels: np.rot90(pixels, -1)),  # a phone held upright
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda pixels: np.rot90(pixels, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_frames_are_turned_as_a_player_turns_them(tmp_path, matrix, shown):
    stored = disc_at(5)
    stored[:20] = 255
    set_matrix(path := write_clip(tmp_path / "a.mp4", [stored] * 2), *matrix)
    assert [difference(own.pixels, shown(stored)) < 3 for own in Video.open(path).frames()] == [True, True]


def test_wide_pixels_become_square(tmp_path):
    with av.open(str(tmp_path / "a.avi"), "w") as container:
        video = container.add_stream("mpeg4", 10, width=64, height=48)
        video.codec_context.sample_aspect_ratio = Fraction(3, 2)
        container.mux(video.encode(av.VideoFrame.from_ndarray(NOISE[0], format="rgb24")) + video.encode())
    assert next(Video.open(tmp_path / "a.avi").frames()).pixels.shape == (48, 96, 3)


def test_a_title_in_another_encoding_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.avi", NOISE[:2], codec="mpeg4")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert len(list(Video.open(path).frames())) == 2


def test_a_copy_keeps_uneven_times_colours_and_odd_sides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times, pixels = [0, 0.03, 0.5, 0.52, 4], disc_at(20, (127, 95))
    video = Video.open(write_clip("12:30.mkv", [pixels] * 5, times))
    with video_writer(Path("12:30.mp4"), video.rate) as add:
        for frame in video.frames():
            add(frame.pixels, frame.time)
        add(pixels, 0)  # out of order
    copied_times, copies = read_clip("12:30.mp4")
    np.testing.assert_allclose(copied_times, [*times, 4], atol=1e-4)
    assert copies.shape == (6, 96, 128, 3)
    assert difference(copies[-1, :95, :127], pixels) < 3
    np.testing.assert_allclose(copies[-1, 50, 40], pixels[50, 40], atol=6)


def test_an_interrupted_video_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), video_writer(tmp_path / "a.mp4", Fraction(10)) as add:
        add(NOISE[0], 0)
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.mp4", "No such file"),
        ("empty.mp4", "not a video"),
        ("cut.mp4", "never finished"),
        ("sound.avi", "holds no video"),
    ],
)
def test_what_is_no_video_is_named(tmp_path, name, message):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "cut.mp4").write_bytes(write_clip(tmp_path / "a.mp4", NOISE[:9]).read_bytes()[:3000])
    with wave.open(str(tmp_path / "sound.avi"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(800))
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        Video.open(tmp_path / name)
