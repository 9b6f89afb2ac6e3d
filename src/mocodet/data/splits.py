"""Grouping the versions of one photograph, and giving each image one split."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mocodet.data.entries import Entry

SEEDED = "no test images are given, so a seeded split holds out"  # how the note on it starts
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
    """Hold out a fifth of the images as the test split: whole groups, in the order of their hashes."""
    sizes = Counter(groups)
    shuffled = sorted(sizes, key=lambda group: hashlib.sha256(ascii(group).encode()).digest())
    held_out, count = set(), 0
    for group in shuffled if fifth else shuffled[:-1]:  # the first fifth always leaves some to train on
        if 5 * count // len(groups) == fifth:
            held_out.add(group)
        count += sizes[group]
    return ["test" if group in held_out else "train" for group in groups]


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
        original, mark, _ = path.name.partition(".rf.")
        for trait in {digest, group, original + mark if mark else digest}:
            first, second = sorted([find(name), find(first_with.setdefault(trait, name))])
            leader[second] = first
    return [find(name) for name in names]
