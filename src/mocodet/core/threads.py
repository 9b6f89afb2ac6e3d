"""Holding BLAS and OpenMP to one thread."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager:
    """The products are too small to share out."""
    return _threads().limit(limits=1)


@cache
def _threads() -> ThreadpoolController:
    import_module("scipy.linalg")  # whose BLAS the kernels load later
    return ThreadpoolController()
