"""Compiling the kernels with numba."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """A decorator: compile on first use, keep the result on disk, and let other threads run meanwhile."""
    return njit(cache=True, nogil=True, **options)
