"""One small data set, and writers that export it as labelling tools do."""

import json
import zlib
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 80, 60
LABELS = ["cat", "traffic light/röd 灯"]
IMAGES = {  # name: split and boxes
    "000001": ("train", [(LABELS[0], 0, 0, 30, 20), (LABELS[1], 40.5, 10.25, 80, 60)]),
    "b.v2": ("train", []),
    "c d": ("val", [(LABELS[1], 5, 6, 25, 36)]),
    "000004": ("test", [(LABELS[0], 10, 10, 50, 40), (LABELS[1], 50, 20, 70, 50)]),
}
BOXES = sorted((name, *box) for name, (_, boxes) in IMAGES.items() for box in boxes)
SPLITS = {name: split for name, (split, _) in IMAGES.items()}


def boxes_of(dataset):
    return sorted(dataset.boxes.iloc[:, :6].itertuples(index=False, name=None))


def splits_of(dataset):
    return dict(zip(dataset.images["image"], dataset.images["split"], strict=True))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    write(path, text.replace(old, new))


def photo(path, orientation=1, **options):
    """Save noise that depends on the file's name and on its folder's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32(f"{path.parent.name}/{path.name}".encode()))
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(rng.integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)).save(path, exif=exif, **options)
    return path


def voc_xml(boxes, size=(WIDTH, HEIGHT)):
    objects = "".join(
        f"<object><name>{escape(label)}</name><bndbox><xmax>{x2}</xmax><xmin>{x1 + 1}</xmin>"
        f"<ymax>{y2}</ymax><ymin>{y1 + 1}</ymin></bndbox></object>\n"
        for label, x1, y1, x2, y2 in boxes
    )
    return (
        f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>\n{objects}</annotation>"
    )


def write_voc(root, images="JPEGImages", labels="Annotations", lists=True):
    for name, (split, boxes) in IMAGES.items():
        photo(root / images.format(split) / f"{name}.jpg")
        write(root / labels.format(split) / f"{name}.xml", voc_xml(boxes))
    for listed in ("train", "val", "trainval", "test") if lists else ():
        names = [name for name, split in SPLITS.items() if split in listed]
        write(root / "ImageSets" / "Main" / f"{listed}.txt", "\n".join(names))
    return root


def write_coco(root, images="{}", labels="{}/_annotations.coco.json", prefix=""):
    """Ids restart in each file, and the first category is unused, as in Roboflow's exports."""
    files = {}
    categories = [{"id": n, "name": name} for n, name in enumerate(["things", *LABELS])]
    for name, (split, boxes) in IMAGES.items():
        photo(root / images.format(split) / f"{name}.jpg")
        file = files.setdefault(labels.format(split), {"images": [], "annotations": []})
        number = len(file["images"])
        file["images"].append({"id": number, "file_name": f"{prefix}{name}.jpg"})
        file["annotations"] += [
            {"image_id": number, "category_id": LABELS.index(label) + 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for label, x1, y1, x2, y2 in boxes
        ]
    for name, content in files.items():
        write(root / name, json.dumps(content | {"categories": categories}))
    return root


def write_yolo(root, images="{}/images", labels="{}/labels", names="classes.txt"):
    for name, (split, boxes) in IMAGES.items():
        photo(root / images.format(split) / f"{name}.jpg")
        rows = [
            f"{LABELS.index(label)} {(x1 + x2) / 2 / WIDTH:.6f} {(y1 + y2) / 2 / HEIGHT:.6f} "
            f"{(x2 - x1) / WIDTH:.6f} {(y2 - y1) / HEIGHT:.6f}\n"
            for label, x1, y1, x2, y2 in boxes
        ]
        write(root / labels.format(split) / f"{name}.txt", "".join(rows))
        if names:
            write(root / names.format(split), "\n".join(LABELS))
    return root


def photos(root, images="images"):
    """Save the images, and yield each one's file name, split and boxes."""
    for name, (split, boxes) in IMAGES.items():
        yield photo(root / images.format(split) / f"{name}.jpg").name, split, boxes


def write_labelme(root):
    for file, split, boxes in photos(root, "{}"):
        shapes = [
            {"label": label, "points": [[x2, y1], [x1, y2]], "shape_type": "rectangle", "group_id": None}
            for label, x1, y1, x2, y2 in boxes
        ]
        content = {"shapes": shapes, "imagePath": f"..\\{file}", "imageWidth": WIDTH, "imageHeight": HEIGHT}
        write((root / split / file).with_suffix(".json"), json.dumps(content))
    return root


def write_cvat(root):
    images = [
        f'<image name="{file}" subset="{split.title()}" width="{WIDTH}" height="{HEIGHT}">'
        + "".join('<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(*box) for box in boxes)
        + "</image>\n"
        for file, split, boxes in photos(root)
    ]
    write(root / "annotations.xml", f"<annotations><version>1.1</version>{''.join(images)}</annotations>")
    return root


def write_label_studio(root, short=False):
    tasks = {}
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    for file, split, boxes in photos(root):
        values = [
            {"x": 100 * x1 / WIDTH, "y": 100 * y1 / HEIGHT, "rectanglelabels": [label]}
            | {"width": 100 * (x2 - x1) / WIDTH, "height": 100 * (y2 - y1) / HEIGHT}
            for label, x1, y1, x2, y2 in boxes
        ]
        data = {"image": f"/data/upload/3/0d257ab8-{file.replace(' ', '_')}"}
        task = {"data": data, "annotations": [{"result": [size | {"value": value} for value in values]}]}
        if short:
            task = data | {"annotation_id": 1, "label": [size | value for value in values]}
        tasks.setdefault(split, []).append(task)
    for split, own in tasks.items():
        write(root / f"{split}.json", json.dumps(own))
    return root


def write_createml(root):
    for file, split, boxes in photos(root, "{}"):
        annotations = [
            {
                "label": label,
                "coordinates": {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "width": x2 - x1, "height": y2 - y1},
            }
            for label, x1, y1, x2, y2 in boxes
        ]
        write(
            (root / split / file).with_suffix(".json"),
            json.dumps([{"image": file, "annotations": annotations}]),
        )
    return root


def write_rows(root, row):
    """A text file for each image, in which `row` is filled with each box."""
    for file, split, boxes in photos(root, "{}/image_2"):
        write(
            (root / split / "label_2" / file).with_suffix(".txt"), "".join(row.format(*box) for box in boxes)
        )
    return root


def write_table(root, header, row, empty):
    """A table for each split. `row` is filled with a file and a box, and `empty` with a file."""
    tables = {}
    for file, split, boxes in photos(root):
        tables.setdefault(split, [header])
        tables[split] += [row.format(*box, file=file) for box in boxes] or [empty.format(file=file)]
    for split, lines in tables.items():
        write(root / f"{split}_labels.csv", "\n".join(lines))
    return root
