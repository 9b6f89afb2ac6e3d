"""A report's charts, as data URLs of SVG files, whose text the browser sets."""

import warnings
from collections.abc import Mapping, Sequence
from io import BytesIO
from textwrap import fill

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mocodet.core.rows import Detections, Found, Truth
from mocodet.metrics import caltech
from mocodet.metrics.rows import outcomes, targets
from mocodet.metrics.voc import IGNORED, TRUE, tally
from mocodet.report.pictures import data_url

POINTS = 300
BINS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001])
MIN_IN_BIN = 10
GREY = "0.6"
TITLE_WIDTH = 17  # letters, which fit the smallest chart


def progress(stages: Sequence[str], tested: Sequence[float], deltas: Sequence[float], measure: str) -> str:
    figure, axes = _chart(6.5, 3)
    axes.plot(stages, deltas, "o--", color=GREY, label="delta: training images, out of fold")
    axes.plot(stages, tested, "o-", label="test images")
    axes.set_ylabel(measure)
    axes.tick_params(axis="x", rotation=25)
    axes.legend(frameon=False)
    return _svg(figure)


def curves(
    detectors: Mapping[str, Found], truths: Mapping[str, Truth], images: int, protocol: str
) -> dict[str, str]:
    """For each class, precision against recall, or the miss rate against false positives per image."""
    side = 4.5 if len(truths) == 1 else 2.3
    drawn: dict[str, str] = {}
    for label, truth in truths.items():
        figure, axes = _chart(side, side)
        objects = len(targets(truth, protocol))
        for number, (name, found) in enumerate(detectors.items()):
            scores, outcome = found[label].score, outcomes(found[label], truth, protocol)
            if protocol == "caltech":
                x, y = caltech.curve(scores, outcome, objects, images)
                name = f"{caltech.log_average(x, y):.1f}% {name}"
            else:
                hits, detections = tally(scores, outcome)
                x, y = hits / (objects or np.nan), hits / detections
            some = np.unique(np.geomspace(1, max(len(x), 1), POINTS).astype(int))[: len(x)] - 1
            axes.plot(x[some], y[some], color=f"C{number - 1}" if number else GREY, label=_text(name))
        if protocol == "caltech":
            axes.set(xlim=(0.005, 10), ylim=(1, 100), xscale="log", yscale="log")
            axes.set(xlabel="false positives per image", ylabel="miss rate, %")
            axes.set_yticks(ticks := [1, 2, 5, 10, 20, 30, 50, 100], map(str, ticks))
        else:
            axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="recall", ylabel="precision")
        axes.set_title(_text(fill(label, TITLE_WIDTH)))
        if protocol == "caltech" or not drawn:
            axes.legend(frameon=False, loc="lower left")
        drawn[label] = _svg(figure)
    return drawn


def reliability(found: Found, truths: Mapping[str, Truth], protocol: str) -> str | None:
    """How often detections of each probability are right, by class and in all. None if they are too few."""
    judged = np.concatenate([outcomes(own, truths[label], protocol) for label, own in found.items()])
    scores = Detections.concatenate(found.values()).score
    classes = np.repeat(np.arange(len(found)), list(map(len, found.values())))
    together = _binned(scores, judged)
    if len(together[0]) < 2:
        return None
    figure, axes = _chart(4, 4)
    axes.plot([0, 1], [0, 1], ":", color="black", label="perfect")
    for number in range(len(found) if len(found) > 1 else 0):
        own = classes == number
        axes.plot(*_binned(scores[own], judged[own]), color="0.8", label=None if number else "each class")
    axes.plot(*together, "o-", label="all classes")
    axes.set(xlabel="score", ylabel="share that is right")
    axes.legend(frameon=False)
    return _svg(figure)


def _binned(scores: np.ndarray, judged: np.ndarray) -> list[np.ndarray]:
    scores, right = scores[judged != IGNORED], 1.0 * (judged[judged != IGNORED] == TRUE)
    counts, *sums = (np.histogram(scores, BINS, weights=weights)[0] for weights in (None, scores, right))
    return [own[counts >= MIN_IN_BIN] / counts[counts >= MIN_IN_BIN] for own in sums]


def _chart(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _text(text: str) -> str:
    """Not mathematics, and short enough for a panel."""
    return (text if len(text) <= 28 else f"{text[:27]}\N{HORIZONTAL ELLIPSIS}").replace("$", r"\$")


def _svg(figure: Figure) -> str:
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content := BytesIO(), format="svg", metadata={"Date": None})
    return data_url(content.getvalue(), "svg+xml")
