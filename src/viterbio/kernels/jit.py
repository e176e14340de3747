"""The decorators that hold viterbio's Numba options."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

import numba
from numba.core.registry import CPUDispatcher

from viterbio.kernels.cache import KernelCache

Fields: TypeAlias = tuple[Any, ...]  # Those of a named tuple, in a plain one.

_Arguments = ParamSpec("_Arguments")
_Named = TypeVar("_Named")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __call__(self, *arguments: Any) -> Any:
        try:
            return super().__call__(*arguments)
        except SystemError as error:
            # Numba wraps what a signal's handler raises while arrays are returned, as at Ctrl-C.
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            raise cause from None


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls: on first use, without the GIL, and cached on disk."""
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} is a closure, whose variants the cache cannot tell apart")
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher.__class__, dispatcher._cache = _Kernel, KernelCache(function)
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
