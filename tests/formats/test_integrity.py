"""A stored detector is used whole and as it was written, or not at all."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import mocodet
from mocodet.chain import Chain

HERE = Path(__file__).parent


@pytest.fixture
def saved(tmp_path):
    Chain.open(HERE / "version-2.h5").save(tmp_path / "detector.h5")
    return tmp_path / "detector.h5"


@pytest.mark.parametrize(
    ("group", "name", "value"),
    [("/", "scan", '{"floor": 5}'), ("working", "zoom", "2.0"), ("baseline/models/0", "label", '"cat"')],
)
def test_a_changed_setting_is_noticed(saved, group, name, value):
    with h5py.File(saved, "r+") as file:
        file[group].attrs[name] = value
    with pytest.raises(mocodet.InputError, match=r"a damaged .* checksum"):
        mocodet.load(saved)


def test_any_changed_byte_is_noticed(saved):
    content = saved.read_bytes()
    for place in np.random.default_rng(0).integers(512, len(content), 20).tolist():
        saved.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(mocodet.InputError):
            mocodet.load(saved)


@pytest.mark.parametrize("way", ["link", "raw", "virtual"])
def test_no_other_file_is_read(tmp_path, way):
    path, name = shutil.copy(HERE / "version-1.h5", tmp_path), "baseline/models/0/components/0/root"
    with h5py.File(path, "r+") as file:
        root = file.pop(name)[()]
        if way == "link":
            file[name] = h5py.ExternalLink(str(HERE / "version-1.h5"), name)
        elif way == "raw":
            file.create_dataset(name, data=root, external=str(tmp_path / "root.bin"))
        else:
            layout = h5py.VirtualLayout(root.shape, root.dtype)
            layout[:] = h5py.VirtualSource(str(HERE / "version-1.h5"), name, root.shape)
            file.create_virtual_dataset(name, layout)
    with pytest.raises(mocodet.InputError, match=r"root is (a link|stored elsewhere)"):
        mocodet.load(path)


def test_a_file_that_h5py_has_open_loads(saved):
    with h5py.File(saved):
        assert mocodet.load(saved).labels == mocodet.load(HERE / "version-2.h5").labels
