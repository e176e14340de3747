"""The decorators that hold viterbio's Numba options."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

import numba

from viterbio.errors import ViterbioError
from viterbio.runtime import processor  # noqa: F401 (it tells Numba what to compile for)
from viterbio.runtime.uncached import PRIVATE_NAME_FAULTS, warn_of_numba

if numba.config.DISABLE_JIT:
    raise ViterbioError("NUMBA_DISABLE_JIT is set, and viterbio's kernels run only when compiled: unset it")

Fields: TypeAlias = tuple[Any, ...]  # Those of a named tuple, in a plain one.

_Arguments = ParamSpec("_Arguments")
_Named = TypeVar("_Named")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls: on first use, without the GIL, and cached on disk."""
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} is a closure, whose variants the cache cannot tell apart")
    dispatcher = numba.njit(**_OPTIONS)(function)
    try:
        from viterbio.runtime.cache import attach_cache

        attach_cache(dispatcher, function)
    except PRIVATE_NAME_FAULTS as error:
        warn_of_numba(error)
    return cast(_Function, dispatcher)


def returning(
    named: Callable[..., _Named],
) -> Callable[[Callable[_Arguments, Fields]], Callable[_Arguments, _Named]]:
    """Name the fields that a kernel returns. Ctrl-C would crash the process if the kernel did so itself."""
    return lambda compiled: lambda *arguments, **keywords: named(*compiled(*arguments, **keywords))


def inline(function: _Function) -> _Function:
    """Compile a function into the kernels that call it. It cannot allocate, so it counts no references."""
    return cast(
        _Function, numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


def allocating(function: _Function) -> _Function:
    """Compile a function that makes arrays for the kernels that call it."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
