"""What this process may use of its machine."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path("/")  # of `proc` and `sys`


class _Layout(NamedTuple):
    """The names that a version of Linux's control groups has for its memory figures."""

    mount: str
    limit: str
    usage: str
    cached_files: tuple[str, str]  # in `memory.stat`; counted as used, but given up on demand


_VERSION_1 = _Layout(
    "sys/fs/cgroup/memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_VERSION_2 = _Layout("sys/fs/cgroup", "memory.max", "memory.current", ("active_file", "inactive_file"))


def free_memory() -> int:
    """The bytes that this process and its children can still take.

    That is the least of what is left of the machine, of a container or other control group, and of a
    SLURM allocation.

    Example:
        workers = max(free_memory() // bytes_per_worker, 1)
    """
    return max(min([psutil.virtual_memory().available, *_left_in_groups(), *_left_in_allocation()]), 0)


def _left_in_groups() -> Iterator[int]:
    """A group's limit binds all groups below it. In a container, only the top one may be visible."""
    for layout, group in _memberships():
        for level in (group, *group.parents):
            with suppress(OSError):  # a level that is hidden, or does not account for memory
                yield from _left_in_group(ROOT / layout.mount / level, layout)


def _memberships() -> Iterator[tuple[_Layout, Path]]:
    listing = ROOT / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers in ("memory", ""):
            yield _VERSION_1 if controllers else _VERSION_2, Path(group.lstrip("/"))


def _left_in_group(folder: Path, layout: _Layout) -> Iterator[int]:
    limit = (folder / layout.limit).read_text().strip()
    if limit != "max":
        figures = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        cached = sum(int(figures.get(name, 0)) for name in layout.cached_files)
        yield int(limit) - int((folder / layout.usage).read_text()) + cached


def _left_in_allocation() -> Iterator[int]:
    """Some clusters enforce an allocation without a control group. A size of 0 means the whole node."""
    per_node, per_cpu, cpus = (
        int(os.environ.get(f"SLURM_{name}") or 0) for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if megabytes := per_node or per_cpu * cpus:
        yield megabytes * 2**20 - psutil.Process().memory_info().rss
