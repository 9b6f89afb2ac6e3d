"""CSV tables as spreadsheets save them: any delimiter, title rows, decimal commas and guarded formulas."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.data.text import number

MAX_TITLE_LINES = 50
DELIMITERS = ",;\t|"
FORMULA = r"'*[=+\-@\t\r]"  # how text starts that a spreadsheet would compute


@dataclass
class Sheet:
    """The rows of `lines` from `start` on, whose cells are called `names`."""

    path: Path
    lines: list[str]
    start: int
    delimiter: str
    names: list[str]
    _marks: set[str] = field(default_factory=set)  # the decimal marks met so far

    @classmethod
    def with_header(
        cls, path: Path, lines: list[str], needed: Collection[str], synonyms: Mapping[str, Sequence[str]]
    ) -> Sheet | None:
        """The table below the first line that has the `needed` columns, or a synonym for each."""
        for position, line in enumerate(lines[:MAX_TITLE_LINES]):
            for delimiter in DELIMITERS:
                names = [_plain(cell) for cell in line.split(delimiter)]
                for name, others in synonyms.items():
                    if found := next((own for own in (name, *others) if own in names), None):
                        names = [name if own == found else own for own in names]
                if set(needed) <= set(names):
                    return cls(path, lines, position + 1, delimiter, names)
        return None

    def rows(self, wanted: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
        """Each row that holds anything, after its place for messages. A missing column's cells are empty."""
        if repeated := [name for name in wanted if self.names.count(name) > 1]:
            raise InputError(f"{self.path}, line {self.start}: has the column {repeated[0]} twice")
        columns = [self.names.index(name) if name in self.names else None for name in wanted]
        last = max(column or 0 for column in columns)
        width = max(n for n, name in enumerate(self.names) if name) + 1
        header = list(map(_plain, self.lines[self.start - 1].split(self.delimiter))) if self.start else []
        for where, cells in self._cells():
            if len(cells) <= last or (len(cells) > len(self.names) and any(cells[width:])):
                raise InputError(f"{where}: has {len(cells)} cells where the header has {width}")
            if (
                header[last:]
                and header[last]
                and all(_plain(cells[n]) == header[n] for n in range(last, -1, -1))
            ):
                continue  # files were joined
            yield where, ["" if column is None else _unguarded(cells[column]) for column in columns]

    def numbers(self, cells: Sequence[str], where: str) -> list[float]:
        """With a decimal point or comma, but the same throughout the table."""
        self._marks.update(mark for mark in ".," if mark in "".join(cells))
        if len(self._marks) > 1:
            raise InputError(
                f"{where}: the numbers hold both points and commas; use one, as the decimal mark"
            )
        return [number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"), where) for cell in cells]

    def _cells(self) -> Iterator[tuple[str, list[str]]]:
        reader = csv.reader(
            islice(self.lines, self.start, None), delimiter=self.delimiter, skipinitialspace=True
        )
        try:
            for row in reader:
                if any(cells := [cell.strip() for cell in row]):
                    yield f"{self.path}, line {self.start + reader.line_num}", cells
        except csv.Error as error:
            raise InputError(f"{self.path}, line {self.start + reader.line_num}: {error}") from None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and re.match(FORMULA, text[1:]) else text
