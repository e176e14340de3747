"""Where the cache is, and which levels of instructions `viterbio compile` has built in it."""

import hashlib
import os
import stat
import sys
from pathlib import Path

import llvmlite
import numba
import numpy as np

VERSIONS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)


def cache_folder() -> Path | None:
    """Return where entries go. They are code, so with no folder of the user's own there is no cache."""
    if chosen := os.environ.get("VITERBIO_CACHE_DIR"):
        return Path(chosen).absolute()
    usual = (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"))  # noqa: PTH111
    return next((Path(folder, "viterbio") for folder in usual if Path(folder).is_absolute()), None)


def mark_as_built(folder: Path, level: str) -> None:
    (folder / f"{level}.{_installation()}.built").touch()


def level_to_run(levels: list[str]) -> str:
    """Return the first of these levels, unless a read-only cache has only a later one built."""
    folder = cache_folder()
    if folder is None or not _is_read_only(folder):
        return levels[0]
    marks = {path.name for path in folder.glob("*.built")}
    ours = _installation() if marks else ""
    return next((level for level in levels if f"{level}.{ours}.built" in marks), levels[0])


def _is_read_only(folder: Path) -> bool:
    try:
        # The mode counts too: a container often runs as root, whom it does not bind.
        return not (folder.stat().st_mode & stat.S_IWUSR and os.access(folder, os.W_OK))
    except OSError:
        return False


def _installation() -> str:
    """Return a hash of the versions and of all our source, so that an upgrade outdates a mark."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return hashlib.sha256(b"".join([repr(VERSIONS).encode(), *sources])).hexdigest()[:16]
