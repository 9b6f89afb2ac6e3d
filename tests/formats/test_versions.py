"""Every format version keeps opening. Each file here is the `shapes` test run's, with all types of stage."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mocodet
from mocodet.chain import VERSION
from mocodet.metrics.overlap import CORNERS

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_detector_still_detects_what_it_did(version):
    found = mocodet.load(HERE / f"version-{version}.h5").detect(HERE / "shapes.png")
    expected = pd.read_csv(HERE / f"version-{version}.csv")
    assert found["label"].tolist() == expected["label"].tolist()
    np.testing.assert_allclose(found["score"], expected["score"], atol=0.01)
    np.testing.assert_allclose(found[CORNERS], expected[CORNERS], atol=0.1)
