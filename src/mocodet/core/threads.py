"""Holding BLAS and OpenMP to one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Lock

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Within the block, BLAS and OpenMP use one thread, as our products are too small to share out.

    Any number of threads may be in such a block. When the last has left, all limits are as they were.

    Example:
        with one_thread():
            scores = features @ weights
    """
    with _SHARED_LIMIT, _libraries().limit(limits=1):  # OpenMP and MKL have a limit for each thread
        yield


class _SharedLimit:
    """A BLAS with a pool of its own has one limit for the process. The first sets it, the last lifts it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit = _libraries().select(threading_layer="pthreads").limit(limits=1)
            self._holders += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                with self._limit:  # leaving it restores the limits, and lets other threads change them
                    pass


_SHARED_LIMIT = _SharedLimit()


@cache
def _libraries() -> ThreadpoolController:
    import_module("scipy.linalg")  # whose BLAS the kernels load later
    return ThreadpoolController()
