"""Text and numbers from users' files, with errors that say where."""

import json
import math
import unicodedata
from pathlib import Path
from typing import Any

from mocodet.core.errors import InputError

MAX_BYTES = 2**30
_FLAGS = dict.fromkeys(["0", "0.0", "false", "unspecified"], False) | dict.fromkeys(
    ["1", "1.0", "true"], True
)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**30} GiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def read_lines(path: Path) -> list[tuple[str, str]]:
    """The lines that are neither blank nor comments, stripped, each after its place for messages."""
    lines = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    return [(f"{path}, line {n}", line) for n, line in lines if line and not line.startswith("#")]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: the JSON is nested too deeply") from None


def number(value: Any, where: str) -> float:
    try:
        if math.isfinite(parsed := float(value)):
            return parsed
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{where}: expected a number, found {value!r:.60}")


def flag(value: object, where: str) -> bool:
    """A yes or no; no where it is left out."""
    word = str(value or 0).lower()
    if word not in _FLAGS:
        raise InputError(f"{where}: expected 0 or 1, found {value!r:.60}")
    return _FLAGS[word]


def recorded_size(width: Any, height: Any) -> tuple[float, float] | None:
    """The size that an annotation records, unless it is missing or zero."""
    try:
        size = float(width), float(height)
    except (TypeError, ValueError, OverflowError):
        return None
    return size if all(size) else None


def identifier(value: object) -> str:
    """An id as text, equal for 7, 7.0 and "7"."""
    return tidy(int(value) if isinstance(value, float) and value.is_integer() else value)


def tidy(name: object) -> str:
    """A name as it reads: one spelling of each accent, and single spaces between words."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())
