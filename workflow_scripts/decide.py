from pathlib import Path

from mocodet.core import hdf5
from mocodet.core.files import write_text
from mocodet.evolve.convergence import decide
from mocodet.jobs.cache import as_json
from mocodet.metrics.protocols import PROTOCOLS
from mocodet.settings import EvolutionSettings
from mocodet.workflow.job import run


def job(
    out: Path,
    steps: list[Path],
    settings: EvolutionSettings,
    protocol: str,
    plain: Path | None = None,
    earlier: list[Path] | None = None,
):
    def merit(step):
        with hdf5.open_file(step) as file:
            return PROTOCOLS[protocol].sign * hdf5.read(file["step"], "delta", float)

    write_text(out, as_json(decide(list(map(merit, steps)), settings, plain and merit(plain))))


run(job, snakemake)
