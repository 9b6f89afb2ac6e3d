"""When to stop evolving, and which iteration to keep."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from mocodet.settings import EvolutionSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decision:
    go_on: bool
    kept: int  # the best iteration so far; 0 is the detector that evolution began with
    gain: float


def decide(deltas: Sequence[float], settings: EvolutionSettings) -> Decision:
    """After iteration R >= 1, from the out-of-fold mAP of iterations 0 to R."""
    done, gain = len(deltas) - 1, deltas[-1] - deltas[-2]
    go_on = done < settings.max_iterations and (gain > settings.xi or done < settings.min_iterations)
    log.info(
        "iteration %d gains %.2f with xi = %g: %s", done, gain, settings.xi, "go on" if go_on else "stop"
    )
    return Decision(go_on, max(range(len(deltas)), key=deltas.__getitem__), gain)
