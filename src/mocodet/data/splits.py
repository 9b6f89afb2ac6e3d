"""Grouping the versions of one photograph, and giving each image one split."""

import hashlib
from bisect import bisect
from collections.abc import Sequence
from pathlib import Path

from mocodet.data.entries import Entry

SEEDED = "no test images are given, so a seeded split holds out"  # how the note on it starts
FEWEST = 3  # groups in each part of a seeded split, if there are that many
_ROBOFLOW = ".rf."  # what follows it in a name differs between the versions of a photograph
_PRECEDENCE = ("test", "val", "train")


def given_splits(entries: Sequence[Entry], notes: list[str]) -> list[str] | None:
    """Each entry's split, or None if the data set sets no images apart from training."""
    # trainval needs no rule: an image that neither train nor val claims falls to train.
    claims = [[split for split in _PRECEDENCE if split in entry.splits] or ["train"] for entry in entries]
    if all(splits == claims[0] and "train" in splits for splits in claims):
        return None
    for entry, splits in zip(entries, claims, strict=True):
        if len(splits) > 1:
            notes.append(f"{entry.image}: listed in {' and '.join(splits)}; kept in {splits[0]} only")
        elif entry.splits <= {None}:
            notes.append(f"{entry.image}: belongs to no split; put in train")
    return [splits[0] for splits in claims]


def seeded_splits(groups: Sequence[str], fifth: int = 0) -> list[str]:
    """Hold out about a fifth of the groups as the test split. A lone group is trained on."""
    if len(set(groups)) == 1:
        return ["train"] * len(groups)
    return ["test" if part == fifth else "train" for part in seeded_parts(groups, 5)]


def seeded_parts(groups: Sequence[str], parts: int, salt: str = "") -> list[int]:
    """Share the groups out by the lot of each, so that adding or removing one moves no other.

    Only a part that would have fewer than FEWEST takes groups from its neighbours.
    """
    lots = {group: lot(salt + group.partition(_ROBOFLOW)[0]) for group in groups}
    order = sorted(lots, key=lambda group: (lots[group], group))
    drawn, fewest = sorted(lots.values()), min(FEWEST, max(len(order) // parts, 1))
    part_of: dict[str, int] = {}
    start = 0
    for part in range(parts):
        latest = len(order) - fewest * (parts - 1 - part)
        stop = max(min(bisect(drawn, (part + 1) / parts), latest), start + fewest)
        part_of |= dict.fromkeys(order[start:stop], part)
        start = stop
    return [part_of[group] for group in groups]


def lot(name: str) -> float:
    """A number from 0 to 1 that looks random, and depends on nothing but the name."""
    return int.from_bytes(hashlib.sha256(ascii(name).encode()).digest()) / 2**256


def photograph_groups(
    names: Sequence[str], paths: Sequence[Path], digests: Sequence[str], groups: Sequence[str] = ()
) -> list[str]:
    """Name each image's group after its first member.

    Images are linked by equal bytes, by an equal name before Roboflow's `.rf.`, or by their earlier `groups`.
    """
    leader = {name: name for name in names}

    def find(name: str) -> str:
        while leader[name] != name:
            leader[name] = leader[leader[name]]
            name = leader[name]
        return name

    first_with: dict[str, str] = {}
    for name, path, digest, group in zip(names, paths, digests, groups or digests, strict=True):
        original, mark, _ = path.name.partition(_ROBOFLOW)
        for trait in {digest, group, original + mark if mark else digest}:
            first, second = sorted([find(name), find(first_with.setdefault(trait, name))])
            leader[second] = first
    return [find(name) for name in names]
