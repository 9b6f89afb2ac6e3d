"""KITTI's and DOTA's annotations: a text file for each image, with an object in pixels in each row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.data.entries import EVERY_LABEL, Box, Entry, note_unused, splits_by_folder
from mocodet.data.folder import Folder
from mocodet.data.shapes import bounds
from mocodet.data.text import marked_lines, number, read_lines, tidy

_NUMBER = r"[-+]?\d[\d.]*(?:[eE][-+]?\d+)?"
_NAME = r"[^\s\d:][^\s:]*(?: [^\s\d:+-]+)*"  # without the colon of a calibration file's rows
_HEADERS = ("imagesource:", "gsd:")  # DOTA's


@dataclass(frozen=True)
class RowFormat:
    """A reader of files whose rows match `row`."""

    description: str
    row: re.Pattern[str]
    box: Callable[[str, list[str], str], Box]  # of a row's label and other fields, and its place

    def count_annotated(self, folder: Folder) -> int:
        return len(self._files(folder))

    def read(self, folder: Folder, notes: list[str]) -> list[Entry]:
        entries = [
            Entry(image, file, splits_by_folder(image, file), self._boxes(folder.root / file))
            for file in self._files(folder)
            if (image := folder.image_beside(file))
        ]
        note_unused(folder.images, entries, "it has no label file", notes)
        return entries

    def _files(self, folder: Folder) -> list[Path]:
        """YOLO's files are named alike, so the first row in each kind of folder decides."""
        kinds: dict[str, list[Path]] = {}
        for home, files in folder.annotating_texts.items():
            kinds.setdefault(re.sub(r"\d+", "", "/".join(home)), []).extend(files)
        return [file for files in kinds.values() if self._start_alike(folder, files) for file in files]

    def _start_alike(self, folder: Folder, files: list[Path]) -> bool:
        for file in files:
            for line in marked_lines(folder.root / file):
                if line.strip() and not line.startswith(_HEADERS):
                    found = self.row.fullmatch(line.strip())
                    # A YOLO polygon after a class's name holds nothing but fractions.
                    return bool(found and re.search(r"(?<![\d.-])([2-9]|\d\d)", found["numbers"]))
        return False

    def _boxes(self, path: Path) -> list[Box]:
        boxes = []
        for where, line in read_lines(path):
            if found := self.row.fullmatch(line):
                fields = [*found["numbers"].split(), found["flag"] or "0"]
                boxes.append(self.box(tidy(found["label"]), fields, where))
            elif not line.startswith(_HEADERS):
                raise InputError(f"{where}: expected {self.description}")
        return boxes


def _kitti_box(label: str, fields: list[str], where: str) -> Box:
    x1, y1, x2, y2 = (number(field, where) for field in fields[3:7])
    is_region = label == "DontCare"
    return Box(EVERY_LABEL if is_region else label, (x1, y1, x2, y2), ignore=is_region)


def _dota_box(label: str, fields: list[str], where: str) -> Box:
    return Box(label, bounds([number(field, where) for field in fields[:8]]), difficult=fields[8] != "0")


KITTI = RowFormat(
    "KITTI's class and 14 numbers",
    re.compile(rf"(?P<label>{_NAME})(?P<numbers>(?:\s+{_NUMBER}){{14}})(?P<flag>\s+{_NUMBER})?"),
    _kitti_box,
)
DOTA = RowFormat(
    "DOTA's four corners, class and difficulty",
    re.compile(rf"(?P<numbers>(?:{_NUMBER}\s+){{8}})(?P<label>[^\s\d.+-].*?)(?:\s+(?P<flag>[012]))?"),
    _dota_box,
)
