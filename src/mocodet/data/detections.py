"""Detection files: our CSV, COCO results JSON, and text files for each class or each image."""

import re
import sys
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.core.files import StrPath, write_text
from mocodet.data.coco import corners_of
from mocodet.data.shapes import centred
from mocodet.data.sheets import FORMULA, Sheet
from mocodet.data.text import Record, identifier, number, read_json, read_lines, read_text, records, tidy
from mocodet.data.yolo_config import is_class_list
from mocodet.data.yolo_rows import MAX_FRACTION, class_key, fields_of

COLUMNS = ["image", "label", "score", *CORNERS]
COCO_KEYS = ["image_id", "file_name", "category_id", "category_name"]
_DEVKIT_STEM = re.compile(r"(?:.*?_)?det_[^_]+_(.+)")  # comp3_det_test_car

Row = tuple[str, str, str, Sequence[float]]  # place for messages, image, label, score and corners


def write_detections(frame: pd.DataFrame, path: StrPath) -> None:
    write_table(frame[COLUMNS].astype({"image": str, "label": str} | dict.fromkeys(CORNERS, float)), path)


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    write_text(path, csv_text(frame))


def csv_text(frame: pd.DataFrame) -> str:
    """With every number exact, and an apostrophe before text that looks like a formula."""
    text = frame.select_dtypes(exclude=["number", "bool"])
    table = frame.assign(
        **{name: text[name].str.replace(f"^({FORMULA})", r"'\1", regex=True) for name in text}
    )
    return table.to_csv(index=False, lineterminator="\n")


def read_detections(path: StrPath) -> pd.DataFrame:
    """Read a CSV file, COCO results, or devkit files into COLUMNS.

    Images and labels are text, as the file gives them; in COCO results they are ids. Files for each image
    need their data set: see `mocodet.data.align.aligned_detections`.

    Args:
        path: The file, or a folder of devkit files.

    Example:
        found = read_detections("results/demo/detections.csv")
    """
    table = read_written(Path(path), lambda name: False, ())
    check_pixels(table, Path(path))
    return table[COLUMNS]


def read_written(path: Path, is_image: Callable[[str], bool], labels: Collection[str]) -> pd.DataFrame:
    """COLUMNS as a file or folder gives them, and what its format adds.

    COCO results add COCO_KEYS, of which the names may be None. Files for each image add `fractions`, which
    says that corners are fractions of the image's size. Such files look like the devkit's, so the names of
    the images and the `labels` that are known tell them apart.
    """
    if path.is_dir():
        return _text_files(_files_in(path), is_image, labels)
    if is_coco_results(path):
        return _coco_results(path)
    lines = read_text(path).splitlines(keepends=True)
    if sheet := Sheet.with_header(path, lines, COLUMNS, {}):
        _refuse_videos(sheet)
        rows = sheet.rows(COLUMNS)
        return as_table(
            (where, image, label, sheet.numbers(rest, where)) for where, (image, label, *rest) in rows
        )
    if path.suffix.lower() == ".txt":
        return _text_files([path], is_image, labels)
    start = f"starts with {lines[0].strip()!r:.80}" if lines else "is empty"
    raise InputError(f"{path}: has no header with all of {','.join(COLUMNS)}; the file {start}")


def check_pixels(table: pd.DataFrame, path: Path) -> None:
    if "fractions" in table and table["fractions"].any():
        raise InputError(
            f"{path}: the boxes are fractions of the images' sizes, so the images are needed too"
        )
    if len(table) and 0 < table[CORNERS].to_numpy().max() <= 1:
        raise InputError(f"{path}: the boxes are fractions of the image's size; give them in pixels")


