import os
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import pytest

from mocodet.features.backbone.weights import EXTRA


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a finished run, or a file's fixtures, stay in one process, which makes those once."""
    for item in items:
        shares_a_run = {"finished", "demo"} & set(item.fixturenames)
        item.add_marker(pytest.mark.xdist_group("runs" if shares_a_run else item.nodeid.partition(".py")[0]))
    items.sort(key=lambda item: "workflow" not in item.path.parts)  # the longest start first


@pytest.fixture(scope="session")
def shared_data():
    """The third-party test data. Without it a test skips, except in CI, where it fails."""
    folder = os.environ.get("MOCODET_TEST_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    _lacking("set MOCODET_TEST_DATA to the folder of third-party test data")


@pytest.fixture(scope="session")
def backbone_extra():
    if not all(map(find_spec, EXTRA)):
        _lacking("install the extra `backbone`")


@pytest.fixture(scope="session")
def learned_extra(backbone_extra):
    if not all(map(find_spec, ["torch", "onnxscript"])):
        _lacking("install the extra `learned`")


def _lacking(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


@pytest.fixture
def address(site, monkeypatch):
    """Serves `site` on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
