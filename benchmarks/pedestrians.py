"""The hog-lbp baseline beside OpenCV's HOG people detector: `pip install 'opencv-python-headless<5'`."""

import argparse
import statistics
import time
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import mocodet
from mocodet.chain import Chain
from mocodet.core.nms import suppress
from mocodet.core.rows import Detections
from mocodet.data.detections import write_detections
from mocodet.data.images import load_image
from mocodet.data.read import read_dataset
from mocodet.detector import as_frame


def opencv(image, zoom, threshold=-1.0, border=64):
    """Its window has 16 cells of 8 pixels, and ours 16 of 4: zoom 2 gives it our scales and stride."""
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    options = {"winStride": (8, 8), "scale": 2**0.1, "groupThreshold": 0}
    # It clips windows to the image, which would spoil those of tall pedestrians.
    padded = cv2.copyMakeBorder(
        cv2.resize(image, None, fx=zoom, fy=zoom), *4 * [border], cv2.BORDER_REPLICATE
    )
    boxes, scores = hog.detectMultiScale(padded, threshold, **options)
    boxes, scores = (np.reshape(boxes, (-1, 4)) - (border, border, 0, 0)) / zoom, np.ravel(scores)
    boxes[:, 2:] += boxes[:, :2]
    kept = suppress(boxes, scores, 0.65, iou=False)
    return scores[kept], boxes[kept]


def speed(args):
    (chain,) = mocodet.load(args.model).chains
    baseline, times = Chain(chain.baseline), []
    for path in sorted(args.images.glob("*.png"))[:13]:
        frame, marks = cv2.resize(load_image(path), (640, 480)), [time.process_time()]
        for detect in (lambda image: baseline.detect(image, None), lambda image: opencv(image, 2, 0, 0)):
            detect(frame)
            marks.append(time.process_time())
        times.append(np.diff(marks))
    ours, theirs = map(statistics.median, zip(*times[1:], strict=True))  # the first loads the kernels
    print(f"CPU seconds for 640 x 480: hog-lbp {ours:.2f}, OpenCV {theirs:.2f}")


def detections(args):
    dataset, found = read_dataset(args.dataset), []
    for number, path in enumerate(dataset.images["path"]):
        scores, boxes = opencv(load_image(dataset.root / path), args.zoom)
        found.append(Detections(np.full(len(scores), number), scores, boxes))
    write_detections(
        as_frame({"person": Detections.concatenate(found)}, list(dataset.images["image"])), args.out
    )


def main():
    commands = (parser := argparse.ArgumentParser(description=__doc__)).add_subparsers(required=True)
    timing = commands.add_parser("speed", help="time both, by turns, on a folder of PNG files")
    timing.add_argument("model", type=Path)
    timing.add_argument("images", type=Path)
    timing.set_defaults(run=speed)
    scoring = commands.add_parser("detections", help="write OpenCV's, for `mocodet evaluate --height-scale`")
    scoring.add_argument("dataset", type=Path)
    scoring.add_argument("out", type=Path)
    scoring.add_argument("--zoom", type=float, default=1)
    scoring.set_defaults(run=detections)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        args.run(args)


if __name__ == "__main__":
    main()
