"""What the workflow tells a command that follows it, such as `mocodet train`: lines of JSON."""

import json
import os
import sys
from typing import Literal, NamedTuple

FOLLOWED = "MOCODET_FOLLOWED"  # set in the environment by that command


class Event(NamedTuple):
    """A `fault` is the user's, and a `failure` is not. A `verdict` is a line that the user should see.

    `planned` has the `jobs` of each rule, as far as the next checkpoint. `progress` has the `share` of
    a job that is done, with the job's `rule`, and its output as the `text`.
    """

    kind: Literal["planned", "progress", "verdict", "fault", "failure"]
    text: str = ""
    rule: str = ""
    share: float = 0
    jobs: dict[str, int] | None = None

    def announce(self) -> None:
        if FOLLOWED in os.environ:
            sys.stdout.write(json.dumps(self) + "\n")  # in one piece, as all jobs share the pipe
            sys.stdout.flush()

    @classmethod
    def parse(cls, line: str) -> Event | None:
        """None for whatever else a library printed."""
        try:
            return cls(*json.loads(line))
        except ValueError, TypeError:
            return None


VERDICT = {"verdict": True}  # the `extra` of a log message that is one


def done(share: float) -> dict[str, float]:
    """The `extra` of a log message that tells how much of the whole job is done, from 0 to 1."""
    return {"share": float(share)}
