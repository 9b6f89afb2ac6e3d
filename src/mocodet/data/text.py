"""Text and numbers from users' files, with errors that say where."""

import json
import math
import os
import re
import unicodedata
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from mocodet.core.errors import InputError

MAX_BYTES = 2**30
_FLAGS = dict.fromkeys(["0", "0.0", "false", "unspecified"], False) | dict.fromkeys(
    ["1", "1.0", "true"], True
)
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_JSON_MARKS = {  # each kind's first character, and a key that gives it away
    "labelme": (b"{", rb'"shapes"\s*:\s*\['),
    "coco": (b"{", rb'"(images|annotations)"\s*:\s*\['),
    "label-studio": (b"[", rb'"(result|(rectangle|polygon|ellipse|brush)labels)"\s*:\s*\['),
    "createml": (b"[", rb'"coordinates"\s*:\s*\{|"image\w*"\s*:[^{}]*"annotations"\s*:\s*\['),
}

Record = dict[str, Any]


def read_bytes(path: Path, count: int | None = None) -> bytes:
    """A file, or its first `count` bytes."""
    try:
        with path.open("rb", buffering=0) as file:
            if not count and os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**30} GiB")
            return file.read(count or -1)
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


def read_marks(path: Path, count: int | None = None) -> bytes:
    """A file's bytes, to recognise its format by ASCII words even if reading it will fail."""
    return read_bytes(path, count).replace(b"\0", b"").lstrip(BOM_UTF8 + b"\xff\xfe").strip()


def marked_lines(path: Path, count: int | None = None) -> list[str]:
    """The lines of `read_marks`, with a character for each byte."""
    return [line.decode("latin-1") for line in read_marks(path, count).splitlines()]


def json_kind(path: Path) -> str | None:
    """The tool that wrote a file, judged without parsing so that a damaged one is not passed over."""
    content = read_marks(path)
    kinds = (
        kind for kind, (first, key) in _JSON_MARKS.items() if content[:1] == first and re.search(key, content)
    )
    return next(kinds, None)


def records(items: Any, where: str, *keys: str) -> list[tuple[str, Record]]:
    """The objects of a JSON list, each after its place for messages. All must have `keys`."""
    if not isinstance(items, list):
        raise InputError(f"{where}: expected a list, found {items!r:.60}")
    placed = [(f"{where}[{n}]", item) for n, item in enumerate(items)]
    for place, item in placed:
        for key in keys:
            if not isinstance(item, dict) or item.get(key) in (None, ""):
                raise InputError(f"{place}: has no {key}")
        if not isinstance(item, dict):
            raise InputError(f"{place}: expected an object, found {item!r:.60}")
    return placed


def read_xml(path: Path) -> ElementTree.Element:
    """The root of an XML file in the encoding that it declares, of which the parser alone knows few."""
    content = read_bytes(path)
    declared = _DECLARED_ENCODING.match(content)
    encoding = declared[1].decode() if declared else "UTF-8"
    try:
        is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return ElementTree.fromstring(content if is_utf16 else content.decode(encoding))
    except UnicodeError, LookupError:
        raise InputError(
            f"{path}: not text in the encoding {encoding}; save it as UTF-8, or name its encoding "
            'in a first line such as <?xml version="1.0" encoding="GBK"?>'
        ) from None
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: not valid XML: {error}") from None


def number(value: Any, where: str) -> float:
    try:
        if math.isfinite(parsed := float(value)):
            return parsed
    except TypeError, ValueError, OverflowError:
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
    except TypeError, ValueError, OverflowError:
        return None
    return size if all(size) else None


def identifier(value: object) -> str:
    """An id as text, equal for 7, 7.0 and "7"."""
    return tidy(int(value) if isinstance(value, float) and value.is_integer() else value)


def label_key(label: str) -> str:
    """What the ways of typing one label share. Short labels keep their case, as `a` and `A` may be two."""
    key = unicodedata.normalize("NFKC", label).rstrip(".")
    return key.casefold() if len(key) > 2 else label


def tidy(name: object) -> str:
    """A name as it reads: one spelling of each accent, and single spaces between words."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())
