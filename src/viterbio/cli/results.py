"""Sending results to standard output or to the file of -o."""

import os
import stat
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import click

from viterbio.cli.terminal import bars
from viterbio.errors import ViterbioError


def _protect_inputs(output: str, inputs: Iterable[str | None], option: str) -> None:
    """Refuse an `output` that is one of the `inputs` under any name. "-" is a standard stream."""
    for path in inputs:
        # A file that is missing cannot be overwritten, and is reported by whatever reads it.
        with suppress(OSError):
            if path is not None and output != "-":
                status = os.fstat(0) if path == "-" else Path(path).stat()
                if stat.S_ISREG(status.st_mode) and os.path.samestat(status, _status(output)):
                    raise ViterbioError(f"{output} is an input of this command: give {option} another name")


def check_outputs(output: str, *inputs: str | None, others: Mapping[str, str | None] | None = None) -> None:
    """Refuse -o, and `others` by their options, if they cannot be written or are inputs or each other."""
    from viterbio.formats.output import check_writable

    outputs = {option: path for option, path in {"-o": output, **(others or {})}.items() if path is not None}
    claims: dict[object, str] = {}
    for option, output in outputs.items():
        _protect_inputs(output, inputs, option)
        if output != "-":
            check_writable(output)
        elif sys.stdout is None:
            raise ViterbioError(f"standard output is closed: give {option} a file")
        if (place := _identify(output)) and (first := claims.setdefault(place, option)) != option:
            name = "standard output" if "-" in (output, outputs[first]) else output
            raise click.UsageError(
                f"{first} and {option} would both write to {name}: give one another name, or {os.devnull}"
            )


def _identify(output: str) -> object:
    """Return what all names of a file have in common, or None for a device, which takes several writers."""
    try:
        status = os.fstat(1) if output == "-" else _status(output)
    except OSError:
        return os.path.realpath(output)
    return None if stat.S_ISCHR(status.st_mode) else (status.st_dev, status.st_ino)


def _status(output: str) -> os.stat_result:
    """Describe the file that writing would replace: "nowhere/../x" names no file, yet replaces x."""
    return Path(output if Path(output).exists() else os.path.realpath(output)).stat()


def write_all_results(contents: Iterable[tuple[str, Iterable[bytes]]]) -> None:
    """Write several outputs. The files come first, so that a reader that closes the pipe cannot lose them."""
    from viterbio.formats.output import write_files

    contents = list(contents)
    write_files((output, chunks) for output, chunks in contents if output != "-")
    for output, chunks in contents:
        if output == "-":
            write_results(output, chunks)


def write_results(output: str, chunks: Iterable[bytes]) -> None:
    if output != "-":
        from viterbio.formats.output import write_file

        write_file(output, chunks)
        return
    shares_screen = sys.stdout.isatty()
    for chunk in chunks:
        if shares_screen:
            bars.clear()
        rest = memoryview(chunk)
        while rest:  # With PYTHONUNBUFFERED, a write to a nearly full disk stops short without an error.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
