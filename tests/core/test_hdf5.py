from dataclasses import dataclass

import numpy as np
import pytest

from mocodet.core import hdf5
from mocodet.settings import Lattice


@dataclass(frozen=True)
class Node:
    by_label: dict[str, tuple[Lattice, ...]]
    maybe: Lattice | None
    names: list[str]


def test_a_dataclass_comes_back(tmp_path):
    node = Node(
        {"a/b": tuple(Lattice(width=2 * k + 1) for k in range(12)), "keys": (), "灯": ()}, None, ["x"]
    )
    hdf5.save(tmp_path / "f.h5", node=node)
    assert hdf5.load(tmp_path / "f.h5", "node", Node) == node


def test_a_failed_write_leaves_the_old_file(tmp_path):
    hdf5.save(tmp_path / "f.h5", value=1)
    with pytest.raises(TypeError):
        hdf5.save(tmp_path / "f.h5", value=2, other=object())
    assert hdf5.load(tmp_path / "f.h5", "value") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["f.h5"]


@pytest.mark.parametrize("shape", [(3,), (0, 5)])
def test_stacked_datasets_read_as_one(tmp_path, shape):
    whole = np.random.default_rng(0).random((9, *shape))
    with hdf5.create(tmp_path / "f.h5") as file:
        for name, rows in zip("aabcd", np.split(whole, [1, 4, 4, 5]), strict=True):
            hdf5.append(file, name, rows)
        stacked = hdf5.Stacked([file[name] for name in "abcd"])
        for start in range(10):
            for stop in range(start, 10):
                np.testing.assert_array_equal(stacked[start:stop], whole[start:stop])
