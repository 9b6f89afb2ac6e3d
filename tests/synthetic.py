"""Random models and candidates, and a drawn data set with release 5 files that detect its shapes."""

import numpy as np
from data.exports import voc_xml, write
from PIL import Image, ImageDraw
from scipy.io import savemat

from mocodet.baselines.dpm.model import Component, Model
from mocodet.core.rows import Candidates
from mocodet.evolve.examples import Examples
from mocodet.features.fhog import fhog
from mocodet.features.resize import planar

SHAPES = {"disc": "ellipse", "Box é": "rectangle"}
SIZE = (128, 96)


def random_model(rng, sizes, parts=2, mirrored=True, depth=32):
    components = []
    for view, size in enumerate(sizes):
        component = Component(
            root=rng.normal(0, 0.05, (*size, depth)).astype(np.float32),
            parts=rng.normal(0, 0.05, (parts, 6, 6, depth)).astype(np.float32),
            anchors=rng.integers(0, 2 * np.array(size) - 5, (parts, 2)),
            deformation=rng.uniform((0.001, -0.05), (0.05, 0.05), (parts, 2, 2)),
            bias=rng.normal(size=2),
            box_weights=rng.normal(0, 0.02, (2 * parts + 3, 4)),
            view=view,
            mirrored=False,
        )
        components += [component, component.mirror_image()] if mirrored else [component]
    return Model("random", tuple(components), threshold=0.0, interval=3)


def candidates_at(cells, **columns):
    n = len(cells)
    defaults = {
        "image": np.zeros(n, np.int32),
        "score": np.zeros(n, np.float32),
        "box": np.tile(np.float32([0, 0, 8, 8]), (n, 1)),
        "component": np.zeros(n, np.int8),
        "mirrored": np.zeros(n, bool),
        "extent": np.full((n, 2), 6, np.int16),
        "features": np.zeros((n, 1), np.float32),
    }
    return Candidates(cell=np.array(cells, np.int32).reshape(n, 3), **defaults | columns)


def examples_of(positive, nearest=None):
    """Rows in three folds by turns. Each positive is its own object, unless `nearest` says otherwise."""
    rows = np.arange(len(positive))
    return Examples(
        rows % 3, positive, ~positive, positive.astype(float), rows if nearest is None else nearest
    )


def write_release5(path, label, component):
    """A file with one view and its mirror image."""
    blocks, filters, symbols, rules, structure = [], [], [{"filter": []}], [None], []

    def block(weights):
        blocks.append({"w": np.ravel(weights, order="F").astype(float)})
        return {"blocklabel": len(blocks)}

    def symbol(weights, size, spring, flip):
        filters.append(weights | {"size": np.array(size, float), "flip": flip})
        symbols.extend([{"filter": len(filters)}, {"filter": []}])
        rules.extend([[], {"rhs": len(symbols) - 1, "def": spring | {"flip": flip}}])
        return len(symbols)

    members = [(block(component.root), component.root.shape[:2], block([1000, 0, 1000, 0]))]
    members += [
        (block(w), (6, 6), block(d[::-1].ravel()))
        for w, d in zip(component.parts, component.deformation, strict=True)
    ]
    shared = {"offset": block([component.bias[0] / 10]), "loc": block([-1000, 0, 0])}
    for flip, side in enumerate([component, component.mirror_image()]):
        anchors = _cells([np.zeros(3), *(np.array([x, y, 1.0]) for y, x in side.anchors)])
        structure.append(shared | {"rhs": [symbol(*member, flip) for member in members], "anchor": anchors})
    rules[0] = _cells(structure)
    lists = {"blocks": blocks, "filters": filters, "symbols": symbols, "rules": rules}
    header = {"class": label, "type": "M", "sbin": 8, "interval": 3, "thresh": -1.0, "start": 1}
    model = header | {"features": {"bias": 10, "extra_octave": 0}} | {k: _cells(v) for k, v in lists.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"model": model})


def _cells(items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def write_shape_models(folder):
    for label, shape in SHAPES.items():
        picture = Image.new("RGB", (64, 64))
        getattr(ImageDraw.Draw(picture), shape)((12, 12, 51, 51), "white")
        coarse, fine = (fhog(planar(np.asarray(picture)), cell) for cell in (8, 4))
        anchors = np.array([[0, 0], [5, 6]])
        parts = np.array([fine[1 + y : 7 + y, 1 + x : 7 + x] for y, x in anchors])
        root, parts = (0.05 * (w - w.mean()) * (np.arange(32) < 31) for w in (coarse, parts))
        springs = np.tile([0.02, 0.0], (2, 2, 1))
        component = Component(root, parts, anchors, springs, np.array([-1.3]), np.zeros((7, 4)), 0, False)
        write_release5(folder / f"{label}_final.mat", label, component)


def write_shapes(folder, images=72):
    """Two shapes an image. Only the reddish ones are objects, which the colour-blind models cannot tell."""
    rng, splits = np.random.default_rng(0), {"train": [], "test": []}
    (folder / "JPEGImages").mkdir(parents=True)
    for number in range(images):
        picture, boxes = Image.fromarray(rng.integers(30, 50, (*SIZE[::-1], 3), np.uint8)), []
        for left in (0, 64):
            label, side, real = rng.choice(list(SHAPES)), int(rng.integers(38, 48)), rng.random() < 0.6
            x, y = left + int(rng.integers(6, 58 - side)), int(rng.integers(6, 90 - side))
            getattr(ImageDraw.Draw(picture), SHAPES[label])(
                (x, y, x + side, y + side), "#e04040" if real else "#4040e0"
            )
            boxes += [(str(label), x - 3, y - 3, x + side + 3, y + side + 3)] * real
        picture.save(folder / f"JPEGImages/{number:03}.jpg", quality=95)
        write(folder / f"Annotations/{number:03}.xml", voc_xml(boxes, SIZE))
        splits["test" if number % 4 == 3 else "train"].append(f"{number:03}\n")
    for split, names in splits.items():
        write(folder / f"ImageSets/Main/{split}.txt", "".join(names))
