"""Sending results to standard output or to the file of -o."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from viterbio.cli.terminal import bars
from viterbio.errors import ViterbioError


def protect_inputs(output: str, *inputs: str | None) -> None:
    """Refuse an `output` that is one of the `inputs` under any name. "-" is a standard stream."""
    for path in inputs:
        # A file that is missing cannot be overwritten, and is reported by whatever reads it.
        with suppress(OSError):
            if path is not None and output != "-":
                status = os.fstat(0) if path == "-" else Path(path).stat()
                if stat.S_ISREG(status.st_mode) and os.path.samestat(status, Path(output).stat()):
                    raise ViterbioError(f"{output} is an input of this command: give -o another name")


def write_results(output: str, chunks: Iterable[bytes]) -> None:
    if output != "-":
        from viterbio.formats.output import write_file

        write_file(output, chunks)
        return
    shares_screen = sys.stdout.isatty()
    for chunk in chunks:
        if shares_screen:
            bars.clear()
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()


def with_header(header: bytes, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield `header` once the first chunk exists, so that a run that fails at once writes nothing."""
    rest = iter(chunks)
    yield header + next(rest, b"")
    yield from rest
