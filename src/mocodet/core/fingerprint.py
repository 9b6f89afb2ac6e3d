"""A digest of all that numba compiles into a kernel, which is the same in every process."""

import hashlib
from collections.abc import Iterable, Iterator
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted


def fingerprint(kernel: Any, signature: Iterable[types.Type]) -> str:
    """Digest a kernel's code and options, the values of its globals, and the same of the kernels it calls.

    Args:
        kernel: A function under the `kernel` decorator.
        signature: The types of its arguments. numba itself overlooks the fields' order in a named tuple.

    Example:
        fingerprint(square, [numba.float64])
    """
    facts = _facts((kernel, *signature), names=[], seen=set())
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()


def _facts(value: Any, names: list[str], seen: set[Any]) -> Iterator[str]:
    """Describe a value. Of a module, only the `names` that the code at hand mentions count."""
    yield type(value).__name__
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, types.NamedTuple | types.NamedUniTuple):
        yield from _facts((value.fields, value.types), names, seen)
    elif isinstance(value, tuple):
        yield f"{len(value)} {getattr(value, '_fields', '')}"
        for member in value:
            yield from _facts(member, names, seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names} {value.co_varnames}"
        yield from _facts(value.co_consts, names, seen)
    elif isinstance(value, ModuleType):
        if (value, *names) not in seen:
            seen.add((value, *names))
            yield from _facts(_look_up(names, vars(value)), names, seen)
    elif is_jitted(value):
        yield value.py_func.__qualname__
        if value not in seen:
            seen.add(value)
            yield from _kernel_facts(value, seen)
    elif callable(value):  # a class or a library's function, whose repr may hold an address
        yield f"{getattr(value, '__name__', '')} {getattr(value, '_fields', '')}"
    else:
        yield repr(value)


def _kernel_facts(kernel: Any, seen: set[Any]) -> Iterator[str]:
    function = kernel.py_func
    for option, setting in sorted(kernel.targetoptions.items()):
        yield f"{option} {sorted(setting) if isinstance(setting, set) else setting}"
    names = sorted(set(_names(function.__code__)))
    used = function.__code__, function.__defaults__, _look_up(names, function.__globals__)
    yield from _facts(used, names, seen)


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that some code mentions, also in its inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _look_up(names: list[str], namespace: dict[str, Any]) -> tuple:
    return tuple(namespace[name] for name in names if name in namespace)
