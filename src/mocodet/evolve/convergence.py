"""When to stop evolving, and which iteration to keep."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from mocodet.settings import EvolutionSettings

log = logging.getLogger(__name__)

PLAIN = -1  # the candidates' own scores, without appearance or evolution


@dataclass(frozen=True)
class Decision:
    go_on: bool
    kept: int  # the best iteration so far; 0 is the detector that evolution began with; or PLAIN
    gain: float


def decide(deltas: Sequence[float], settings: EvolutionSettings, plain: float | None = None) -> Decision:
    """After iteration R, from the out-of-fold figures of iterations 0 to R, in which more is better."""
    done, gain = len(deltas) - 1, deltas[-1] - deltas[-2:][0]
    go_on = done < settings.max_iterations and (gain > settings.xi or done < settings.min_iterations)
    log.info(
        "iteration %d gains %.2f with xi = %g: %s", done, gain, settings.xi, "go on" if go_on else "stop"
    )
    best = max(range(len(deltas)), key=deltas.__getitem__)
    return Decision(go_on, PLAIN if plain is not None and plain >= deltas[best] else best, gain)
