"""A run's large images as tiles, each of which is an image to every job."""

from functools import cache

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS, area
from mocodet.data.dataset import Dataset
from mocodet.features.tiles import Tile
from mocodet.features.working_size import WorkingSize
from mocodet.learners.folds import generator

EMPTY_TILES = 4  # of each training image, beside those that own an object


def tile_table(side: Dataset, working: WorkingSize, thin: bool) -> pd.DataFrame:
    """The table of images, with a row for each tile. To `thin` it is to leave out most empty tiles.

    `tile` is the tile's number in its image, `height` and `width` are its own, and `shape` is its working
    size. `image_size` is the whole image's, and `path` includes the data set's folder.
    """
    tiles_of, objects = cache(working.tiles), side.objects
    corners, members = objects[CORNERS].to_numpy(), objects.groupby("image").indices
    rows = []
    for row, image in enumerate(side.images.itertuples()):
        tiles = tiles_of(size := (image.height, image.width))
        numbers = list(range(len(tiles)))
        if thin and len(tiles) > 1:
            numbers = _thinned(tiles, corners[members.get(image.image, [])], image.digest)
        path = str(side.root / image.path)
        rows += [(row, path, size, number, *tiles[number].size, tiles[number].shape) for number in numbers]
    table = pd.DataFrame(rows, columns=["row", "path", "image_size", "tile", "height", "width", "shape"])
    return side.images.iloc[table.pop("row")].reset_index(drop=True).assign(**table)


def tile_boxes(boxes: pd.DataFrame, table: pd.DataFrame, working: WorkingSize) -> pd.DataFrame:
    """The boxes that each tile of the `table` shows, in its own pixels, and with its number as `tile`.

    A box that a tile shows but does not own is difficult there: neither a positive nor a negative.
    """
    tiles_of, corners = cache(working.tiles), boxes[CORNERS].to_numpy()
    members, pieces = boxes.groupby("image").indices, []
    for piece in table[table["image"].isin(members)].itertuples():
        tile, rows = tiles_of(piece.image_size)[piece.tile], members[piece.image]
        own = corners[rows]
        if not tile.is_alone:
            own = (own - tile.corner).clip(0, np.tile(tile.size[::-1], 2))
            rows, own = rows[area(own) > 0], own[area(own) > 0]
        pieces.append((rows, own, tile.owns(corners[rows]), np.full(len(rows), piece.tile)))
    if not pieces:
        return boxes[:0].assign(tile=0)
    rows, own, owned, numbers = map(np.concatenate, zip(*pieces, strict=True))
    seen = boxes.iloc[rows].assign(tile=numbers, **dict(zip(CORNERS, own.T, strict=True)))
    return seen.assign(difficult=seen["difficult"] | ~(seen["ignore"] | owned))


def _thinned(tiles: list[Tile], objects: np.ndarray, digest: str) -> list[int]:
    holds = np.array([tile.owns(objects).any() for tile in tiles])
    empty = generator(0, "tiles", digest).permutation(np.flatnonzero(~holds))[:EMPTY_TILES]
    return np.union1d(np.flatnonzero(holds), empty).tolist()
