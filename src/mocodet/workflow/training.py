"""Training on one's own images: naming and saving a run, saying what is to come, and running it."""

import csv
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.core.protocols import PROTOCOLS
from mocodet.jobs.annotations import read_images
from mocodet.jobs.run import RunSettings
from mocodet.learners.folds import UNSEEN
from mocodet.workflow import launch
from mocodet.workflow.config import Config, load_config
from mocodet.workflow.delivery.pruning import is_delivered, listed_by, tidy
from mocodet.workflow.estimate import cost_of
from mocodet.workflow.planning.downloads import missing_models
from mocodet.workflow.planning.index import indexed
from mocodet.workflow.planning.inputs import forget_data, sides_of
from mocodet.workflow.planning.plan import Plan
from mocodet.workflow.planning.record import Record
from mocodet.workflow.planning.sources import source_of
from mocodet.workflow.progress.forecast import Forecast
from mocodet.workflow.saved import NAME, RESERVED, merge, save_run, saved_runs

DEFAULTS = {"baseline": {"source": "train"}, "data": {"protocol": "voc12"}}
PEDESTRIAN_DEFAULTS = {"baseline": {"source": "hog-lbp"}, "data": {"protocol": "caltech"}}


def train_on(datasets: Sequence[StrPath], name: str | None, given: Mapping[str, Any], cores: int) -> Path:
    """Train on some folders with the `given` settings, and return the file of the run's figures."""
    if not datasets:
        raise InputError("no data set was given")
    first, *more = (Path(folder).resolve() for folder in datasets)
    if not name:
        name = re.sub(r"[^\w.+-]+", "-", first.name).strip(".+-")
        check_free(name, lambda saved: Path(saved).resolve() == first)
    given = merge(given, {"data": {"folder": str(first), "more": list(map(str, more))}})
    forget_data()
    data = load_config({}, {name: given}).run(name).data
    pedestrians = indexed(data.folders, data.format)[0].format == "caltech"
    defaults = PEDESTRIAN_DEFAULTS if pedestrians else DEFAULTS
    if not pedestrians and _saved_folder(name):
        # A whole saved run that names no protocol means config.yaml's, here as it does to Snakemake.
        defaults = {key: own for key, own in defaults.items() if key != "data"}
    return train(name, given, defaults, cores)


def train(name: str, given: Mapping[str, Any], defaults: Mapping[str, Any], cores: int) -> Path:
    """`given` settings replace those that are saved, and `defaults` only fill in for missing ones."""
    with launch.locked() as lock:
        saved, folder = saved_runs(name).get(name, {}), Path("results", name)
        settings = merge(saved if "extends" in saved else merge(defaults, saved), given)
        config = load_config({}, {name: settings})
        print(_outlook(config, name, cores), file=sys.stderr)
        save_run(name, settings)
        run = config.run(name)
        final = folder / PROTOCOLS[run.data.protocol].final_file
        earlier, log = listed_by([name]), folder / "snakemake.log"
        if missing_models(run, config.downloads):  # there is no plan before they are downloaded
            launch.launch([final], cores, log, lock)
        elif not is_delivered(name, plan := Plan(run).record):
            _warn_of_new_test_images(folder / "split.csv", plan)
            launch.launch([final], cores, log, lock, _forecast(run, plan, cores))
        tidy(name, earlier)
    return final


def check_free(name: str, is_same_data: Callable[[str], bool]) -> None:
    """Refuse a folder of `results/` that holds anything but a run on this data, or a config for one."""
    if name and name not in RESERVED:
        if folder := _saved_folder(name):
            if is_same_data(folder):
                return
        elif {path.name for path in Path("results", name).glob("[!.]*")} <= {NAME}:
            return
    raise InputError(f"results/{name} is in use for something else; choose a --name")


def _saved_folder(name: str) -> str | None:
    data = saved_runs(name).get(name, {}).get("data")
    return str(data["folder"]) if isinstance(data, dict) and "folder" in data else None


def _warn_of_new_test_images(split: Path, plan: Record) -> None:
    """Those that the run's earlier results, whose `split` this is, were trained on."""
    if not split.exists():
        return
    with split.open(encoding="utf-8", errors="replace", newline="") as file:
        trained_on = {row.get("image", "") for row in csv.DictReader(file) if row.get("split") == "train"}
    images = read_images(plan.inputs.whole_images)
    if moved := sorted(trained_on.intersection(images.name[images.fold == UNSEEN])):
        print(
            f"{len(moved)} of the earlier training images, such as {moved[0]}, are now test images. "
            "The new detector does not learn from them, but do not score the earlier one on them",
            file=sys.stderr,
        )


def _forecast(run: RunSettings, plan: Record, cores: int) -> Forecast:
    training, test = sides_of(run.data, source_of(run))
    return Forecast(cost_of(run, training, test, cores).seconds, plan)


def _outlook(config: Config, name: str, cores: int) -> str:
    """It also finds every fault in the settings and the data."""
    run = config.run(name)
    training, test = sides_of(run.data, source_of(run))
    lines = [f"{training.format} format: {len(training.images)} training and {len(test.images)} test images"]
    if not missing_models(run, config.downloads):
        lines.append(f"Classes: {', '.join(Plan(run).record.inputs.labels)}")
        minutes = cost_of(run, training, test, cores).minutes
        lines.append(f"From scratch this takes about {minutes} min on {cores} cores")
    return "\n".join(lines)
