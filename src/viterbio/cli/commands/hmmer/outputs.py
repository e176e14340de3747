"""Several outputs that grow together, in plain text under exactly the names that were given."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from viterbio.cli.results import write_results
from viterbio.errors import ViterbioError
from viterbio.formats.output import is_stream, replacing

Write = Callable[[str], None]


@contextmanager
def open_outputs(paths: Mapping[str, str], inputs: Iterable[str]) -> Iterator[dict[str, Write]]:
    """Yield a writer for each option, except those that lead to the null device, whose text is not needed.

    A pipe gets each text at once. A file appears when the block has succeeded. Several options may name
    standard output, as "-" or in any other way.
    """
    protect(paths, inputs)
    with ExitStack() as stack:
        writers: dict[str, Write] = {}
        for option, path in paths.items():
            if _is_same(path, os.devnull, 1):
                continue
            if path == "-" or (is_stream(path) and _is_same(path, "-", 1)):
                writers[option] = lambda text: write_results("-", [_encoded(text)])
            elif is_stream(path):
                writers[option] = partial(_send, stack.enter_context(Path(path).open("ab")), True)
            else:
                file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
                writers[option] = partial(_send, file, False)
        yield writers


def protect(paths: Mapping[str, str], inputs: Iterable[str]) -> None:
    """Refuse a file that is a folder, an input or another option's output."""
    inputs, claims = list(inputs), dict[str, str]()
    for option, path in paths.items():
        if path == "-":
            if sys.stdout is None:
                raise ViterbioError(f"standard output is closed: give {option} a file")
            continue
        if Path(path).is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        if is_stream(path):
            continue
        real = os.path.realpath(path)
        if any(_is_same(real, given, 0) or _is_member(real, given) for given in inputs):
            raise ViterbioError(f"{path} is an input of this command: give {option} another name")
        if (first := claims.setdefault(real, option)) != option:
            raise ViterbioError(f"{first} and {option} would both write to {path}: give one another name")
        if "-" in paths.values() and _is_same(real, "-", 1) and stat.S_ISREG(os.fstat(1).st_mode):
            raise ViterbioError(f"standard output already goes to {path}: give {option} another name")


def _is_member(path: str, folder: str) -> bool:
    return path.endswith(".hmm") and Path(path).exists() and _is_same(str(Path(path).parent), folder, 0)


def _is_same(one: str, other: str, descriptor: int) -> bool:
    """Return whether two names mean one file, where "-" means that of `descriptor`."""
    with suppress(OSError):
        if one == "-" and sys.stdout is not sys.__stdout__:  # The caller has put an object in its place.
            return False
        statuses = (os.fstat(descriptor) if name == "-" else Path(name).stat() for name in (one, other))
        return os.path.samestat(*statuses)
    return False


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")  # A file's name may be in any encoding.


def _send(file: BinaryIO, at_once: bool, text: str) -> None:
    file.write(_encoded(text))
    if at_once:
        file.flush()
