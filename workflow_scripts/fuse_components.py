from pathlib import Path

from mocodet.core import hdf5
from mocodet.evolve.components import ComponentDetectors
from mocodet.evolve.examples import Examples
from mocodet.evolve.fusion import fusion_features, train_fusion
from mocodet.learners.folds import apply_linear
from mocodet.moco.descriptor import Moco
from mocodet.settings import FusionSettings
from mocodet.stages.iteration import Evolved
from mocodet.workflow.job import run


def job(
    out: Path,
    label: str,
    candidates: Path,
    calibration: Path,
    previous: Path,
    components: Path,
    settings: FusionSettings,
):
    examples = hdf5.load(calibration, "examples", Examples)
    detectors = hdf5.load(components, "detectors", tuple[ComponentDetectors, ...])
    scores = hdf5.load(components, "score"), hdf5.load(previous, "score")
    x = fusion_features(*scores, hdf5.load(candidates, "candidates/component"), len(detectors[0].own))
    trainings = map(examples.training, range(len(detectors)))
    fusion = examples.recentred([train_fusion(x[rows], examples[rows], settings) for rows in trainings], x)
    model = Evolved(hdf5.load(components, "mocos", dict[str, Moco]), detectors, fusion)
    score = apply_linear(fusion, x, examples.fold)[:, 0]
    hdf5.save(out, model=model, score=score, part_changes=hdf5.load(components, "part_changes"))


run(job, snakemake)
