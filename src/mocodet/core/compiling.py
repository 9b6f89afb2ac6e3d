"""Saying what the first detection after installation waits for."""

import logging
from functools import cache

from numba.core import event

log = logging.getLogger(__name__)


@cache
def announce_compiling() -> None:
    """From now on, the first kernel that is not found on disk logs a warning."""
    event.register("numba:compile", _Listener())


class _Listener(event.Listener):
    has_spoken = False

    def on_start(self, event: event.Event) -> None:
        if not self.has_spoken and event.data["dispatcher"].py_func.__module__.startswith("mocodet."):
            self.has_spoken = True
            log.warning("mocodet is compiling its kernels, which takes some seconds; later runs reuse them")

    def on_end(self, event: event.Event) -> None:
        pass
