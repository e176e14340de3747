"""The decorators that hold viterbio's Numba options."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls: on first use, without the GIL, and cached on disk."""
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder())
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Numba found nowhere to write.
        return cast(_Function, numba.njit(**_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual_folder


def inline(function: _Function) -> _Function:
    """Compile a function into the kernels that call it. It cannot allocate, so it counts no references."""
    return cast(
        _Function, numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


def allocating(function: _Function) -> _Function:
    """Compile a function that makes arrays for the kernels that call it."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


@cache
def _cache_folder() -> Path:
    # Numba notices edits to a kernel's own file only, so the folder's name covers all that it may call.
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("VITERBIO_CACHE_DIR") or Path(user_cache, "viterbio"), digest.hexdigest()[:16])
