import numpy as np
import pandas as pd
import pytest
from data.exports import boxes_of, edit, photo, write
from data.videos import write_seq, write_streets, write_vbb

from mocodet.core.errors import InputError
from mocodet.data.caltech_results import read_results, write_results
from mocodet.data.images import load_image
from mocodet.data.read import read_dataset
from mocodet.data.search import find_images

FRAMES = [np.full((12, 16, 3), (40 * k, 10, 200), np.uint8) for k in range(5)]
WHOLE = (0, 0, 0, 0)


@pytest.mark.parametrize(("kind", "stamp"), [("JPEG", 8), ("JPEG", 16), ("PNG", 16), ("raw", 8)])
def test_a_video_yields_its_frames_though_its_header_counts_one_more(tmp_path, kind, stamp):
    paths, faults = find_images([write_seq(tmp_path / "a.b.seq", FRAMES, kind, stamp, promised=6)])
    assert (paths[3].stem, faults) == ("a.b_I00003", [])
    np.testing.assert_allclose(list(map(load_image, paths)), np.array(FRAMES, int), atol=3)


def test_the_real_video_has_30_frames(shared_data):
    paths, faults = find_images([shared_data / "caltech/peds30.seq"])
    assert len({load_image(path).tobytes() for path in paths}) == 30
    assert not faults


@pytest.mark.parametrize("kind", ["JPEG", "raw"])
@pytest.mark.parametrize(("share", "last"), [(0.5, 1), (0.9, 3)])
def test_a_truncated_video_names_its_last_good_frame(tmp_path, kind, share, last):
    content = (path := write_seq(tmp_path / "V000.seq", FRAMES, kind)).read_bytes()
    path.write_bytes(content[: 1024 + int(share * (len(content) - 1024))])
    paths, (fault,) = find_images([path])
    assert len(paths) == last + 1
    assert f"V000.seq: the video is truncated: its last good frame is {last}" in fault


def test_a_data_set_has_every_30th_frame_and_refuses_a_short_video(tmp_path):
    dataset = read_dataset(write_streets(tmp_path, 2))
    assert list(dataset.subset("test").images["image"][:2]) == ["set06_V000_I00029", "set06_V000_I00059"]
    assert (len(dataset.images), dataset.images["group"].nunique(), len(dataset.objects)) == (10, 5, 10)
    assert load_image(dataset.root / dataset.images["path"][0]).mean() > 100
    write_seq(tmp_path / "videos/set05/V000.seq", FRAMES)
    with pytest.raises(InputError, match=r"set05/V000.seq: .* last good frame is 4"):
        read_dataset(tmp_path)
    (tmp_path / "annotations/set00/V000.vbb").write_bytes(b"MATLAB")
    with pytest.raises(InputError, match=r"V000.vbb: not a readable"):
        read_dataset(tmp_path, videos=False)


def test_which_pedestrians_count(tmp_path):
    objects = [
        ("person", np.uint8([200, 100, 100, 200]), WHOLE),
        ("person", (50, 50, 20, 49.9), WHOLE),
        ("person", (50, 50, 30, 100), (50, 50, 30, 60)),
        ("person", (4, 50, 30, 100), WHOLE),
        ("person?", (50, 50, 30, 100), WHOLE),
        ("person-fa", (50, 50, 30, 100), WHOLE),
    ]
    write_vbb(tmp_path / "annotations/set06/V000.vbb", [[]] * 29 + [objects])
    dataset = read_dataset(tmp_path, videos=False)
    assert dataset.boxes[["difficult", "ignore"]].to_numpy().tolist() == [
        [0, 0],
        [1, 0],
        [1, 0],
        [0, 1],
        [0, 1],
    ]
    assert dataset.objects.iloc[0, 2:6].tolist() == [199, 99, 299, 299]


def test_result_files_count_from_1_and_each_video_has_one(tmp_path):
    images = ["set06_V000_I00029", "set07_V001_I00029"]
    found = pd.DataFrame(
        [[images[0], "person", 0.5, 9.0, 19.0, 29.0, 69.0]], columns=list(read_results(tmp_path, []))
    )
    write_results(found, images, tmp_path)
    assert (tmp_path / "set06/V000.txt").read_text() == "30,10.0,20.0,20.0,50.0,0.5\n"
    pd.testing.assert_frame_equal(read_results(tmp_path, images), found)
    (tmp_path / "set07/V001.txt").unlink()
    with pytest.raises(InputError, match=r"V001.txt"):
        read_results(tmp_path, images)


def test_penn_fudan(tmp_path):
    for name in "ab":
        photo(tmp_path / f"PNGImages/{name}.png")
        photo(tmp_path / f"PedMasks/{name}_mask.png")
        file = write(
            tmp_path / f"Annotation/{name}.txt",
            'Objects with ground truth : 1 { "PASpersonWalking" }\n'
            'Bounding box for object 1 "PASpersonWalking" (Xmin, Ymin) - (Xmax, Ymax) : (3, 5) - (30, 50)\n',
        )
    dataset = read_dataset(tmp_path)
    assert (dataset.format, len(dataset.notes)) == ("pennfudan", 1)
    assert boxes_of(dataset) == [(name, "person", 2, 4, 30, 50) for name in "ab"]
    edit(file, "truth : 1", "truth : 2")
    with pytest.raises(InputError, match=r"b.txt: has 2 objects but 1 boxes"):
        read_dataset(tmp_path)
