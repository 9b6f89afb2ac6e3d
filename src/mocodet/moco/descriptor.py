"""The MOCO descriptor of a lattice of map values: 0th-order, 1st-order and high-order context.

`encode` gives the compact form that is stored: bytes, then the packed comparisons. `decode` expands any
chosen columns, so the high-order products exist only for those who ask.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from mocodet.core.kernels import kernel
from mocodet.features.lbp import PATTERNS, uniform_patterns
from mocodet.moco.pairs import draw_pairs
from mocodet.settings import Lattice, MocoSettings


@dataclass(frozen=True)
class Moco:
    settings: MocoSettings
    lattice: Lattice
    pairs: np.ndarray

    @classmethod
    def draw(cls, settings: MocoSettings, lattice: Lattice, rng: np.random.Generator) -> Moco:
        return cls(settings, lattice, draw_pairs(lattice, settings, rng))

    def encode(self, neighbourhoods: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
        """From (n, map, level, row, column) to (n, map, bytes). A mirrored component's lattice is flipped."""
        values = neighbourhoods.reshape(-1, *self.lattice.shape)
        flip = np.repeat(mirrored, neighbourhoods.shape[1])
        flat, (grid, firsts, seconds) = values.reshape(len(values), np.prod(self.lattice.shape)), self._points
        orders, blocks = self.settings.orders, []
        if "zeroth" in orders:
            blocks.append(_sample(flat, flip, grid))
        for name, local in (("lbp", _lbp), ("surf", _surf)):
            if name in orders:
                blocks.append(local(np.where(flip[:, None, None, None], values[..., ::-1], values)))
        compared = _sample(flat, flip, firsts) < _sample(flat, flip, seconds)  # Eq. 3
        codes = np.hstack([*blocks, np.packbits(compared, axis=1)])
        return codes.reshape(*neighbourhoods.shape[:2], codes.shape[1])

    def decode(self, codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The ascending `columns`, of `width`, of one map's (n, bytes) codes."""
        plain, first = self.plain_width, self.plain_width + self._first_width
        values, bits, products = np.split(columns, np.searchsorted(columns, [plain, first]))
        packed = codes[:, plain:]
        blocks = [codes.take(values, axis=1), np.unpackbits(packed, axis=1).take(bits - plain, axis=1)]
        if len(products):
            shares = _shares(packed, *self._subregions)  # Eq. 4
            k, l = _upper_triangle(self.settings.bins)[:, products - first]  # noqa: E741
            blocks.append(shares.take(k, axis=1) * shares.take(l, axis=1))  # Eq. 5, which is symmetric
        return np.hstack(blocks, dtype=np.float32)

    @property
    def width(self) -> int:
        bins = self.settings.bins if "high" in self.settings.orders else 0
        return self.plain_width + self._first_width + bins * (bins + 1) // 2

    @property
    def orders(self) -> list[str]:
        """Each column's. The rival descriptors count as 0th order."""
        widths = self.plain_width, self._first_width, self.width - self.plain_width - self._first_width
        return np.repeat(["0th order", "1st order", "high order"], widths).tolist()

    @property
    def _first_width(self) -> int:
        return len(self.pairs) if "first" in self.settings.orders else 0

    @cached_property
    def plain_width(self) -> int:
        """The leading columns, which are stored as they are."""
        codes = self.encode(np.zeros((1, 1, *self.lattice.shape), np.uint8), np.zeros(1, bool))
        return codes.shape[-1] - -(-len(self.pairs) // 8)

    @cached_property
    def _points(self) -> list[np.ndarray]:
        """The coarse grid and the pairs' two ends, as (2, point) places in a lattice and in a flipped one."""
        points = np.arange(np.prod(self.lattice.shape)).reshape(self.lattice.shape)
        layouts = np.stack([points, points[..., ::-1]])
        ends = layouts[:, *(self.pairs + np.array(self.lattice.shape) // 2).T]
        return [
            layouts.reshape(2, -1).take(points[self._coarse_grid].ravel(), axis=1),
            ends[:, 0].copy(),
            ends[:, 1].copy(),
        ]

    @property
    def _coarse_grid(self) -> tuple[np.ndarray, ...]:
        steps = np.linspace(-1, 1, self.settings.grid) if self.settings.grid > 1 else np.zeros(1)
        return np.ix_(
            *(np.unique(n // 2 + np.rint(steps * (n // 2)).astype(int)) for n in self.lattice.shape)
        )

    @cached_property
    def _subregions(self) -> tuple[np.ndarray, np.ndarray]:
        """How many comparisons hold in each subregion of closeness, by byte and value; and their sizes."""
        side, radius = round(self.settings.bins ** (1 / 3)), np.array(self.lattice.shape) // 2
        closeness = np.abs(self.pairs[:, 0]) - np.abs(self.pairs[:, 1])
        intervals = ((closeness + radius + 0.5) / (2 * radius + 1) * side).astype(int)
        member = np.ravel_multi_index(intervals.T, 3 * (side,))[:, None] == np.arange(self.settings.bins)
        member = np.pad(member, [(0, -len(member) % 8), (0, -self.settings.bins % 32)])
        bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.uint16)
        return bits @ member.reshape(len(member) // 8, 8, -1), np.maximum(member.sum(axis=0), 1).astype(
            np.float32
        )


@cache
def _upper_triangle(side: int) -> np.ndarray:
    return np.array(np.triu_indices(side))


@kernel()
def _sample(values: np.ndarray, flip: np.ndarray, points: np.ndarray) -> np.ndarray:
    out = np.empty((len(values), points.shape[1]), np.uint8)
    for n, row in enumerate(values):
        chosen = points[np.uint8(flip[n])]
        for i in range(len(chosen)):
            out[n, i] = row[np.uint64(chosen[i])]
    return out


@kernel()
def _shares(packed: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(packed), len(sizes)), np.uint16)
    for n, byte in np.ndindex(packed.shape):
        total, count = totals[n], counts[byte, packed[n, byte]]
        for j in range(len(total)):
            total[j] += count[j]
    return totals.astype(np.float32) / sizes


def _lbp(values: np.ndarray) -> np.ndarray:
    """Table 2's rival: each level's histogram of uniform patterns."""
    count, levels = values.shape[:2]
    bins = uniform_patterns(values) + PATTERNS * np.arange(count * levels).reshape(count, levels, 1, 1)
    return (
        np.bincount(bins.ravel(), minlength=count * levels * PATTERNS)
        .clip(max=255)
        .astype(np.uint8)
        .reshape(count, levels * PATTERNS)
    )


def _surf(values: np.ndarray) -> np.ndarray:
    """Table 2's other rival: the means of dx, dy, |dx| and |dy| in each quadrant of each level."""
    grey = values.astype(np.float32)
    dx, dy = np.diff(grey, axis=3)[:, :, 1:], np.diff(grey, axis=2)[..., 1:]
    responses = np.stack([16 + dx, 16 + dy, np.abs(dx), np.abs(dy)], axis=2)
    quadrants = [
        q.mean(axis=(-2, -1)) for half in np.split(responses, 2, axis=-2) for q in np.split(half, 2, axis=-1)
    ]
    return (
        np.rint(8 * np.dstack(quadrants))
        .clip(0, 255)
        .astype(np.uint8)
        .reshape(len(values), 16 * values.shape[1])
    )
