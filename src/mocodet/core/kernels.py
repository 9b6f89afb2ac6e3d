"""Compiling the kernels with numba, and keeping the result on disk.

numba has no public way to extend its cache, so this module subclasses it.
"""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import caching

from mocodet.core.fingerprint import fingerprint


def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """A decorator: compile on first use, keep the result on disk, and let other threads run meanwhile.

    A kernel is compiled again when a kernel or constant that it uses changes, in whatever file. It is kept
    in the first writable place of `NUMBA_CACHE_DIR`, the package, the user's cache and a private temporary
    folder. Without any, each process compiles it.

    Args:
        options: Those of `numba.njit`.

    Example:
        @kernel(fastmath={"contract"})
        def square(x: float) -> float:
            return x * x
    """

    def decorate(function: F) -> F:
        compiled: Any = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # numba found no place for the cache
            compiled._cache = _Cache(function, compiled)
        return compiled

    return decorate


class _TemporaryLocator(caching.InTreeCacheLocator):
    """Loading from the cache runs its code, so nobody else may be able to write there."""

    def get_cache_path(self) -> str:
        return str(self._private_folder() / self.get_suitable_cache_subpath(self._py_file))

    @staticmethod
    def _private_folder() -> Path:
        folder = Path(tempfile.gettempdir(), f"mocodet-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise PermissionError(f"{folder} is not private")
        return folder


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [*caching.CacheImpl._locator_classes, _TemporaryLocator]


class _Cache(caching.FunctionCache):
    """numba's own key covers only the kernel's file, though all that the kernel uses is compiled into it."""

    _impl_class = _Storage

    def __init__(self, function: Callable, compiled: Callable) -> None:
        super().__init__(function)
        self._compiled = compiled

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        return (*super()._index_key(signature, codegen), fingerprint(self._compiled, signature))
