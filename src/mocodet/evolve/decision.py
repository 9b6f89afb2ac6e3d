"""When to stop evolving, and which iteration to keep."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeInt, TypeAdapter, model_validator

from mocodet.core import hdf5
from mocodet.core.files import StrPath, write_text
from mocodet.core.protocols import PROTOCOLS
from mocodet.jobs.cache import as_json
from mocodet.jobs.events import VERDICT
from mocodet.jobs.job import Job
from mocodet.settings import Settings

log = logging.getLogger(__name__)

PLAIN = -1  # the candidates' own scores, without appearance or evolution


class EvolutionSettings(Settings):
    xi: float = 0.2
    min_iterations: NonNegativeInt = 0
    max_iterations: int = Field(default=6, ge=0, le=50)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_iterations > self.max_iterations:
            raise ValueError("min_iterations must not exceed max_iterations")
        return self


@dataclass(frozen=True)
class Decision:
    go_on: bool
    kept: int  # the best iteration so far; 0 is the detector that evolution began with; or PLAIN
    gain: float

    @classmethod
    def read(cls, path: StrPath) -> Decision:
        return TypeAdapter(cls).validate_json(Path(path).read_bytes())


def decide(merits: Sequence[float], settings: EvolutionSettings, plain: float | None = None) -> Decision:
    """After iteration R, from the out-of-fold figures of iterations 0 to R, in which more is better."""
    done = len(merits) - 1
    gain = merits[done] - merits[done - 1] if done else 0.0
    go_on = done < settings.max_iterations and (gain > settings.xi or done < settings.min_iterations)
    verdict = "go on" if go_on else "stop"
    log.info("iteration %d gains %.2f with xi = %g: %s", done, gain, settings.xi, verdict, extra=VERDICT)
    best = merits.index(max(merits))
    if plain is not None and plain >= merits[best]:
        best = PLAIN
    return Decision(go_on, best, gain)


class DecisionJob(Job):
    name = "decision"
    file = "decision.json"

    evaluation: list[Path]  # of iterations 0 to R
    plain: Path | None = None
    earlier: Path | None = None  # the last decision, which keeps the checkpoints in order
    settings: EvolutionSettings
    protocol: str

    def run(self, out: Path) -> None:
        merits = list(map(self._merit, self.evaluation))
        plain = self._merit(self.plain) if self.plain else None
        write_text(out, as_json(decide(merits, self.settings, plain)))

    def _merit(self, step: Path) -> float:
        with hdf5.open_file(step) as file:
            return PROTOCOLS[self.protocol].sign * hdf5.read(file["step"], "out_of_fold", float)
