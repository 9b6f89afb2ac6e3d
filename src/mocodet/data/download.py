"""Checksummed downloads from a list of mirrors."""

import logging
import re
import shutil
import tarfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import pooch
from pooch.hashes import hash_matches
from requests import HTTPError, RequestException, exceptions

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath, atomic

TIMEOUT_SECONDS = 30  # of silence from a server
PAUSES_SECONDS = (0, 2, 10, 30)  # before each round of the mirrors
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_PASSING_ERRORS = (exceptions.ConnectionError, exceptions.Timeout, exceptions.ChunkedEncodingError)
_VOC_FOLDERS = ("JPEGImages", "Annotations", "ImageSets")
# No part of a member's name starts with a dot, so none can lead out of the folder.
_VOC_MEMBER = re.compile(rf"(?:\./)?VOCdevkit/VOC2007/((?:{'|'.join(_VOC_FOLDERS)})(?:/\w[^/\\]*)+)")

log = logging.getLogger(__name__)


def download_files(folder: StrPath, mirrors: Sequence[str], files: Mapping[str, str]) -> None:
    """Fetch those of `files`, names with checksums such as "sha256:...", that `folder` lacks."""
    for name, checksum in files.items():
        if not (Path(folder) / name).exists():
            _fetch(Path(folder) / name, mirrors, checksum)


def download_voc07(folder: StrPath, mirrors: Sequence[str], archives: Mapping[str, str]) -> None:
    """Make `folder` hold VOC 2007, all at once. A folder that holds anything is left as it is.

    The archives are looked for beside the folder; missing ones are fetched to there, and kept.
    """
    folder = Path(folder)
    if folder.is_dir() and any(folder.iterdir()):
        return
    for name, checksum in archives.items():
        archive = folder.parent / name
        if archive.exists() and not hash_matches(str(archive), checksum):
            raise InputError(
                f"{archive}: its checksum is not {checksum}; replace it, or delete it to download it"
            )
    download_files(folder.parent, mirrors, archives)

    target = folder.resolve()
    scratch = target.with_name(f".partial-{target.name}")
    shutil.rmtree(scratch, ignore_errors=True)  # a killed run may have left one
    try:
        for name in archives:
            _unpack(folder.parent / name, scratch)
        if missing := [name for name in _VOC_FOLDERS if not (scratch / name).is_dir()]:
            raise InputError(f"{', '.join(archives)}: no archive holds VOCdevkit/VOC2007/{missing[0]}")
        scratch.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _fetch(path: Path, mirrors: Sequence[str], checksum: str) -> None:
    """Try each mirror, and then again those whose fault may pass."""
    waiting = [f"{mirror.rstrip('/')}/{path.name}" for mirror in mirrors]
    failures = {}
    for pause in PAUSES_SECONDS:
        if waiting:
            time.sleep(pause)
        for address in waiting.copy():
            try:
                return _fetch_once(address, path, checksum)
            except (RequestException, ValueError) as error:
                failures[address], may_pass = _diagnose(error)
                if not may_pass:
                    waiting.remove(address)
    causes = "; ".join(f"{address}: {cause}" for address, cause in failures.items())
    raise InputError(
        f"cannot download {path.name} ({causes or 'no address is set'}). "
        f"Get that file, whose checksum is {checksum}, and put it at {path.absolute()}"
    )


def _fetch_once(address: str, path: Path, checksum: str) -> None:
    """`pooch.retrieve` would leave a file that only its owner can read."""
    log.info("downloading %s", address)
    with atomic(path) as scratch:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(address, str(scratch), None)
        hash_matches(str(scratch), checksum, strict=True)


def _diagnose(error: Exception) -> tuple[str, bool]:
    """The cause of a failed download, and whether it may pass."""
    if isinstance(error, HTTPError):
        status = getattr(error.response, "status_code", "unknown")
        return f"HTTP status {status}", status in _PASSING_STATUSES
    if isinstance(error, RequestException):
        return type(error).__name__, isinstance(error, _PASSING_ERRORS)
    return "wrong checksum", False


def _unpack(archive: Path, folder: Path) -> None:
    """Copy out regular files only: links, devices and permissions in the archive have no effect."""
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                wanted = _VOC_MEMBER.fullmatch(member.name)
                if wanted and member.isfile() and (source := tar.extractfile(member)):
                    path = folder / wanted[1]
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as copy:
                        shutil.copyfileobj(source, copy)
    except tarfile.TarError, EOFError:
        raise InputError(f"{archive}: not a complete tar archive") from None
