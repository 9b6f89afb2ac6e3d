"""The plot of a comparison."""

from io import BytesIO

import pandas as pd
from matplotlib.figure import Figure

from mocodet.report.comparison import MEAN


def plot_comparison(table: pd.DataFrame, title: str) -> bytes:
    """A PNG of each variant's mAP, with the interval of its gain over the first, and any published figure."""
    means = table[table["label"] == MEAN].reset_index()
    figure = Figure(figsize=(7.5, 1.6 + 0.3 * len(means)), layout="constrained")
    axes, first = figure.subplots(), means["ap"][0]
    axes.axvline(first, color="0.8", linewidth=1)
    axes.hlines(means.index, first + means["low"], first + means["high"], color="C0")
    axes.plot(means["ap"], means.index, "o", color="C0", label="measured, with the 95% interval of the gain")
    if means["published"].notna().any():
        axes.plot(means["published"], means.index, "x", color="C1", label="published")
    axes.set_yticks(means.index, means["variant"])
    axes.set(xlabel="mAP", ylim=(len(means) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(png := BytesIO(), format="png", dpi=120)
    return png.getvalue()
