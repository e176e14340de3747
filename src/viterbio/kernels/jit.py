"""The decorators that hold viterbio's Numba options."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from viterbio.kernels.cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls: on first use, without the GIL, and cached on disk."""
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} is a closure, whose variants the cache cannot tell apart")
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(_Function, dispatcher)


def inline(function: _Function) -> _Function:
    """Compile a function into the kernels that call it. It cannot allocate, so it counts no references."""
    return cast(
        _Function, numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


def allocating(function: _Function) -> _Function:
    """Compile a function that makes arrays for the kernels that call it."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
