"""A plan as it is saved, for the jobs that conclude a run."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from mocodet.core.files import StrPath
from mocodet.jobs.cache import CACHE
from mocodet.jobs.planner import Inputs


class Ending(BaseModel):
    """The detector that keeps a certain number of iterations."""

    steps: list[Path]  # all that it went through; the last has its output
    detector: Path
    stages: list[str]  # the targets that it alone has


class Record(BaseModel):
    run: dict[str, Any]
    inputs: Inputs
    memorised: bool  # whether windows that the baseline was trained on are hidden from measurements
    targets: dict[str, list[Path]]  # the outputs of each stage
    links: dict[str, str]  # and where the run's folder shows them
    jobs: dict[Path, int]  # how many Snakemake has for each of their folders
    opening: list[Path]  # the steps before the first iteration
    iterations: list[Path]  # the step of each
    decisions: list[Path]
    endings: dict[int, Ending]  # by the iterations that they keep
    uses: list[str]  # the digests of all else that its jobs read
    code: str

    @classmethod
    def read(cls, path: StrPath) -> Record:
        return cls.model_validate_json(Path(path).read_bytes())

    def steps(self, done: int, kept: int) -> list[Path]:
        """All that are measured when `done` iterations run and `kept` of them are kept, in order."""
        return list(dict.fromkeys([*self.opening, *self.iterations[:done], *self.endings[kept].steps]))

    def results(self, done: int, kept: int) -> list[Path]:
        """All that the results are then made from."""
        tables = [self.inputs.images, self.inputs.test_boxes, *self.targets["candidates"]]
        files = [*self.decisions[:done], *self.selections(kept), self.endings[kept].detector]
        return self.steps(done, kept) + files + tables

    def selections(self, kept: int) -> list[Path]:
        """Of the last iteration that is kept, or else of the first."""
        return self.targets.get(f"selection-{max(kept, 1)}", [])


def record_path(run: str) -> Path:
    """The plan that the run was last asked for with. The file's time moves only when the plan changes."""
    return Path(CACHE, "runs", f"{run}.json")
