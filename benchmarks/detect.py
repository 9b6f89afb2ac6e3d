"""Time the exact scan, the cascade, evolved detectors and a peer by turns, on one core."""

import argparse
import os
import shlex
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np

import mocodet
from mocodet.baselines.dpm import correlation
from mocodet.baselines.dpm.scoring import Scorer
from mocodet.core.threads import one_thread
from mocodet.data.images import load_image
from mocodet.features.pyramid import build_pyramid

PEER_HELP = """a command line in which {image} and {labels} are filled in.
The last word that it prints must be its seconds for that image, without start-up"""


def ours(detector, path):
    image, start = load_image(path), time.perf_counter()
    detector.detect(image)
    return time.perf_counter() - start


def peer(command, labels, path):
    words = [word.format(image=path, labels=" ".join(labels)) for word in shlex.split(command)]
    return float(subprocess.check_output(words, env=os.environ | {"OMP_NUM_THREADS": "1"}).split()[-1])


def arithmetic(models, path):
    """The seconds that the correlation's multiplications would take at the rate of a large matrix product."""
    height, width = correlation.HEIGHT, correlation.WIDTH
    rows, cols, total = correlation.STEP_Y, correlation.STEP_X, 0
    pyramid = build_pyramid(load_image(path), models[0].sampling)
    cells, depth = [level[..., 0].size for level in pyramid.levels], pyramid.levels[0].shape[2]
    each = (height * width * depth + rows * height * width + rows * cols * width) / (rows * cols)
    for model in models:
        total += each * sum(cells[pyramid.interval :]) * len(Scorer(model).layout.root_blocks)
        total += each * sum(cells[: -pyramid.interval]) * model.n_parts * len(model.components)
    square = np.ones((1000, 1000), np.float32)
    with one_thread():
        square @ square
        start = time.perf_counter()
        square @ square
        return total / 1000**3 * (time.perf_counter() - start)


def ratio(slow, fast):
    """Of the medians, with a 95% interval from resampling the turns."""
    turns = np.random.default_rng(0).integers(len(slow), size=(2000, len(slow)))
    low, high = np.quantile(np.median(slow[turns], axis=1) / np.median(fast[turns], axis=1), [0.025, 0.975])
    return f"{np.median(slow) / np.median(fast):.2f} ({low:.2f} to {high:.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, nargs="+", help="default: release 5's models in data/release5")
    parser.add_argument("--detectors", type=Path, nargs="+", default=[], help="evolved from those models")
    parser.add_argument("--peer", metavar="COMMAND", help=PEER_HELP)
    parser.add_argument("--images", type=Path, default=Path("data/VOC2007/JPEGImages"))
    parser.add_argument("--count", type=int, default=12, help="images, from the end of the folder")
    args = parser.parse_args()
    baseline = mocodet.load(args.models or sorted(Path("data/release5").glob("*_final.mat")))
    paths = sorted(args.images.glob("*.jpg"))[-args.count :]

    timers, ratios = (
        {"arithmetic": partial(arithmetic, baseline.chains[0].baseline.models)},
        [("baseline", "arithmetic")],
    )
    for name, detector in {
        "baseline": baseline,
        **{str(path): mocodet.load(path) for path in args.detectors},
    }.items():
        timers |= {name: partial(ours, detector), f"{name} --fast": partial(ours, detector.fast())}
        ratios += [(name, f"{name} --fast")] + [(name, "baseline")] * (name != "baseline")
    if args.peer:
        timers["peer"] = partial(peer, args.peer, baseline.labels)
        ratios.append(("peer", "baseline"))

    turns = [[timer(path) for timer in timers.values()] for path in [paths[0], *paths]][
        1:
    ]  # the first warms up
    seconds = dict(zip(timers, np.transpose(turns), strict=True))
    print(f"{len(baseline.labels)} classes, {len(paths)} images; median seconds, and their range")
    for name, own in seconds.items():
        print(f"{name}: {np.median(own):.3f} ({own.min():.3f} to {own.max():.3f})")
    for slow, fast in ratios:
        print(f"{slow} / {fast}: {ratio(seconds[slow], seconds[fast])}")


if __name__ == "__main__":
    main()
