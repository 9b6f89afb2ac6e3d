"""Views: an image as it is, and changed copies of it to train on, each with the backbone's features."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from mocodet.baselines.dense.cells import cells_of, frozen_network, grid_of, resized
from mocodet.core import hdf5
from mocodet.core.pool import in_order
from mocodet.features.backbone.embedding import CHECKED_IMAGES, network_input
from mocodet.features.backbone.precision import choose_precision
from mocodet.features.backbone.stored import Network
from mocodet.features.backbone.weights import Weights
from mocodet.features.working_size import WorkingSize, picture_of
from mocodet.jobs.events import done
from mocodet.jobs.job import Job, ShardJob, given_threads
from mocodet.jobs.pictures import ImageFile, PictureLoader, load_pictures, sampled_files, shard_files
from mocodet.learners.folds import generator

log = logging.getLogger(__name__)

ZOOM, STRETCH, COLOUR = 0.35, 0.12, 0.3  # the largest changes, as logarithms of their factors
CHECKED_MEGAPIXELS = 0.125


@dataclass(frozen=True)
class View:
    cells: np.ndarray
    window: np.ndarray  # xmin, ymin, xmax, ymax in shares of the image; xmin > xmax in a mirrored view
    jpeg: np.ndarray  # its pixels, if it is for training

    def placed(self, shares: np.ndarray) -> np.ndarray:
        """Boxes in its cells, from boxes in shares of the image. They may reach beyond it."""
        corners = (shares.reshape(-1, 2, 2) - self.window[:2]) / (self.window[2:] - self.window[:2])
        return (np.sort(corners, axis=1) * self.cells.shape[1::-1]).reshape(-1, 4)


def changed(
    image: np.ndarray, shape: tuple[int, int], mirrored: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A view's pixels and window. Reduced, it has fewer cells than `shape` gives; enlarged, it is cut."""
    zoom = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-STRETCH, STRETCH) * np.array([1, -1]))
    extent = np.minimum(1 / zoom, 1)
    corner = rng.uniform(0, 1 - extent)
    window = np.concatenate([corner, corner + extent]).clip(0, 1)
    cells = grid_of(np.minimum(zoom[::-1], 1) * shape)
    picture = Image.fromarray(resized(image, cells, window * np.tile(image.shape[1::-1], 2)))
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = enhancer(picture).enhance(np.exp(rng.uniform(-COLOUR, COLOUR)))
    pixels = np.asarray(picture)
    return (pixels[:, ::-1].copy(), window[[2, 1, 0, 3]]) if mirrored else (pixels, window)


def read_views(shard: Path, stride: int = 1) -> Iterator[tuple[View, ...]]:
    """Those of every image of a shard, or of every `stride`th. The first is the image as it is."""
    with hdf5.open_file(shard) as file:
        for keys in file["keys"][()].astype(str)[::stride]:
            yield tuple(hdf5.read(file, key, View) for key in keys)


class BackboneJob(Job):
    """The frozen network as a graph, in the fastest precision that suits some of the training images."""

    name = "backbone"

    shards: list[str]
    weights: Weights
    working: WorkingSize

    def run(self, out: Path) -> None:
        files = sampled_files(self.shards, CHECKED_IMAGES, generator(0, "precision"))
        images = (picture.pixels for picture in load_pictures(files, self.working))
        inputs = [network_input(self.weights, CHECKED_MEGAPIXELS, image) for image in images]
        network = frozen_network(self.weights, choose_precision(self.weights, inputs))
        hdf5.save(out, network=network, weights=self.weights)


class ViewsJob(ShardJob):
    """A view is named by the backbone and its pixels. If any shard in the cache has it, it is copied."""

    name = "views"

    backbone: Path
    training: list[str]  # the shards whose images have `count` views
    count: int
    mirror: bool
    working: WorkingSize
    seed: int

    def run(self, out: Path) -> None:
        backbone = hdf5.load(self.backbone, "network", Network)
        shards = out.parents[1].glob("*/[!.]*.h5")
        known = {key: shard for shard in shards for key in hdf5.load(shard, "keys").astype(str).flat}
        files, load, keys = shard_files(self.shard), PictureLoader(self.working), []
        count = self.count if self.shard in self.training else 1

        def named_view(rendering: tuple[np.ndarray, np.ndarray]) -> tuple[str, View]:
            pixels, window = rendering
            key = _name(backbone.sha256, pixels, window)
            cells = hdf5.load(known[key], f"{key}/cells") if key in known else cells_of(backbone, pixels)
            return key, View(cells, window, self._jpeg(pixels))

        renderings = (own for image in files for own in self._renderings(load, image, count))
        with hdf5.create(out) as file:
            for _, (key, view) in in_order(named_view, renderings, given_threads(), processes=False):
                if key not in file:  # two files may hold the same picture
                    hdf5.write(file, key, view)
                keys.append(key)
                if len(keys) % 20 == 0:
                    log.info("%d views", len(keys), extra=done(len(keys) / len(files) / count))
            hdf5.write(file, "keys", np.array(keys, "S").reshape(-1, count))
        log.info("the backbone ran on %d of %d views", sum(key not in known for key in keys), len(keys))

    def _renderings(
        self, load: PictureLoader, file: ImageFile, count: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each view's pixels and window. They follow from the image alone, wherever it lies."""
        image, tile = load.original(*file)
        first = resized(picture_of(image, tile).pixels, grid_of(tile.shape))
        yield first, np.array([0.0, 0, 1, 1])
        for k in range(1, count):
            rng = generator(self.seed, "view", k, _name(first))
            yield changed(tile.cut(image), tile.shape, self.mirror and k % 2 == 1, rng)

    def _jpeg(self, pixels: np.ndarray) -> np.ndarray:
        content = BytesIO()
        if self.shard in self.training:
            Image.fromarray(pixels).save(content, "JPEG", quality=92)
        return np.frombuffer(content.getvalue(), np.uint8)


def _name(*parts: str | np.ndarray) -> str:
    digest = hashlib.sha256()
    for part in map(np.asarray, parts):
        digest.update(str(part.shape).encode() + part.tobytes())
    return digest.hexdigest()[:32]
