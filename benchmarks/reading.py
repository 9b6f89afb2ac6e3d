"""CPU time of `mocodet check` on many small images with a label file each.

python benchmarks/reading.py [--files 100000] [--layouts flat clips]
"""

import argparse
import resource
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

ROW = "0 0.5 0.5 0.25 0.5\n"
XML = (
    "<annotation><object><name>cat</name><bndbox><xmin>9</xmin><ymin>9</ymin><xmax>30</xmax><ymax>30</ymax>"
    "</bndbox></object></annotation>"
)
LAYOUTS = {  # the paths of an image and its labels; a clip has 5 frames
    "flat": ("images/{number}.jpg", "labels/{number}.txt"),
    "clips": ("images/clip{clip}/{frame}.jpg", "labels/clip{clip}/{frame}.txt"),
    "clips-elsewhere": ("clip{clip}/rgb/{frame}.jpg", "clip{clip}/boxes/{frame}.txt"),
    "clips-voc": ("JPEGImages/clip{clip}/{frame}.jpg", "Annotations/clip{clip}/{frame}.xml"),
}


def write(root: Path, layout: str, count: int) -> None:
    Image.new("RGB", (64, 48)).save(encoded := BytesIO(), "JPEG")
    jpeg = encoded.getvalue()
    for number in range(count):
        names = {"number": number, "clip": number // 5, "frame": number % 5}
        image, labels = (root / pattern.format_map(names) for pattern in LAYOUTS[layout])
        for file in (image, labels):
            file.parent.mkdir(parents=True, exist_ok=True)
        image.write_bytes(jpeg[:2] + b"\xff\xfe\x00\x0a" + b"%08d" % number + jpeg[2:])  # a comment differs
        labels.write_text(XML if labels.suffix == ".xml" else ROW)


def cpu_seconds(root: Path) -> float:
    program = "from mocodet.cli import main; raise SystemExit(main())"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", program, "check", root], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    args = parser.parse_args()
    with TemporaryDirectory() as folder:  # one for all, as creating files is slow just after deleting many
        for layout in args.layouts:
            write(root := Path(folder, layout), layout, args.files)
            print(f"{layout}: {cpu_seconds(root):.1f} CPU seconds for {args.files:,} label files")


if __name__ == "__main__":
    main()
