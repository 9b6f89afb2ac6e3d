"""Caltech Pedestrian: `.vbb` annotations of `.seq` videos, of which every 30th frame is an image.

Groups, doubtful pedestrians and those at the frame's edge are regions to ignore. Pedestrians that are too
small or too hidden for the benchmark's "reasonable" subset are difficult.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.protocols import REASONABLE, WHOLE
from mocodet.data import seq
from mocodet.data.assemble import BOX_COLUMNS, IMAGE_COLUMNS
from mocodet.data.dataset import Dataset
from mocodet.data.folder import Folder
from mocodet.data.images import inspect_image
from mocodet.data.text import read_bytes

LABEL, REGIONS = "person", {"people", "person?", "ignore"}
STEP = 30
FIRST_TEST_SET = 6
SIZE, EDGE = (640, 480), 5


def annotation_files(folder: Folder) -> list[Path]:
    return folder.with_suffix(".vbb")


def read(folder: Folder, videos: bool) -> Dataset:
    """Without `videos`, which scoring does not need, the images cannot be loaded."""
    found = {(file.parent.name, file.stem): file for file in folder.with_suffix(".seq")}
    images, boxes = [], []
    for file in annotation_files(folder):
        if not (number := re.fullmatch(r"set(\d+)", file.parent.name)):
            raise InputError(f"{folder.root / file}: must lie in a folder such as annotations/set06")
        video = found.get((file.parent.name, file.stem), Path("videos", file.parent.name, f"{file.stem}.seq"))
        split, group = "train" if int(number[1]) < FIRST_TEST_SET else "test", f"{number[0]}_{file.stem}"
        for frame, objects in _frames(folder.root / file):
            path = seq.frame_path(video, frame)
            info = inspect_image(folder.root / path) if videos else None
            size, digest = (info.size, info.digest) if info else (SIZE, path.stem)
            images.append((path.stem, path.as_posix(), *size, True, split, group, digest))
            boxes += [(path.stem, *row) for row in objects]
    if not boxes:
        raise InputError(f"{folder.root}: found no pedestrians in .vbb files")
    return Dataset(
        folder.root,
        "caltech",
        pd.DataFrame(sorted(images), columns=IMAGE_COLUMNS),
        pd.DataFrame(sorted(boxes, key=lambda row: row[0]), columns=[*BOX_COLUMNS, "visibility"]),
    )


def _frames(path: Path) -> list[tuple[int, list[tuple]]]:
    from scipy.io import loadmat

    content = BytesIO(read_bytes(path))
    try:
        stored = loadmat(content)["A"][0, 0]
        labels = ["".join(label) for label in stored["objLbl"].ravel()]
        frames = range(STEP - 1, int(stored["nFrame"].item()), STEP)
        return [(frame, list(_boxes(stored["objLists"][0, frame].flat, labels))) for frame in frames]
    except Exception as error:  # SciPy raises a dozen kinds on damaged files
        raise InputError(f"{path}: not a readable .vbb file ({error!r})") from error


def _boxes(objects: Iterator, labels: list[str]) -> Iterator[tuple]:
    for item in objects:
        label = labels[int(item["id"].item()) - 1]
        if label == LABEL or label in REGIONS:
            (x, y, width, height), visible = (item[name].ravel().astype(float) for name in ("pos", "posv"))
            visibility = visible[2:].prod() / (width * height) if visible.any() else WHOLE
            inside = min(x, y, SIZE[0] - (x + width), SIZE[1] - (y + height)) >= EDGE
            hard = height < REASONABLE.heights[0] or visibility < REASONABLE.visibility[0]
            corners = x - 1, y - 1, x - 1 + width, y - 1 + height
            yield LABEL, *corners, bool(hard), label != LABEL or not inside, visibility
