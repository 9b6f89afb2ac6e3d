"""`results/cache/`: a stage's files live in a folder named by the hash of everything that they depend on.

Runs that agree up to a stage therefore share its files, and an edit leads to new folders for the stages
that it affects. Each folder's `settings.json` holds what was hashed, and tells its jobs what to read.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator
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


def update(path: StrPath, content: bytes) -> str:
    """Write a file unless it holds `content` already, so that its time moves only with its content."""
    if not Path(path).exists() or Path(path).read_bytes() != content:
        write_bytes(path, content)
    return str(path)


def table_path(name: str) -> str:
    return f"{CACHE}/tables/{name}.json"


def add_stage(stage: str, spec: dict[str, Any]) -> str:
    folder = f"{CACHE}/{stage}/{digest(spec)}"
    update(f"{folder}/settings.json", as_json(spec).encode())
    return folder


def read_spec(folder: StrPath) -> dict[str, Any]:
    return json.loads((Path(folder) / "settings.json").read_bytes())


def prune(used: Iterable[str]) -> Iterator[Path]:
    """Delete the folders, tables and shards whose digests are not in `used`, and what killed jobs left."""
    kept = set(used)
    for pattern in ("*/*", "*/*/*"):
        for path in sorted(Path(CACHE).glob(pattern)):
            name = path.name.split(".")[0]
            if path.name.startswith(".partial-") or (_DIGEST.fullmatch(name) and name not in kept):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
                yield path


def digests_in(text: str) -> set[str]:
    return set(_DIGEST.findall(text))
