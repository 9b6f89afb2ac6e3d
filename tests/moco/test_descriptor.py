import naive
import numpy as np
import pytest

from mocodet.moco.descriptor import Moco
from mocodet.moco.pairs import draw_pairs
from mocodet.settings import Lattice, MocoSettings

VALUES = np.random.default_rng(0).integers(0, 9, (4, 1, 9, 11, 11), np.uint8)
PLAIN = np.zeros(4, bool)


def features(moco, values, mirrored):
    return moco.decode(moco.encode(values, mirrored)[:, 0], np.arange(moco.width))


@pytest.mark.parametrize(("pairs", "side"), [(512, 3), (37, 5)])
def test_the_orders_are_the_obvious_ones(pairs, side):
    moco = Moco.draw(MocoSettings(pairs=pairs, bins=side**3), Lattice(), np.random.default_rng(1))
    for values, found in zip(VALUES[:, 0], features(moco, VALUES, PLAIN), strict=True):
        coarse = values[np.ix_([0, 2, 4, 6, 8], [0, 3, 5, 7, 10], [0, 3, 5, 7, 10])]
        np.testing.assert_allclose(found, [*coarse.ravel(), *naive.moco(values, moco.pairs, side)], atol=1e-6)


@pytest.mark.parametrize("orders", [("zeroth", "first", "high"), ("high",), ("lbp", "surf")])
def test_any_columns_of_a_mirrored_lattice(orders):
    rng = np.random.default_rng(2)
    moco = Moco.draw(MocoSettings(orders=orders), Lattice(), rng)
    columns = np.sort(rng.choice(moco.width, 40, replace=False))
    found = moco.decode(moco.encode(VALUES[..., ::-1], ~PLAIN)[:, 0], columns)
    np.testing.assert_array_equal(found, features(moco, VALUES, PLAIN)[:, columns])
    assert found.std(axis=0).any()


def test_pairs_differ_and_stay_in_the_lattice():
    spreads = []
    for settings in [
        {"variance": 0.05},
        {"variance": 0.15},
        {"arrangement": "uniform"},
        {"arrangement": "polar"},
    ]:
        pairs = draw_pairs(Lattice(), MocoSettings(**settings), np.random.default_rng(3))
        assert (abs(pairs).max(axis=(0, 1)) == (4, 5, 5)).all()
        assert (pairs[:, 0] != pairs[:, 1]).any(axis=1).all()
        spreads.append(pairs[:, 0].std())
    assert spreads[2] > spreads[1] > spreads[0] > spreads[3] == 0
