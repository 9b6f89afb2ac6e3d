"""Finding the images and videos in the files and folders that a user names."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.data import DRAWING_SUFFIX, EXPORT_RECORD, seq
from mocodet.data.images import SUFFIXES
from mocodet.data.video import VIDEO_SUFFIXES

DRAWN_VIDEO_SUFFIX = ".boxes.mp4"
_READ = {*SUFFIXES, *VIDEO_SUFFIXES, ".seq", ".jp2", ".j2k", ".jpe", ".mpo", ".pbm", ".pnm", ".tga"}
_NOT_READ = frozenset(  # pictures and videos all the same, which a user would miss
    """.heic .heif .hif .jxl .jxr .jpf .jpx .jpm .exr .hdr .psd .xcf .svg .eps .ico .pcx .qoi .dds .apng .dib
    .dcm .fits .svs .ndpi .czi .nd2 .lif .raw .dng .arw .cr2 .cr3 .crw .nef .nrw .orf .pef .raf .rw2 .srw
    .braw .r3d .dav .f4v .insv .mj2 .qt .rm .rmvb""".split()  # noqa: SIM905
)


def find_images(arguments: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """The images, videos and `.seq` files' frames in some files and folders, and the faults met on the way.

    Args:
        arguments: A file is taken whatever its name. A folder is searched to any depth, and each picture
            or video in it whose format is not read is a fault.

    Example:
        paths, faults = find_images([Path("holiday"), Path("street.mp4")])
    """
    paths, faults = [], []
    for argument in arguments:
        if not (files := sorted(_pictures_below(argument)) if argument.is_dir() else [argument]):
            faults.append(f"{argument}: this folder holds no images or videos")
        for file in files:
            if file != argument and file.suffix.lower() in _NOT_READ:
                faults.append(f"{file}: skipped, as this format is not read; convert it to JPEG, PNG or MP4")
                continue
            try:
                video = seq.open_video(file) if seq.is_video(file) else None
                paths += [seq.frame_path(file, k) for k in range(len(video.spans))] if video else [file]
                faults += [video.fault] if video and video.fault else []
            except InputError as error:
                faults.append(str(error))
    return list(dict.fromkeys(paths)), faults


def _pictures_below(folder: Path) -> Iterator[Path]:
    """Without hidden files, and without the drawings and exports that earlier commands left there."""
    for current, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or Path(current, name, EXPORT_RECORD).exists())
        ]
        for name in names:
            suffix = Path(name).suffix.lower()
            is_passed_over = name.startswith(".") or name.endswith((DRAWING_SUFFIX, DRAWN_VIDEO_SUFFIX))
            if (suffix in _READ or suffix in _NOT_READ) and not is_passed_over:
                yield Path(current, name)