def is_coco_results(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def as_table(rows: Iterable[Row]) -> pd.DataFrame:
    images, labels, numbers = [], [], array("d")
    for where, image, label, values in rows:
        if not (image and label):
            raise InputError(f"{where}: has no {'label' if image else 'image'}")
        if values[3] < values[1] or values[4] < values[2]:
            raise InputError(f"{where}: the box has a negative width or height; give its corners")
        images.append(sys.intern(image))
        labels.append(sys.intern(label))
        numbers.extend(values)
    table = pd.DataFrame(np.array(numbers).reshape(-1, 5), columns=COLUMNS[2:])
    return table.assign(image=pd.Series(images, dtype=str), label=pd.Series(labels, dtype=str))[COLUMNS]


def _refuse_videos(sheet: Sheet) -> None:
    """All frames of a video have its name, so they would be taken for one image.

    Another tool's column `frame` does no harm as long as each frame has a name of its own.
    """
    if "frame" not in sheet.names:
        return
    is_ours = sheet.names == [*COLUMNS, "frame", "time"]
    frames: dict[str, str] = {}
    for where, (image, frame) in sheet.rows(["image", "frame"]):
        if frame and (is_ours or frames.setdefault(image, frame) != frame):
            raise InputError(
                f"{where}: {image!r} is a video, and its frames cannot be scored or rescored; save them as "
                "images with `mocodet detect --every N --as yolo --out DIR`, and detect in those"
            )


def _coco_results(path: Path) -> pd.DataFrame:
    """A list of results, or a whole COCO file, whose ids are then its own."""
    content = read_json(path)
    whole = content if isinstance(content, dict) else {}
    items = records(whole.get("annotations", content), str(path), "image_id", "category_id", "score", "bbox")
    table = as_table(
        (
            where,
            identifier(item["image_id"]),
            identifier(item["category_id"]),
            (number(item["score"], f"{where}, score"), *corners_of(item["bbox"], where)),
        )
        for where, item in items
    )
    for key in COCO_KEYS:
        table[key] = pd.Series([item.get(key) for _, item in items], dtype=object)
    for section, key, column, ids in (
        ("images", "file_name", "file_name", table["image"]),
        ("categories", "name", "category_name", table["label"]),
    ):
        if names := _names_by_id(whole, section, key, path):
            table[column] = pd.Series([names.get(own) for own in ids], dtype=object)
    return table


def _names_by_id(content: Record, section: str, key: str, path: Path) -> dict[str, str]:
    listed = records(content.get(section) or [], f"{path}, {section}", "id")
    return {identifier(record["id"]): str(record[key]) for _, record in listed if record.get(key)}


def _files_in(folder: Path) -> list[Path]:
    """Ultralytics keeps its text files in a run's `labels`."""
    for place in (folder, folder / "labels"):
        if files := [file for file in sorted(place.glob("[!.]*.[tT][xX][tT]")) if not is_class_list(file)]:
            return files
    raise InputError(
        f"{folder}: holds no devkit files, such as comp3_det_test_car.txt, nor any for each image"
    )


def _text_files(files: list[Path], is_image: Callable[[str], bool], labels: Collection[str]) -> pd.DataFrame:
    if _are_per_image(files, is_image, labels):
        return _per_image_table(files)
    by_label: dict[str, Path] = {}
    for path in files:
        if (first := by_label.setdefault(_devkit_label(path), path)) != path:
            raise InputError(
                f"{path.parent}: {first.name} and {path.name} hold the same class; name the files to score"
            )
    return as_table(row for path in files for row in _devkit_rows(path))


def _are_per_image(files: list[Path], is_image: Callable[[str], bool], labels: Collection[str]) -> bool:
    """Whether files are named after images and rows start with a label, or the other way round."""
    if all(_DEVKIT_STEM.fullmatch(file.stem) and not is_image(file.stem) for file in files):
        return False
    first, *rest = next((line.rsplit(maxsplit=5) for file in files for _, line in read_lines(file)), [""])
    if len(rest) >= 4 and all(re.fullmatch(r"0([.,]\d*)?|1([.,]0*)?|\S+e-\d+", own) for own in rest[-4:]):
        return True  # the devkit has no fractions
    if all(tidy(_devkit_label(file)) in labels for file in files):
        return False
    return any(is_image(file.stem) for file in files) or (tidy(first) in labels and not is_image(first))


def _per_image_table(files: list[Path]) -> pd.DataFrame:
    """Rows of YOLO's class, centre, size and score as fractions, or of label, score and corners in pixels."""
    rows = [
        (where, file.stem, *_per_image_fields(line, where))
        for file in files
        for where, line in read_lines(file)
    ]
    values = np.array([row[3] for row in rows]).reshape(-1, 5)
    fractions = bool((values <= MAX_FRACTION).all())
    if fractions:
        # Some tools put the score first here too. It shows, as YOLO clips its boxes to their images.
        score_first = _share_inside(values[:, :4]) < min(0.9, _share_inside(values[:, 1:]))
        scores, boxes = (values[:, 0], values[:, 1:]) if score_first else (values[:, 4], values[:, :4])
        values = np.column_stack([scores, *centred(*boxes.T)])
    table = as_table((*row[:3], own) for row, own in zip(rows, values.tolist(), strict=True))
    return table.assign(fractions=fractions)


def _share_inside(boxes: np.ndarray) -> float:
    inside = (np.abs(boxes[:, :2] - 0.5) + boxes[:, 2:] / 2 < 0.51).all(axis=1)
    return float(inside.mean()) if len(boxes) else 1


def _per_image_fields(line: str, where: str) -> tuple[str, list[float]]:
    label, values = fields_of(line, where, 5)
    if len(values) == 4:
        raise InputError(f"{where}: has no score; in Ultralytics, add save_conf=True to save_txt=True")
    is_tracked = len(values) == 6 and values[5].is_integer() and max(values[:5]) <= MAX_FRACTION
    if len(values) != 5 and not is_tracked:
        raise InputError(
            f"{where}: expected a class, x, y, width, height and score as fractions, or a label, score and "
            f"corners in pixels; found {len(values)} numbers"
        )
    return class_key(label, where), values[:5]


def _devkit_label(path: Path) -> str:
    named = _DEVKIT_STEM.fullmatch(path.stem)
    return unquote(named[1] if named else path.stem)


def _devkit_rows(path: Path) -> Iterator[Row]:
    label = _devkit_label(path)
    for where, line in read_lines(path):
        image, *fields = line.rsplit(maxsplit=5)
        if len(fields) != 5:
            raise InputError(f"{where}: expected the devkit's image, score, xmin, ymin, xmax and ymax")
        score, x1, y1, x2, y2 = (number(field, where) for field in fields)
        yield where, image, label, (score, x1 - 1, y1 - 1, x2, y2)
