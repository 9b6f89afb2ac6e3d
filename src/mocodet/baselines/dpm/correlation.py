"""Correlating many 6 x 6 filters, and their mirror images, with feature levels, as matrix products.

Levels are cut into bands of rows, the bands are laid end to end, and this strip is cut into overlapping
tiles. Each tile is transformed once, for all filters. Correlation is then a sum over channels at each
point of the transform, which is a matrix product, and so are the transforms themselves.

- Along x the transform is a DFT at the odd half-integer frequencies, of which a real tile needs half.
- Along y it is Toom-Cook's, which evaluates a column as a polynomial at real points.
- Channels are recombined so that mirroring a filter conjugates its transform. The four real products
  of one complex multiplication then serve both the filter and its mirror image.

This takes about 120 multiplications a response instead of 1,152, and is exact up to float32 rounding.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mocodet.core.kernels import kernel
from mocodet.features.channels import MIRROR, mirror
from mocodet.features.fhog import TRUNCATION

SIZE = 6
HEIGHT, WIDTH = 12, 24  # a wider tile costs more to transform, and a taller one loses precision
STEP_Y, STEP_X = HEIGHT - SIZE + 1, WIDTH - SIZE + 1  # the responses that a tile yields
BATCH = 24  # tiles transformed at a time, so that intermediate results stay in cache
LANES = 16  # BLAS is fastest on multiples of the vector length


def _evaluation(terms: int) -> np.ndarray:
    """Evaluates a homogeneous polynomial at directions spread evenly over the half circle."""
    angle, power = np.pi * np.arange(HEIGHT)[:, None] / HEIGHT, np.arange(terms)
    return np.sin(angle) ** power * np.cos(angle) ** power[::-1]


def _waves(positions: np.ndarray) -> np.ndarray:
    return np.exp(2j * np.pi * np.outer(np.arange(WIDTH // 2) + 0.5, positions) / WIDTH)


def _interleaved(matrix: np.ndarray) -> np.ndarray:
    return np.stack([matrix.real, matrix.imag], axis=1).reshape(2 * len(matrix), -1).astype(np.float32)


class _Recombination(NamedTuple):
    """An orthogonal map of the channels: each plus its mirror image, and then each less its mirror image."""

    sources: np.ndarray  # (2, channel)
    weights: np.ndarray
    sums: int


@cache
def _recombination(depth: int) -> _Recombination:
    pairs = np.array([np.arange(depth), MIRROR[:depth]])
    sums, differences = pairs[:, pairs[0] <= pairs[1]], pairs[:, pairs[0] < pairs[1]]
    sources = np.hstack([sums, differences]).astype(np.uint64)
    weights = np.tile(np.where(sources[0] == sources[1], 0.5, 0.5**0.5), (2, 1)).astype(np.float32)
    weights[1, sums.shape[1] :] *= -1
    return _Recombination(sources, weights, sums.shape[1])


_CENTRE = (SIZE - 1) / 2
_FORWARD_X = [_interleaved(turn * _waves(np.arange(WIDTH)).conj()) for turn in (1, 1j)]  # sums, differences
_FORWARD_Y = np.linalg.inv(_evaluation(HEIGHT)).T.astype(np.float32)
_INVERSE_X = _interleaved(_waves(np.arange(STEP_X) + _CENTRE).conj() * 2 / WIDTH).T.copy()
_INVERSE_Y = _evaluation(STEP_Y).T.astype(np.float32)


class FilterBank:
    """Transformed (6, 6, channel) filters. Responses to filter f come in lane `lanes[f]`, of `width`."""

    def __init__(self, filters: Sequence[np.ndarray]) -> None:
        distinct: list[np.ndarray] = []
        mirrors: dict[bytes, int] = {}  # the mirror images that would come for free
        places = []
        for weights in filters:
            if (twin := mirrors.pop(weights.tobytes(), None)) is not None:
                places.append((1, twin))
            else:
                mirrors[mirror(weights).tobytes()] = len(distinct)
                places.append((0, len(distinct)))
                distinct.append(weights)
        padded = np.pad(distinct, [(0, -len(distinct) % (LANES // 2)), (0, 0), (0, 0), (0, 0)])
        self.width = 2 * len(padded)
        self.lanes = np.array(places) @ (len(padded), 1)
        sources, shares, sums = _recombination(padded.shape[-1])
        recombined = (padded[..., sources] * shares.astype(float)).sum(axis=-2)
        operands = _waves(np.arange(SIZE) - _CENTRE), _evaluation(SIZE), recombined
        spectra = np.einsum("ux,vy,fyxk->uvkf", *operands, optimize=True)
        spectra[:, :, sums:] *= -1j
        self.spectra = np.ascontiguousarray(np.concatenate([spectra.real, spectra.imag], -1), np.float32)


def response_to_padding(weights: np.ndarray) -> np.ndarray:
    """What `Strip.correlate` leaves out: the response of filters to pure padding."""
    return weights[..., TRUNCATION].sum(axis=(-2, -1), dtype=np.float64)


class Strip:
    """The transformed tiles of some levels.

    Level k has a response for every position at which a filter touches it, the first with the filter's
    corner at cell (-5, -5). Row y of these is `widths[k]` long and starts at row `starts[k][y]` of the
    array that `correlate` returns. That array ends with as many zeros as the longest row.
    """

    def __init__(self, levels: Sequence[np.ndarray]) -> None:
        heights, self.widths = (np.array([level.shape[:2] for level in levels]) + SIZE - 1).T
        offsets = np.cumsum([0, *(-(-heights // STEP_Y) * self.widths)])
        self.tiles = -(-int(offsets[-1]) // STEP_X)
        length = self.tiles * STEP_X

        cells = np.zeros((HEIGHT, length + SIZE - 1, levels[0].shape[2]), np.float32)
        self.starts = []
        for level, height, width, offset in zip(levels, heights, self.widths, offsets, strict=False):
            _lay_bands(level, cells, offset, _recombination(level.shape[2]))
            band, row = np.divmod(np.arange(height), STEP_Y)
            self.starts.append(row * length + offset + band * width)

        cells = (_FORWARD_Y @ cells.reshape(HEIGHT, -1)).reshape(cells.shape)
        tiles = np.lib.stride_tricks.sliding_window_view(cells, WIDTH, axis=1)[:, ::STEP_X].swapaxes(2, 3)
        self.batches = [_transform(batch) for batch in np.array_split(tiles, -(-self.tiles // BATCH), axis=1)]

    def correlate(self, bank: FilterBank) -> np.ndarray:
        """Responses, (position, lane), less each filter's `response_to_padding`."""
        positions = STEP_Y * self.tiles * STEP_X
        out = aligned((positions + self.widths.max()) * bank.width).reshape(-1, bank.width)
        out[positions:] = 0
        tiles, done = out[:positions].reshape(STEP_Y, self.tiles, STEP_X, bank.width), 0
        for batch in self.batches:
            done = _correlate(batch, bank.spectra, tiles, done)
        return out


