import hashlib
import io
import os
import stat
import tarfile
import time
from http.server import SimpleHTTPRequestHandler

import pytest
from data.exports import BOXES, boxes_of, write, write_voc

from mocodet.core.errors import InputError
from mocodet.data.download import download_files, download_voc07
from mocodet.data.read import read_dataset


@pytest.fixture
def archives(tmp_path, site):
    """The data set in two archives, with their checksums."""
    source = write_voc(tmp_path / "source")
    write(source / "SegmentationClass/unused.txt", "")
    for name, parts in {
        "a.tar": ["JPEGImages", "SegmentationClass"],
        "b.tar": ["Annotations", "ImageSets"],
    }.items():
        with tarfile.open(site / name, "w") as tar:
            for part in parts:
                tar.add(source / part, f"VOCdevkit/VOC2007/{part}")
    return checksums(site)


def checksums(folder):
    return {path.name: f"md5:{hashlib.md5(path.read_bytes()).hexdigest()}" for path in folder.glob("*.*")}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_mirrors_are_tried_in_order(tmp_path, site, address, archives):
    write(site / "corrupt/a.tar", "an error page")
    download_voc07(tmp_path / "data/VOC", [f"{address}/gone", f"{address}/corrupt/", address], archives)
    assert boxes_of(read_dataset(tmp_path / "data/VOC")) == BOXES
    assert names(tmp_path / "data") == ["VOC", "a.tar", "b.tar"]
    assert names(tmp_path / "data/VOC") == ["Annotations", "ImageSets", "JPEGImages"]


def test_archives_beside_the_folder_need_no_download(site, archives):
    write(site / ".partial-VOC/Annotations/left-by-a-killed-run.xml", "")
    download_voc07(site / "VOC", [], archives)
    dataset = read_dataset(site / "VOC")
    assert (boxes_of(dataset), dataset.notes) == (BOXES, ())


def test_a_failure_says_which_file_to_put_where(tmp_path, site, address, archives):
    (site / "b.tar").unlink()
    with pytest.raises(InputError, match=r"cannot download b\.tar .*404.* put it at .*data/b\.tar$"):
        download_voc07(tmp_path / "data/VOC", [address], archives)
    assert names(tmp_path / "data") == ["a.tar"]


def test_a_damaged_archive_is_reported_and_leaves_no_folder(site, archives):
    (site / "b.tar").write_bytes((site / "a.tar").read_bytes()[:5000])
    with pytest.raises(InputError, match=r"b\.tar: its checksum"):
        download_voc07(site / "VOC", [], archives)
    with pytest.raises(InputError, match=r"b\.tar: not a complete tar"):
        download_voc07(site / "VOC", [], checksums(site))
    assert names(site) == ["a.tar", "b.tar"]


def test_only_plain_files_inside_the_folder_are_unpacked(site, archives):
    link = tarfile.TarInfo("VOCdevkit/VOC2007/JPEGImages/link.jpg")
    link.type, link.linkname = tarfile.SYMTYPE, "000001.jpg"
    with tarfile.open(site / "a.tar", "a") as tar:
        tar.addfile(tarfile.TarInfo("VOCdevkit/VOC2007/JPEGImages/../../outside"), io.BytesIO())
        tar.addfile(link)
    download_voc07(site / "VOC", [], checksums(site))
    assert names(site) == ["VOC", "a.tar", "b.tar"]
    assert "link.jpg" not in names(site / "VOC/JPEGImages")


def test_what_exists_is_untouched(tmp_path, site, address):
    write(site / "car.mat", "published")
    write(site / "bus.mat", "published")
    mine = write(tmp_path / "models/car.mat", "mine")
    download_files(mine.parent, [address], checksums(site))
    download_voc07(mine.parent, [address], {"absent.tar": "md5:0"})
    assert {path.name: path.read_text() for path in mine.parent.iterdir()} == {
        "car.mat": "mine",
        "bus.mat": "published",
    }


def test_a_download_has_the_permissions_of_the_umask(tmp_path, site, address):
    write(site / "car.mat", "published")
    before = os.umask(0o027)
    try:
        download_files(tmp_path / "models", [address], checksums(site))
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "models/car.mat").stat().st_mode) == 0o640


@pytest.fixture
def faults(monkeypatch):
    """A list of what the server does to its next requests, before it behaves. Nobody waits."""
    waiting, serve = [], SimpleHTTPRequestHandler.do_GET

    def answer(handler):
        fault = waiting.pop(0) if waiting else None
        if fault is None:
            serve(handler)
        elif fault == "cut short":
            handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\npub")
        elif fault != "hung up":
            handler.send_error(fault)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", answer)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    return waiting


@pytest.mark.parametrize("fault", [503, 429, "cut short", "hung up"])
def test_a_passing_fault_is_retried(tmp_path, site, address, faults, fault):
    write(site / "car.mat", "published")
    faults += [fault, fault]
    download_files(tmp_path / "models", [address], checksums(site))
    assert [path.read_text() for path in (tmp_path / "models").iterdir()] == ["published"]


@pytest.mark.parametrize(("status", "requests"), [(503, 4), (404, 1)])
def test_retries_end_and_a_missing_file_gets_none(tmp_path, address, faults, status, requests):
    faults += 10 * [status]
    with pytest.raises(InputError, match=f"HTTP status {status}"):
        download_files(tmp_path / "models", [address], {"car.mat": "md5:0"})
    assert 10 - len(faults) == requests
    assert names(tmp_path / "models") == []
