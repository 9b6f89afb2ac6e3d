"""The detections CSV."""

import pandas as pd

from mocodet.files import StrPath, atomic
from mocodet.metrics.overlap import CORNERS

COLUMNS = ["image", "label", "score", *CORNERS]
_FORMULA = r"'*[=+\-@\t\r]"  # how text starts that a spreadsheet would compute


def write_detections(frame: pd.DataFrame, path: StrPath) -> None:
    """Write every number exactly, and an apostrophe before text that looks like a formula."""
    table = frame[COLUMNS].astype({"image": str, "label": str} | dict.fromkeys(CORNERS, float))
    for column in ("image", "label"):
        table[column] = table[column].str.replace(f"^({_FORMULA})", r"'\1", regex=True)
    with atomic(path) as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n")
