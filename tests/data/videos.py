"""Writers of Caltech's formats, and a small drawn data set in them."""

import struct
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw
from scipy.io import savemat

KINDS = {"JPEG": 201, "PNG": 2, "raw": 200}


def write_seq(path, frames, kind="JPEG", stamp=16, promised=None):
    height, width, _ = frames[0].shape
    header, records = bytearray(1024), []
    struct.pack_into("<I24siI", header, 0, 0xFEED, "Norpix seq".encode("utf-16-le"), 3, 1024)
    raw = frames[0].size
    struct.pack_into(
        "<9Id", header, 548, width, height, 24, 8, raw, KINDS[kind], promised or len(frames), 0, raw + 8, 30
    )
    for frame in frames:
        if kind == "raw":
            records.append(frame[..., ::-1].tobytes() + bytes(8))
        else:
            Image.fromarray(frame).save(content := BytesIO(), kind)
            time = struct.pack("<IH", 1_200_000_000, 5).ljust(stamp, b"\0")
            records.append(struct.pack("<I", content.tell() + 4) + content.getvalue() + time)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + b"".join(records))
    return path


def write_vbb(path, frames):
    """Each frame is a list of (label, whole box, visible box), as left, top, width and height from 1."""
    labels, lists = [], np.empty((1, len(frames)), object)
    for number, objects in enumerate(frames):
        rows = np.zeros((1, len(objects)), [(name, object) for name in ("id", "pos", "occl", "lock", "posv")])
        for k, (label, whole, visible) in enumerate(objects):
            labels.append(label)
            rows[0, k] = len(labels), np.array(whole), int(any(visible)), 0, np.array(visible)
        lists[0, number] = rows if objects else np.empty((0, 0))
    path.parent.mkdir(parents=True, exist_ok=True)
    stored = {"nFrame": len(frames), "objLists": lists, "objLbl": np.array([labels], object)}
    savemat(path, {"vers": 1.4, "A": stored}, appendmat=False)
    return path


def write_streets(folder, images=6):
    """Videos whose every 30th frame has a figure of 50 to 70 pixels, and a crowd that is to be ignored."""
    rng, blank = np.random.default_rng(0), np.zeros((120, 200, 3), np.uint8)
    for video in ["set00/V000", "set00/V001", "set05/V000", "set06/V000", "set10/V003"]:
        frames, objects = [], []
        for _ in range(images):
            picture = Image.fromarray(rng.integers(110, 150, blank.shape, np.uint8))
            pen, (x, y, height) = ImageDraw.Draw(picture), rng.integers((10, 10, 50), (80, 40, 70)).tolist()
            for left in (x, 140, 165):
                middle, hip, width = left + 0.2 * height, y + 0.55 * height, 0.41 * height
                pen.ellipse((middle - 5, y, middle + 5, y + 11), "black")
                pen.line((middle, y + 10, middle, hip), "black", height // 4)
                pen.line((left + 2, y + height, middle, hip, left + width - 2, y + height), "black", 5)
            boxes = {"person": (x + 1, y + 1, width, height), "people": (132, y - 3, 66, height + 8)}
            frames += [blank] * 29 + [np.asarray(picture)]
            objects += [[]] * 29 + [[(label, box, (0, 0, 0, 0)) for label, box in boxes.items()]]
        write_seq(folder / f"videos/{video}.seq", frames)
        write_vbb(folder / f"annotations/{video}.vbb", objects)
    return folder
