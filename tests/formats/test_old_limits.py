from pathlib import Path

import h5py
import numpy as np

from mocodet.chain import Chain

FILE = Path(__file__).with_name("version-2.h5")


def test_a_released_detector_no_longer_reduces_a_photograph_to_the_old_ceiling():
    with h5py.File(FILE) as file:
        assert float(file["working"].attrs["megapixels"]) == 4
    working = Chain.open(FILE).working
    assert working.of(np.array([4000, 6000])).tolist() == [4000 * working.zoom, 6000 * working.zoom]
