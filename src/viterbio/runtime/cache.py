"""Compiled kernels on disk, in a folder that any number of processes and machines may share.

Numba's own cache numbers its files through an index, so two processes can take one number and later run each
other's code. Here an entry is one file, named by a hash of all that shaped its code. Writers of one name
write equivalent code, and a rename publishes it whole, so nothing needs a lock.
"""

import hashlib
import itertools
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.registry import CPUDispatcher, cpu_target
from numba.np import numpy_support

from viterbio.runtime import machine_code
from viterbio.runtime.cache_folder import VERSIONS, cache_folder
from viterbio.runtime.processor import PROCESSOR, VECTOR_BYTES
from viterbio.runtime.uncached import PRIVATE_NAME_FAULTS, warn_of_numba, warn_once

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_LEVEL_TARGET = (PROCESSOR.llvm_name, "")
_IMPORT = re.compile(r"^from (viterbio\S*) import (\([^)]*\)|.*)", re.MULTILINE)


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Give one of Numba's dispatchers our cache. All use of its private names starts here."""
    if not isinstance(dispatcher._cache, NullCache):
        raise TypeError("a dispatcher's cache is no longer where it was")
    _target()
    dispatcher.__class__, dispatcher._cache = _Kernel, KernelCache(function)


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

    def _compilation_chain_init_hook(self) -> None:
        """Numba's searches all installed packages for extensions, and our kernels use none."""

    def typeof_pyval(self, value: Any) -> Any:
        kind = _type_of(value)
        self._types_active_call.add(kind)
        return kind


class KernelCache(NullCache):  # type: ignore[misc]
    """The entries of one function. Numba's dispatcher calls the two public methods, one thread at a time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        # Read now: by the first call, the files may no longer hold the source that was imported.
        self._source = source_digest(function.__module__)
        self._root, self._works = cache_folder(), True

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._load(signature, context)
        except PRIVATE_NAME_FAULTS as error:
            self._give_up(error)
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if _has_named_tuple(compiled.signature.return_type):
            # Numba looks up the class with Python code, and goes on without it if a signal's handler raises.
            raise TypeError(f"{self._name} returns a named tuple, which crashes at Ctrl-C: use `returning`")
        try:
            if self._works:
                self._save(signature, compiled)
        except PRIVATE_NAME_FAULTS as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        self._works = False
        warn_of_numba(error)

    def _load(self, signature: Any, context: Any) -> Any:
        # No `context.refresh()`: its imports, which only compiling needs, would be half of our start-up.
        for target in (_target(), _LEVEL_TARGET):
            if self._root and (entry := _read(self._root / self._entry(signature, target))):
                return machine_code.unpack(entry, context)
        # Numba is about to compile. It tells symbols apart by a counter that starts at 1 in every process,
        # and of two symbols with one name, one would serve for both.
        FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(7)))
        return None

    def _save(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Such as a large array, which should be an argument.
            warn_once(f"{self._name} holds an address in this process")
        elif self._root is None:
            warn_once("there is no home folder. Set VITERBIO_CACHE_DIR")
        else:
            path = self._root / self._entry(signature, _target())
            try:
                _write(path, machine_code.pack(compiled))
            except OSError as error:
                warn_once(f"{self._root}: {error.strerror}. Set VITERBIO_CACHE_DIR to another folder")

    def _entry(self, signature: Any, target: tuple[str, str]) -> Path:
        processor = (binding.get_process_triple(), *target, PROCESSOR.level, VECTOR_BYTES)
        options = (numba.config.BOUNDSCHECK, numba.config.OPT)
        sources = (self._source, source_digest(machine_code.__name__))
        key = repr((sources, VERSIONS, processor, options, [*map(_describe, signature)]))
        return Path(self._source[:16], f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}")


@cache
def _target() -> tuple[str, str]:
    """Return the name and features that Numba compiles for: the level's, unless Numba was set up before us.

    It is asked once and early, since a change to any NUMBA_ variable resets the name that it reports.
    """
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, features


def _type_of(value: Any) -> Any:
    """Do as `numba.typeof`, which for any array imports `numpy.ma`."""
    if type(value) is np.ndarray:
        element, layout = numpy_support.from_dtype(value.dtype), numpy_support.map_layout(value)
        return numba.types.Array(element, value.ndim, layout, readonly=not value.flags.writeable)
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types([*map(_type_of, value)], type(value))
    return numba.typeof(value)


def _describe(kind: Any) -> Any:
    """Return a Numba type as plain data. A named tuple's text leaves out its module and its fields."""
    if isinstance(kind, numba.types.BaseTuple):
        return getattr(kind, "instance_class", None), getattr(kind, "fields", None), [*map(_describe, kind)]
    return str(kind)


def _has_named_tuple(kind: Any) -> bool:
    return isinstance(kind, numba.types.BaseNamedTuple) or (
        isinstance(kind, numba.types.BaseTuple) and any(map(_has_named_tuple, kind))
    )


@cache
def source_digest(module: str) -> str:
    """Return a hash of a module's source, and of all that it imports from viterbio."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imported = []
    for parent, names in _IMPORT.findall(source):
        members = (f"{parent}.{name}" for name in re.findall(r"\w+", names))
        imported += [parent, *(member for member in members if member in sys.modules)]
    return hashlib.sha256("".join([source, *map(source_digest, imported)]).encode()).hexdigest()


def _checksum(path: Path, entry: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + entry).digest()


def _read(path: Path) -> bytes | None:
    """Return an entry, or None if it is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    entry = stored[_CHECKSUM_BYTES:]
    return entry if stored.startswith(_checksum(path, entry)) else None


def _write(path: Path, entry: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.urandom(8).hex()}")
    try:
        partial.write_bytes(_checksum(path, entry) + entry)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