def _transform(tiles: np.ndarray) -> np.ndarray:
    """From (point along y, tile, x, channel) to a (2 tiles, channel) matrix for each frequency and point."""
    spectra, depth = np.empty(tiles.shape, np.float32), tiles.shape[-1]
    sums = _recombination(depth).sums
    for forward, channels in zip(_FORWARD_X, (slice(sums), slice(sums, None)), strict=True):
        np.matmul(forward, tiles[..., channels], out=spectra[..., channels])
    by_frequency = spectra.reshape(-1, WIDTH // 2, 2 * depth).swapaxes(0, 1)
    return np.ascontiguousarray(by_frequency).reshape(WIDTH // 2, HEIGHT, -1, depth)


@kernel()
def _lay_bands(level: np.ndarray, cells: np.ndarray, offset: int, channels: _Recombination) -> None:
    """Truncation becomes -1 inside and 0 outside, so that padding is all zeros and needs no room."""
    rows, cols, depth = level.shape
    (first, second), (a, b) = channels.sources, channels.weights
    truncation = np.argmax(first == TRUNCATION)
    for band, top in enumerate(range(1 - SIZE, rows, STEP_Y)):
        for y in range(max(top, 0), min(top + HEIGHT, rows)):
            line = cells[y - top, offset + band * (cols + SIZE - 1) + SIZE - 1 :]
            for x in range(cols):
                cell, out = level[y, x], line[x]
                for c in range(depth):
                    out[c] = a[c] * cell[first[c]] + b[c] * cell[second[c]]
                out[truncation] = -1


@kernel()
def _correlate(batch: np.ndarray, spectra: np.ndarray, out: np.ndarray, first: int) -> int:
    """Multiply, and transform back into the tiles of `out` from `first` on. Returns the next tile."""
    count, lanes = batch.shape[2] // 2, spectra.shape[3]
    points = aligned(HEIGHT * 2 * count * lanes).reshape(HEIGHT, 2 * count, lanes)
    products = aligned(STEP_Y * count * 2 * lanes).reshape(STEP_Y * count, 2, lanes)
    rows = aligned(STEP_Y * count * WIDTH * lanes).reshape(STEP_Y * count, WIDTH, lanes)
    for u in range(WIDTH // 2):
        for v in range(HEIGHT):
            np.dot(batch[u, v], spectra[u, v], points[v])
        np.dot(_INVERSE_Y, points.reshape(HEIGHT, -1), products.reshape(STEP_Y, -1))
        _combine(products, rows, u)
    for y in range(STEP_Y):
        for tile in range(count):
            np.dot(_INVERSE_X, rows[y * count + tile], out[y, first + tile])
    return first + count


@kernel()
def aligned(size: int) -> np.ndarray:
    """An empty float32 array that starts on a cache line, so that no vector straddles two."""
    buffer = np.empty(size + LANES, np.float32)
    start = LANES - np.int64(buffer.ctypes.data % 64) // 4
    return buffer[start : start + size]


@kernel()
def _combine(products: np.ndarray, rows: np.ndarray, u: int) -> None:
    """From the four real products at frequency u to tile * filter and tile * conj(filter)."""
    half = np.uint64(products.shape[2] // 2)
    for n in range(len(products)):
        real, imag = products[n, 0], products[n, 1]
        out_real, out_imag = rows[n, 2 * u], rows[n, 2 * u + 1]
        for f in range(half):
            out_real[f], out_real[half + f] = real[f] - imag[half + f], real[f] + imag[half + f]
        for f in range(half):
            out_imag[f], out_imag[half + f] = imag[f] + real[half + f], imag[f] - real[half + f]
