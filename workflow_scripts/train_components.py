from pathlib import Path

from mocodet.core import hdf5
from mocodet.evolve.components import corrections, train_components
from mocodet.evolve.examples import Examples
from mocodet.evolve.selection import Selection
from mocodet.evolve.store import PART_MAPS
from mocodet.learners.folds import generator
from mocodet.settings import ComponentSettings
from mocodet.workflow.job import run
from mocodet.workflow.stores import open_store


def job(
    out: Path,
    label: str,
    calibration: Path,
    start: Path,
    selection: Path,
    seed: int,
    evolve_parts: bool,
    settings: ComponentSettings,
    **blocks,
):
    candidates, store = open_store(label, **blocks)
    examples, logits = hdf5.load(calibration, "examples", Examples), hdf5.load(start, "score")
    selections = hdf5.load(selection, "selections", tuple[Selection, ...])
    parts, rng = store.map_columns(PART_MAPS) if evolve_parts else [], generator(seed, "components", label)
    detectors = train_components(
        store, examples, candidates.component, logits, selections, settings, rng, parts
    )
    changes = corrections(detectors, store, candidates.component, examples.fold)
    hdf5.save(
        out, detectors=detectors, mocos=store.mocos, score=logits + changes[:, 0], part_changes=changes[:, 1:]
    )


run(job, snakemake)
