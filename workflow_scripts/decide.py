from pathlib import Path

from mocodet.evolve.convergence import decide
from mocodet.files import write_text
from mocodet.settings import EvolutionSettings
from mocodet.workflow.cache import as_json
from mocodet.workflow.job import run
from mocodet.workflow.steps import load_step


def job(out: Path, steps: list[Path], settings: EvolutionSettings, earlier: list[Path] | None = None):
    write_text(out, as_json(decide([load_step(step).delta for step in steps], settings)))


run(job, snakemake)
