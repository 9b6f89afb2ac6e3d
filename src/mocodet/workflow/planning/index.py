"""A data set, read once for as long as none of its files changes."""

import json
import logging
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from mocodet.core.files import write_text
from mocodet.data.dataset import Dataset
from mocodet.data.folder import Folder
from mocodet.data.read import read_datasets
from mocodet.data.summary import summarise
from mocodet.jobs.cache import digest, table_path
from mocodet.workflow.code import code_digest

log = logging.getLogger(__name__)

MAX_NOTES = 10


@cache
def indexed(folders: tuple[str, ...], format: str | None) -> tuple[Dataset, Path]:
    """The data set of one or more folders, and the file that it is saved in."""
    states = [(Path(folder).resolve(), _file_states(folder)) for folder in folders]
    saved = table_path(digest([states, format, code_digest(indexed)]))
    if not saved.exists():
        dataset = read_datasets(folders, format)
        for note in dataset.notes[-MAX_NOTES:]:
            log.warning(note)
        if len(dataset.notes) > MAX_NOTES:
            log.warning("%d more notes on the data set: see `mocodet check`", len(dataset.notes) - MAX_NOTES)
        tables = [table.to_dict("list") for table in (dataset.images, dataset.boxes, dataset.unrepaired)]
        write_text(saved, json.dumps([str(dataset.root.resolve()), *tables, summarise(dataset)]))
    root, *columns, summary = json.loads(saved.read_bytes())
    images, boxes, written = map(pd.DataFrame, columns)
    return Dataset(Path(root), summary["format"], images, boxes, written=written), saved


def read_summary(saved: Path) -> dict[str, Any]:
    """What `mocodet check` says of the data set."""
    return json.loads(saved.read_bytes())[-1]


def _file_states(folder: str) -> str:
    files = (Path(folder, file) for file in Folder(Path(folder)).files)
    stats = {str(file): file.stat() for file in files if file.exists()}
    return ascii(
        sorted((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items())
    )
