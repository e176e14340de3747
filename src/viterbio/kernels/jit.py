"""The decorators that hold viterbio's Numba options."""

import hashlib
import os
import re
import sys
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
    numba.config.CACHE_DIR = str(_cache_folder(function.__module__))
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


def _cache_folder(module: str) -> Path:
    # Numba notices edits to a kernel's own file only, so the folder's name covers all that it may call.
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("VITERBIO_CACHE_DIR") or Path(user_cache, "viterbio"), _digest(module)[:16])


@cache
def _digest(module: str) -> str:
    """Return a hash of a module's source, and of all that it imports from viterbio."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imported = re.findall(r"^from (viterbio\S*) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_digest, imported)]).encode()).hexdigest()
