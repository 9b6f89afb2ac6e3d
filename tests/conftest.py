import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The third-party test data. Without it a test skips, except in CI, where it fails."""
    folder = os.environ.get("MOCODET_TEST_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    reason = "set MOCODET_TEST_DATA to the folder of third-party test data"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
