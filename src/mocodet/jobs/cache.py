"""`results/cache/`: a job's output lives in a folder named by the hash of everything that they depend on.

Runs that agree up to a job therefore share its files, and an edit leads to new folders for the jobs
that it affects. Each folder's `settings.json` holds what was hashed, and tells its jobs what to read.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from mocodet.core.files import StrPath, write_bytes

CACHE = "results/cache"
_DIGEST = re.compile(r"[0-9a-f]{16}")


def as_json(value: Any) -> str:
    return json.dumps(to_jsonable_python(value), indent=1, sort_keys=True) + "\n"


def digest(value: Any) -> str:
    return hashlib.sha256(as_json(value).encode()).hexdigest()[:16]


def slug(label: str) -> str:
    """A file name for any label, distinct also where file names ignore case."""
    plain = re.sub(r"[^a-z0-9_]", "_", label.lower())[:40]
    return label if plain == label else f"{plain}-{digest(label)[:8]}"


def update(path: StrPath, content: bytes) -> Path:
    """Write a file unless it holds `content` already, so that its time moves only with its content."""
    if not Path(path).exists() or Path(path).read_bytes() != content:
        write_bytes(path, content)
    return Path(path)


def table_path(name: str) -> Path:
    return Path(CACHE, "tables", f"{name}.json")


def save_table(columns: dict[str, list], name: str | None = None) -> Path:
    """By default the file is named by its content."""
    text = json.dumps(columns)
    return update(table_path(name or digest(text)), text.encode())


def copy_model(file: Path) -> Path:
    """A copy that is named by its content, so that a model that is moved or touched is not a new one."""
    content = file.read_bytes()
    return update(f"{CACHE}/models/{digest(content.hex())}{file.suffix}", content)


def prune(is_unwanted: Callable[[Path], bool], dry_run: bool = False) -> dict[Path, int]:
    """Delete some of the cache's folders, tables and jobs' files. Returns the bytes that each took."""
    sizes: dict[Path, int] = {}
    for path in _entries():
        if path.parent not in sizes and is_unwanted(path):
            sizes[path] = sum(file.lstat().st_size for file in [path, *path.rglob("*")] if file.is_file())
    for path in () if dry_run else sizes:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return sizes


def _entries() -> Iterator[Path]:
    for pattern in ("*/*", "*/*/*"):
        yield from sorted(Path(CACHE).glob(pattern))


def digest_of(path: Path) -> str | None:
    """The digest that a folder, a table or a shard's file is named after."""
    name = path.name.split(".")[0]
    return name if _DIGEST.fullmatch(name) else None


def is_scratch(path: Path) -> bool:
    """A file that a job is writing, or was when it was killed."""
    return path.name.startswith(".partial-")


def digests_in(text: str) -> set[str]:
    return set(_DIGEST.findall(text))
