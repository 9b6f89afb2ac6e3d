"""Dataclasses in HDF5, guided by their annotations, so that a file never names code to run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields, is_dataclass
from io import BytesIO
from pathlib import Path
from types import UnionType
from typing import Any, BinaryIO, get_args, get_origin, get_type_hints
from zlib import crc32

import h5py
import numpy as np
from pydantic import BaseModel

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath, atomic

SEAL_BYTES = 512  # HDF5's smallest user block, which it leaves alone


@contextmanager
def create(path: StrPath, sealed: bool = False) -> Iterator[h5py.File]:
    """A new file, which appears when it is complete. A `sealed` one starts with the checksum of its rest."""
    with atomic(path) as scratch:
        with h5py.File(scratch, "w", locking=False, userblock_size=SEAL_BYTES if sealed else None) as file:
            yield file
        if sealed:
            with scratch.open("r+b") as written:
                seal = _seal(written.read())
                written.seek(0)
                written.write(seal)


def open_file(path: StrPath) -> h5py.File:
    """A file of the cache."""
    return h5py.File(path, "r", locking=False)  # files never change, and cluster file systems may not lock


def open_foreign(content: BinaryIO) -> h5py.File:
    """A file from anywhere, which must hold all its own content.

    It is read through Python, as HDF5 would refuse a file that this process has open with other options.
    """
    file = h5py.File(content, "r")

    def stray(name: bytes, link: Any) -> bytes | None:
        return None if link.type == h5py.h5l.TYPE_HARD else name

    if name := file.id.links.visit(stray, info=True):
        raise ValueError(f"{name.decode()} is a link")
    return file


@contextmanager
def opened(path: StrPath, kind: str, newest: int, sealed_since: int) -> Iterator[tuple[h5py.File, int]]:
    """One of mocodet's formats, such as `detector`, and its version. Any fault becomes an InputError."""
    with diagnosing(path, kind), open_foreign(BytesIO(content := Path(path).read_bytes())) as file:
        if (found := json.loads(file.attrs.get("format", "null"))) != f"mocodet {kind}":
            raise InputError(f"{path}: not a mocodet {kind}" + (f", but a {found}" if found else ""))
        version = check_version(file, newest, path)
        if (version >= sealed_since or file.userblock_size) and not content.startswith(_seal(content)):
            raise ValueError("its content does not have its checksum")
        yield file, version


def _seal(content: bytes) -> bytes:
    return f"mocodet crc32 {crc32(memoryview(content)[SEAL_BYTES:]):08x}\n".encode()


@contextmanager
def diagnosing(path: StrPath, kind: str) -> Iterator[None]:
    """Whatever goes wrong in reading a file becomes an InputError."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: no such {kind} file") from None
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: a damaged {kind} file ({error})") from error


def check_version(group: h5py.Group, newest: int, path: StrPath) -> int:
    version = json.loads(group.attrs.get("version", "1"))
    if version not in range(1, newest + 1):
        raise InputError(f"{path}: format version {version} needs a newer mocodet")
    return int(version)


def dataset(member: h5py.Dataset) -> h5py.Dataset:
    """Itself, unless its values lie in other files."""
    if member.external or member.is_virtual:
        raise ValueError(f"{member.name} is stored elsewhere")
    return member


def write(group: h5py.Group, name: str, value: Any) -> None:
    """Arrays become datasets; dataclasses, tuples and dictionaries groups; the rest JSON attributes."""
    if isinstance(value, np.ndarray):
        group[name] = value
    elif isinstance(value, BaseModel):
        group.attrs[name] = value.model_dump_json()
    elif isinstance(value, tuple | dict) or is_dataclass(value):
        members = group.create_group(name)
        if isinstance(value, dict):  # keys are users' text, which HDF5 names cannot always hold
            write(members, "keys", list(value))
            value = tuple(value.values())
        items = (
            enumerate(value)
            if isinstance(value, tuple)
            else ((f.name, getattr(value, f.name)) for f in fields(value))
        )
        for key, item in items:
            write(members, str(key), item)
    else:
        group.attrs[name] = json.dumps(value)


def read(group: h5py.Group, name: str, kind: Any) -> Any:
    """What `write` stored from a value of type `kind`. A field that was added since takes its default."""
    if get_origin(kind) is UnionType:  # optional
        kind = get_args(kind)[0]
    if name in group.attrs:
        value = json.loads(group.attrs[name])
        return kind.model_validate(value) if isinstance(value, dict) else value
    member = group[name]
    if isinstance(member, h5py.Dataset):
        value = dataset(member)[()]
    elif get_origin(kind) is tuple:
        value = tuple(read(member, str(k), get_args(kind)[0]) for k in range(len(member) + len(member.attrs)))
    elif get_origin(kind) is dict:
        keys: list[str] = read(member, "keys", list)
        value = {key: read(member, str(k), get_args(kind)[1]) for k, key in enumerate(keys)}
    else:
        hints = get_type_hints(kind)
        stored = [f.name for f in fields(kind) if f.default is MISSING or f.name in (*member, *member.attrs)]
        value = kind(**{field: read(member, field, hints[field]) for field in stored})
    return value


def checksum(value: Any, running: int = 0) -> int:
    """What files had before they were sealed: the CRC-32 of a value's arrays, as `write` meets them."""
    if isinstance(value, np.ndarray):
        return crc32(value.tobytes(), running)
    members = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else ()
    for member in [getattr(value, field.name) for field in fields(value)] if is_dataclass(value) else members:
        running = checksum(member, running)
    return running


def write_all(group: h5py.Group, /, **values: Any) -> None:
    for name, value in values.items():
        write(group, name, value)


def save(path: StrPath, **values: Any) -> None:
    with create(path) as file:
        write_all(file, **values)


def load(path: StrPath, name: str, kind: Any = None) -> Any:
    with open_file(path) as file:
        return read(file, name, kind)


def append(
    group: h5py.Group, name: str, rows: np.ndarray, chunk_bytes: int = 2**18, gzip: bool = False
) -> None:
    """Add rows to a chunked dataset, which the first call creates. A chunk holds whole rows, at least one."""
    if name not in group:
        shape = rows.shape[1:]
        row = tuple(max(size, 1) for size in shape)
        chunks = (max(chunk_bytes // (rows.itemsize * int(np.prod(row))), 1), *row)
        group.create_dataset(
            name,
            (0, *shape),
            rows.dtype,
            maxshape=(None, *row),
            chunks=chunks,
            compression=1 if gzip else None,
        )
    dataset = group[name]
    dataset.resize(len(dataset) + len(rows), axis=0)
    if rows.size:
        dataset[-len(rows) :] = rows


class Stacked:
    """Datasets read as one, end to end, in slices of rows."""

    def __init__(self, datasets: list[h5py.Dataset]) -> None:
        self._datasets = datasets
        self._starts = np.cumsum([0] + [len(dataset) for dataset in datasets])
        self.shape = (int(self._starts[-1]), *datasets[0].shape[1:])

    def __getitem__(self, rows: slice) -> np.ndarray:
        spans = zip(self._datasets, rows.start - self._starts, rows.stop - self._starts, strict=False)
        pieces = [
            dataset[max(start, 0) : stop]
            for dataset, start, stop in spans
            if stop > 0 and start < len(dataset)
        ]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces or [self._datasets[0][:0]])
