"""numba's disk cache, with kernels in a small package of their own."""

import importlib
import os
import stat
import sys
import tempfile

import numba
import pytest
from data.exports import write

HEADER = """
from typing import NamedTuple
import numpy as np
from mocodet.core.kernels import kernel
"""
FILES = {
    "constants": """
STEP = 1
OFFSET = 10
TABLE = np.zeros(2000, np.int64)
class Pair(NamedTuple):
    left: int; right: int
""",
    "inner": """
from toy.constants import STEP
@kernel()
def inner(x, more=0):
    return x + STEP + more + 0
""",
    "outer": """
from toy import constants
from toy.constants import TABLE
from toy.inner import inner
@kernel()
def outer(pair):
    def look_up(k):
        return TABLE[k]
    return inner(pair.left) + constants.OFFSET + look_up(1000)
""",
}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    for name, text in FILES.items():
        write(tmp_path / f"toy/{name}.py", HEADER + text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / "toy"


@pytest.fixture
def private(toy, tmp_path, monkeypatch):
    """Where the cache belongs if package and home are read-only. A file in the way stops root too."""
    write(toy / "__pycache__", "")
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", "")))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"mocodet-{os.getuid()}"


def run():
    """The result after a fresh import, and whether it came from the cache."""
    for name in [name for name in sys.modules if name.split(".")[0] == "toy"]:
        del sys.modules[name]
    outer = importlib.import_module("toy.outer").outer
    return outer(sys.modules["toy.constants"].Pair(100, 200)), bool(outer.stats.cache_hits)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("inner", "+ 0", "+ 5", (116, False)),
        ("inner", "more=0", "more=5", (116, False)),
        ("constants", "STEP = 1", "STEP = 2", (112, False)),
        ("constants", "OFFSET = 10", "OFFSET = 20", (121, False)),
        ("constants", "np.int64)", "np.int64); TABLE[1000] = 7", (118, False)),
        ("constants", "left: int; right: int", "right: int; left: int", (211, False)),
        ("constants", "STEP = 1", "UNUSED = 3\nSTEP = 1", (111, True)),
    ],
)
def test_an_edit_in_another_file_recompiles_if_it_matters(toy, file, old, new, expected):
    assert run() == (111, False)
    write(toy / f"{file}.py", HEADER + FILES[file].replace(old, new))
    assert run() == expected


def test_a_read_only_package_and_home_cache_in_a_private_folder(private):
    assert [run(), run()] == [(111, False), (111, True)]
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert list(private.rglob("*.nbc"))


@pytest.mark.parametrize("fault", ["open to others", "a link", "another's"])
def test_a_folder_that_is_not_private_is_not_used(private, monkeypatch, fault):
    folder = private.with_name("elsewhere") if fault == "a link" else private
    if fault == "another's":
        other = os.getuid() + 1
        monkeypatch.setattr(os, "getuid", lambda: other)
        folder = private.with_name(f"mocodet-{other}")
    folder.mkdir()
    folder.chmod(0o777 if fault == "open to others" else 0o700)
    if fault == "a link":
        private.symlink_to(folder)
    assert run() == (111, False)
    assert not list(folder.iterdir())
