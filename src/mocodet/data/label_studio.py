"""Label Studio's JSON and JSON-MIN exports: a list of tasks, with shapes in percent of the image's size."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Corners, Entry, note_unused, splits_by_file
from mocodet.data.folder import Folder
from mocodet.data.images import SUFFIXES
from mocodet.data.shapes import bounds, coordinates, ellipse, turned
from mocodet.data.text import Record, number, read_json, read_marks, recorded_size, records, tidy


def count_annotated(folder: Folder) -> int:
    contents = (read_marks(folder.root / file) for file in folder.json_files("label-studio"))
    return sum(max(content.count(b'"result"'), content.count(b'"annotation_id"'), 1) for content in contents)


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    entries = []
    for file in folder.json_files("label-studio"):
        for where, task in records(read_json(folder.root / file), str(folder.root / file)):
            is_full = isinstance(task.get("data"), dict)
            regions = _regions(task, where, notes) if is_full else _short_regions(task)
            if regions is None:
                continue
            image = folder.listed_image(_image_name(task["data"] if is_full else task, where), file, where)
            boxes = [box for region in regions for box in _boxes(region, where, notes)]
            size = next(filter(None, map(_size, regions)), None)
            entries.append(Entry(image, file, splits_by_file(image, file), boxes, size, normalised=True))
    note_unused(folder.images, entries, "no task for it has been annotated", notes)
    return entries


def _image_name(data: Record, where: str) -> str:
    """The path of an upload, of a URL, or of a local file as in `/data/local-files/?d=cats/1.jpg`."""
    for value in (data.get("image"), *data.values()):
        if isinstance(value, str):
            url = urlsplit(value.replace("[", "%5B").replace("]", "%5D"))
            for name in (*parse_qs(url.query).get("d", []), unquote(url.path), value):
                if Path(name).suffix.lower() in SUFFIXES:
                    return name
    if isinstance(data.get("image"), str):
        return data["image"]
    raise InputError(f"{where}: the task names no image file")


def _regions(task: Record, where: str, notes: list[str]) -> list[Record] | None:
    """The shapes of a task's annotation; None if nobody has annotated it. Predictions are not read."""
    given = records(task.get("annotations") or task.get("completions") or [], f"{where}, annotations")
    done = [own for _, own in given if not (own.get("was_cancelled") or own.get("skipped"))]
    if not done:
        return None
    chosen = max(reversed(done), key=lambda own: (bool(own.get("ground_truth")), str(own.get("updated_at"))))
    if len(done) > 1:
        which = "ground truth" if chosen.get("ground_truth") else "latest"
        notes.append(f"{where}: of {len(done)} annotations, the {which} is read")
    regions: dict[str, Record] = {}
    for place, result in records(chosen.get("result") or [], f"{where}, result"):
        if isinstance(result.get("value"), dict):  # a shape and its labels may be two results with one id
            regions.setdefault(str(result.get("id", place)), {}).update(result | result["value"])
    return list(regions.values())


def _short_regions(task: Record) -> list[Record] | None:
    """JSON-MIN has a list of shapes under the name of each tool."""
    lists = (value for value in task.values() if isinstance(value, list))
    regions = [region for own in lists for region in own if isinstance(region, dict)]
    return regions if regions or task.get("annotation_id") else None


def _size(region: Record) -> tuple[float, float] | None:
    return recorded_size(region.get("original_width"), region.get("original_height"))


def _boxes(region: Record, where: str, notes: list[str]) -> Iterator[Box]:
    if "rle" in region:
        raise InputError(f"{where}: has a brush mask, which is not read; draw a rectangle or a polygon")
    lists = (value for key, value in region.items() if key.endswith("labels") and isinstance(value, list))
    labels = [tidy(label) for own in lists for label in own]
    if corners := _corners(region, where):
        if not labels:
            raise InputError(f"{where}: a shape has no label")
        yield from (Box(label, corners) for label in labels)
    elif "x" in region:
        notes.append(f"{where}: skipped a keypoint, which outlines no object")


def _corners(region: Record, where: str) -> Corners | None:
    """In fractions of the image's size. Shapes are turned in pixels, a rectangle about its first corner."""
    degrees, size = number(region.get("rotation") or 0, f"{where}, rotation"), _size(region)
    if degrees and not size:
        raise InputError(f"{where}: a turned shape needs original_width and original_height")
    width, height = size or (100, 100)

    def pixels(across: str, down: str) -> tuple[float, float]:
        x, y = (number(region.get(key), f"{where}, {key}") for key in (across, down))
        return x * width / 100, y * height / 100

    if "points" in region:
        x1, y1, x2, y2 = bounds(coordinates(region["points"], where))
        return x1 / 100, y1 / 100, x2 / 100, y2 / 100
    if "radiusX" in region:
        x1, y1, x2, y2 = ellipse(*pixels("x", "y"), *pixels("radiusX", "radiusY"), degrees)
    elif "height" in region or "rectanglelabels" in region:
        (x, y), (across, down) = pixels("x", "y"), pixels("width", "height")
        x1, y1, x2, y2 = turned((x, y, x + across, y + down), degrees, (x, y))
    else:
        return None
    return x1 / width, y1 / height, x2 / width, y2 / height
