"""CPU time and memory of detection, on one core, through the library and the command line."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

import mocodet

SIZES = [(160, 120), (500, 375), (1920, 1080)]


def cpu_seconds(detector, image):
    start = time.process_time()
    detector.detect(image)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, nargs="+", help="default: release 5's models in data/release5")
    parser.add_argument("--images", type=Path, default=Path("data/VOC2007/JPEGImages"))
    parser.add_argument("--count", type=int, default=12, help="500 x 375 photographs to time")
    args = parser.parse_args()
    models = args.models or sorted(Path("data/release5").glob("*_final.mat"))
    detector, photographs = mocodet.load(models), []
    for path in sorted(args.images.glob("*.jpg")):
        with Image.open(path) as image:
            if image.size == (500, 375):
                photographs.append(path)
        if len(photographs) == args.count:
            break

    detector.detect(photographs[0])  # compiles, or loads what was compiled
    print(f"{len(detector.labels)} classes; CPU seconds an image")
    for size in SIZES:
        chosen = photographs if size[0] <= 500 else photographs[:2]
        times = [cpu_seconds(detector, Image.open(path).resize(size)) for path in chosen]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"library, {size[0]} x {size[1]}: "
            f"median {statistics.median(times):.2f}, best {min(times):.2f}; peak {peak:.0f} MB"
        )

    with tempfile.TemporaryDirectory() as folder:
        options = [f"--model={model}" for model in models] + [f"--out={folder}/found.csv", "--cores=1"]
        before = os.times()
        subprocess.run(
            [Path(sys.executable).with_name("mocodet"), "detect", *options, photographs[0]], check=True
        )
        print(f"command line, one image, with start-up: {sum(os.times()[2:4]) - sum(before[2:4]):.2f}")


if __name__ == "__main__":
    main()
