"""What the workflow tells a command that follows it, such as `mocodet train`: lines of JSON."""

import json
import os
import sys
from typing import Literal, NamedTuple

FOLLOWED = "MOCODET_FOLLOWED"  # set in the environment by that command


class Event(NamedTuple):
    """`progress` may be skipped and a `verdict` may not. A `fault` is the user's, and a `failure` is not."""

    kind: Literal["progress", "verdict", "fault", "failure"]
    text: str

    def announce(self) -> None:
        if FOLLOWED in os.environ:
            sys.stdout.write(json.dumps(self) + "\n")  # in one piece, as all jobs share the pipe
            sys.stdout.flush()

    @classmethod
    def parse(cls, line: str) -> "Event | None":
        """None for whatever else a library printed."""
        try:
            return cls(*json.loads(line))
        except (ValueError, TypeError):
            return None


VERDICT = {"verdict": True}  # the `extra` of a log message that is one
