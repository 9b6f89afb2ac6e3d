"""One data set from several: the first stays as it is, and the others add to it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.protocols import WHOLE
from mocodet.data.dataset import Dataset, by_image
from mocodet.data.paths import SPLIT_WORDS
from mocodet.data.splits import SEEDED, photograph_groups
from mocodet.data.text import label_key


def combined(datasets: Sequence[Dataset]) -> Dataset:
    """See `read_datasets` for the rules."""
    _check_labels(datasets)
    root = Path(os.path.commonpath([dataset.root.resolve() for dataset in datasets]))
    first, *others = datasets
    whole = _moved(first, root)
    for other in others:
        whole = _extended(whole, _moved(_with_splits_for(other, first), root))
    images = whole.images
    groups = photograph_groups(
        list(images["image"]), list(map(Path, images["path"])), list(images["digest"]), list(images["group"])
    )
    format = "+".join(dict.fromkeys(dataset.format for dataset in datasets))
    return replace(whole, format=format, images=images.assign(group=groups), numbering={})


def _check_labels(datasets: Sequence[Dataset]) -> None:
    """Two spellings of one class would teach the detector that each is not the other."""
    labelled = [dataset for dataset in datasets if dataset.labels]
    numbered = [dataset for dataset in labelled if all(map(str.isdigit, dataset.labels))]
    unnamed = [
        own for own in numbered if own.format == "yolo" and not any(n.labels for n in own.numbering.values())
    ]
    if unnamed and len(numbered) < len(labelled):
        raise InputError(f"{unnamed[0].root}: its classes are only numbers; name them in a classes.txt")
    for position, dataset in enumerate(labelled):
        for earlier in labelled[:position]:
            spellings = {label_key(label): label for label in earlier.labels}
            for label in sorted({*dataset.labels} - {*earlier.labels}):
                if other := spellings.get(label_key(label)):
                    raise InputError(
                        f"{dataset.root}: has the label {label!r} where {earlier.root} has {other!r}; "
                        "spell it one way"
                    )


def _with_splits_for(dataset: Dataset, first: Dataset) -> Dataset:
    """A later folder holds out only what it sets apart itself, and does so in the first one's test split."""
    splits, notes = dataset.images["split"], [note for note in dataset.notes if not note.startswith(SEEDED)]
    if len(notes) < len(dataset.notes):
        named = SPLIT_WORDS.get(dataset.root.resolve().name.lower(), "train").replace("trainval", "train")
        splits = pd.Series(named, splits.index)
        notes.append(f"has no splits, so its {len(splits)} images go to {named}")
    if first.test_split == "val" and (splits == "test").any():
        splits = splits.replace("test", "val")
        notes.append(f"its test images go to val, on which {first.root} is scored")
    return replace(dataset, images=dataset.images.assign(split=splits), notes=tuple(notes))


def _moved(dataset: Dataset, root: Path) -> Dataset:
    """With paths from `root`, and notes that name their folder."""
    home, images = dataset.root.resolve().relative_to(root), dataset.images
    images = images.assign(
        path=[(home / path).as_posix() for path in images["path"]], group=f"{home}:" + images["group"]
    )
    return replace(
        dataset, root=root, images=images, notes=tuple(f"{dataset.root}: {own}" for own in dataset.notes)
    )


def _extended(whole: Dataset, added: Dataset) -> Dataset:
    """An image that both hold stays once, with its name and split. Its later boxes are a correction."""
    earlier = whole.images.set_index("image")
    twins: dict[str, list[str]] = {}
    for name, digest in earlier["digest"].items():
        twins.setdefault(digest, []).append(name)
    # Folders without a common label do not correct each other: each labels its own classes.
    complements = bool(added.labels) and not {*added.labels} & {*whole.labels}

    notes, taken = [*whole.notes, *added.notes], set(earlier.index)
    names: list[tuple[str, str]] = []  # of the added images whose boxes count: as they were, and as they are
    new: dict[str, str] = {}
    corrected = set()
    for image in added.images.itertuples():
        if image.digest not in twins:
            name = image.path if image.image in taken else image.image
            while name in taken:
                name = f"_{name}"
            taken.add(new.setdefault(image.image, name))
            names.append((image.image, name))
        for twin in twins.get(image.digest, []):
            if twin in corrected or not (complements or earlier.at[twin, "split"] == "train"):
                notes.append(f"{image.path}: skipped, as it repeats {earlier.at[twin, 'path']}")
                continue
            if image.upright != earlier.at[twin, "upright"]:
                raise InputError(f"{image.path}: repeats {earlier.at[twin, 'path']}, but is labelled turned")
            corrected.add(twin)
            names.append((image.image, twin))
            action = "add to" if complements else "replace"
            notes.append(f"{image.path}: repeats {earlier.at[twin, 'path']}, so its boxes {action} those")

    def extend(old: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
        renamed = more.merge(pd.DataFrame(names, columns=["image", "name"], dtype=str), on="image")
        kept = old if complements else old[~old["image"].isin(corrected)]
        return _stacked(kept, renamed.assign(image=renamed["name"]).drop(columns="name"))

    images = added.images[added.images["image"].isin(new)]
    return replace(
        whole,
        images=_stacked(whole.images, images.assign(image=images["image"].map(new))),
        boxes=extend(whole.boxes, added.boxes),
        written=extend(whole.unrepaired, added.unrepaired),
        notes=tuple(notes),
    )


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Only Caltech's boxes have a visibility."""
    tables = [table for table in (first, second) if len(table)] or [first]
    return by_image(pd.concat(tables, ignore_index=True).fillna({"visibility": WHOLE}))
