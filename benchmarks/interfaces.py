"""Seconds and memory of every command and of the library, on small and large inputs.

Training is timed by `mocodet train` itself, and a run's jobs by `schedule.py`.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from mocodet.workflow.code import HOME

SIZES = [(160, 120), (375, 500), (1920, 1080), (3000, 400), (4000, 3000)]
BIN = Path(sys.executable).parent
LIBRARY = """
import sys, time
start = time.perf_counter()
import mocodet
detector = mocodet.load(sys.argv[3:])
detector = detector.fast() if sys.argv[2] == "--fast" else detector
detector.detect(sys.argv[1])
first = time.perf_counter()
detector.detect(sys.argv[1])
print(f"first {first - start:.2f} s, next {time.perf_counter() - first:.3f} s")
"""


def timed(name, *command, **environment):
    """The memory is that of the largest process."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, _ = time.perf_counter() - start, output.seek(0)
        if status:
            sys.exit(f"{name} failed:\n{output.read()}")
        detail = output.read().strip() if LIBRARY in command else f"{seconds:.2f} s"
    print(f"{name}: {detail}, {usage.ru_maxrss / 2**20:.2f} GB", flush=True)


def detect(name, models, scratch, *arguments, **environment):
    options = [f"--model={model}" for model in models]
    timed(name, BIN / "mocodet", "detect", *options, f"--out={scratch}/found.csv", *arguments, **environment)


def time_sizes(args, scratch):
    for size in SIZES:
        Image.open(args.photographs[-1]).resize(size).save(image := scratch / "image.jpg")
        for models, scan in [(args.models[:1], "exact"), (args.models, "exact"), (args.models, "--fast")]:
            name = f"library, {size[0]} x {size[1]}, {len(models)} classes, {scan}"
            timed(name, sys.executable, "-c", LIBRARY, image, scan, *models)


def time_starts(args, scratch):
    image, detector = args.photographs[-1], Path("results", args.run, "detector.h5")
    detect("detect, 1 class, compiling", args.models[:1], scratch, image, NUMBA_CACHE_DIR=f"{scratch}/numba")
    for name, models in 3 * [("1 class", args.models[:1])] + [
        ("all classes", args.models),
        (detector, [detector]),
    ]:
        detect(f"detect, {name}", models, scratch, image)


def time_folders(args, scratch):
    for count, cores in itertools.product((10, 120, 600), (1, 2)):
        name = f"detect, {count} images, {len(args.models)} classes, {cores} cores"
        detect(name, args.models, scratch, *args.photographs[-count:], f"--cores={cores}")


def time_counts(args, scratch):
    (folder := scratch / "many").mkdir()
    Image.open(args.photographs[-1]).resize(SIZES[0]).save(small := scratch / "small.jpg")
    for count in (1000, 10_000):
        for number in range(count):
            shutil.copy(small, folder / f"{number}.jpg")
        detect(f"detect, {count} small images, 1 class", args.models[:1], scratch, folder)


def time_commands(args, scratch):
    results = Path("results", args.run)
    timed("check", BIN / "mocodet", "check", args.dataset)
    timed("evaluate", BIN / "mocodet", "evaluate", args.dataset, results / "detections.csv")
    snakemake = [
        BIN / "snakemake",
        "--snakefile",
        HOME / "Snakefile",
        "--cores=all",
        results / "final_map.txt",
    ]
    timed("dry run", *snakemake, "--dry-run")
    timed("a run with nothing to do", *snakemake)
    timed("the report and the results again", *snakemake, "--forcerun", "report")


def main():
    groups = {
        name.removeprefix("time_"): group for name, group in globals().items() if name.startswith("time_")
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--run", default="voc07", help="a finished run")
    parser.add_argument("--dataset", type=Path, default=Path("data/VOC2007"), help="its data set")
    parser.add_argument(
        "--models", type=Path, nargs="+", default=sorted(Path("data/release5").glob("*_final.mat"))
    )
    args = parser.parse_args()
    args.photographs = sorted(args.dataset.rglob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.only:
            groups[name](args, Path(scratch))


if __name__ == "__main__":
    main()
