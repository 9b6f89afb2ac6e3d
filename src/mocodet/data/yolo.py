"""YOLO annotations: which text file labels which image, and which images belong to the data set."""

from collections import Counter
from functools import lru_cache
from pathlib import Path

from mocodet.data.entries import Entry, Numbering, splits_by_folder
from mocodet.data.folder import Folder
from mocodet.data.paths import Namesakes, split_around
from mocodet.data.text import read_lines, tidy
from mocodet.data.yolo_config import ClassNames, configured_splits, find_configs, is_class_list, listed_splits
from mocodet.data.yolo_rows import box_of, fields_of, have_keypoints


def count_annotated(folder: Folder) -> int:
    return sum(map(len, folder.annotating_texts.values()))


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    configs = find_configs(folder)
    configured = configured_splits(folder, configs, notes)
    declared = configured or listed_splits(folder)
    wanted = _wanted_images(folder, configured, notes)
    pairs = _label_files(folder, wanted, bool(configured), notes)

    rows = {
        file: [(where, *fields_of(line, where)) for where, line in read_lines(folder.root / file)]
        for file in pairs
    }
    has_keypoints = "kpt_shape" in configs[0].values
    if not has_keypoints and have_keypoints([values for own in rows.values() for _, _, values in own]):
        has_keypoints = True
        notes.append("each row is a box and keypoints, of which the keypoints are dropped")

    names, entries = ClassNames(folder, configs[0]), []
    numberings: dict[tuple[str, ...], Numbering] = {}
    for file, image in pairs.items():
        if (home := file.parts[:-1]) not in numberings:
            numberings[home] = Numbering(labels=names.for_folder(file.parent))
        numbering = numberings[home]
        boxes = [box_of(*row, numbering.labels, has_keypoints) for row in rows[file]]
        splits = set(declared.get(image) or splits_by_folder(image, file))
        entries.append(Entry(image, file, splits, boxes, normalised=True, numbering=numbering))
    if not all(numbering.labels for numbering in numberings.values()):
        notes.append("no data.yaml or classes.txt names the classes, so the labels are as the rows give them")
    return entries + _backgrounds(wanted, entries, declared, notes) if entries else []


def _wanted_images(folder: Folder, configured: dict[Path, set[str | None]], notes: list[str]) -> list[Path]:
    """The images that data.yaml lists, and by their folders' names those of a split that it does not give."""
    given, wanted = set().union(*configured.values()), []
    for image in folder.images:
        if image in configured or (split_around(image) or "train") not in given:
            wanted.append(image)
    left_out = Counter(image.parent for image in set(folder.images).difference(wanted))
    for place, count in sorted(left_out.items()):
        notes.append(f"{place}: skipped {count} images, as the YAML file does not list them")
    return wanted


def _label_files(
    folder: Folder, wanted: list[Path], is_configured: bool, notes: list[str]
) -> dict[Path, Path]:
    """Each label file with its image: where Ultralytics looks for it, or else the nearest of its name."""
    files = [file for file in folder.with_suffix(".txt") if not is_class_list(file)]
    found = {file: folder.image_in(_image_folder(file.parts[:-1]), file) for file in files}
    pairs = {file: image for file, image in found.items() if image}
    homes = {file.parts[:-1] for file in pairs}
    strays = [file for file in files if file.parts[:-1] not in homes]
    pairs |= _images_further_down(folder, [file for file in files if file.parts[:-1] in homes], pairs)
    if is_configured and pairs:
        in_labels = {
            image for file, image in pairs.items() if "labels" in file.parts
        }  # these beat any beside
        pairs = {
            file: image for file, image in pairs.items() if "labels" in file.parts or image not in in_labels
        }
        homes = {file.parts[:-1] for file in pairs}
        pairs |= _labels_kept_elsewhere(folder, strays, wanted, pairs)
    else:
        pairs |= {file: image for file in strays if (image := folder.image_beside(file))}
        homes = {file.parts[:-1] for file in pairs}

    lists = set(folder.split_lists())
    for file in files:
        if file not in pairs and file not in lists and (file.parts[:-1] in homes or "labels" in file.parts):
            is_stray = file.parts[:-1] not in homes and folder.has_image(file.stem)
            cause = "it is not in its image's folder of labels" if is_stray else "no image has its name"
            notes.append(f"{file}: skipped, as {cause}")
    kept = set(wanted)
    return {file: image for file, image in pairs.items() if image in kept}


@lru_cache(maxsize=1024)
def _image_folder(labels: tuple[str, ...]) -> Path:
    """The folder with `images` in place of the last `labels`, or else the folder itself."""
    last = max((n for n, part in enumerate(labels) if part == "labels"), default=None)
    return Path(*labels) if last is None else Path(*labels[:last], "images", *labels[last + 1 :])


def _images_further_down(folder: Folder, files: list[Path], pairs: dict[Path, Path]) -> dict[Path, Path]:
    """For label files that share one folder, while some of their images are sorted into inner ones."""
    if not (files := [file for file in files if file not in pairs]):
        return {}
    free = Namesakes(set(folder.images).difference(pairs.values()))
    found = {}
    for file in files:
        home = _image_folder(file.parts[:-1])
        images = [image for image in free.near(tidy(file.stem), home.parts) if image.is_relative_to(home)]
        if len(images) == 1:
            found[file] = images[0]
    return found


def _labels_kept_elsewhere(
    folder: Folder, strays: list[Path], wanted: list[Path], pairs: dict[Path, Path]
) -> dict[Path, Path]:
    """Labels for folders that have none in the usual place.

    They must cover most of a folder: a few files for a folder of backgrounds are a detector's output.
    """
    served = {image.parts[:-1] for image in pairs.values()}
    bare = [image for image in wanted if image.parts[:-1] not in served]
    stems, sizes = {tidy(image.stem) for image in bare}, Counter(image.parent for image in bare)
    found = {
        file: image for file in strays if tidy(file.stem) in stems and (image := folder.image_beside(file))
    }
    covered = Counter(image.parent for image in found.values())
    return {
        file: image for file, image in found.items() if 2 * covered[image.parent] > sizes[image.parent] > 0
    }


def _backgrounds(
    images: list[Path], labelled: list[Entry], declared: dict[Path, set[str | None]], notes: list[str]
) -> list[Entry]:
    """The images without a label file that count as showing no object."""
    used = {entry.image for entry in labelled}
    if not (others := [image for image in images if image not in used]):
        return []
    twins = {(image.parts[:-1], image.stem): image for image in used}
    neighbours = {entry.image.parts[:-1]: entry.numbering for entry in labelled}
    entries = []
    for image in others:
        home = image.parts[:-1]
        if twin := twins.get((home, image.stem)):
            notes.append(f"{image}: skipped, as its label file belongs to {twin.name}")
        elif image in declared or home in neighbours or _is_named_background(image):
            notes.append(f"{image}: has no label file, so it counts as showing no object")
            splits = set(declared.get(image) or {split_around(image)})
            entries.append(Entry(image, image, splits, numbering=neighbours.get(home, labelled[0].numbering)))
        else:
            notes.append(f"{image}: skipped, as no image in its folder has a label file")
    return entries


def _is_named_background(image: Path) -> bool:
    return image.parent.name.lower().startswith(("background", "negative"))
