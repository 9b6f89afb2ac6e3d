"""Checksummed downloads from a list of mirrors."""

import re
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import pooch
from pooch.hashes import hash_matches
from requests import HTTPError, RequestException

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath

TIMEOUT_SECONDS = 30  # of silence from a server
_VOC_FOLDERS = ("JPEGImages", "Annotations", "ImageSets")
# No part of a member's name starts with a dot, so none can lead out of the folder.
_VOC_MEMBER = re.compile(rf"(?:\./)?VOCdevkit/VOC2007/((?:{'|'.join(_VOC_FOLDERS)})(?:/\w[^/\\]*)+)")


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
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    failures = []
    for mirror in mirrors:
        address = f"{mirror.rstrip('/')}/{path.name}"
        try:
            pooch.retrieve(address, checksum, path.name, path.parent, downloader=downloader)
            return
        except HTTPError as error:
            failures.append(f"{address}: HTTP status {getattr(error.response, 'status_code', 'unknown')}")
        except RequestException as error:
            failures.append(f"{address}: {type(error).__name__}")
        except ValueError:
            failures.append(f"{address}: wrong checksum")
    raise InputError(
        f"cannot download {path.name} ({'; '.join(failures) or 'no address is set'}). "
        f"Get that file, whose checksum is {checksum}, and put it at {path.absolute()}"
    )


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
    except (tarfile.TarError, EOFError):
        raise InputError(f"{archive}: not a complete tar archive") from None
