"""BED: 0-based, half-open intervals with a name each."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import FormatError
from viterbio.formats.interval_table import MOST_DIGITS, Block
from viterbio.formats.rows import Choices, Integers, Intervals, format_rows
from viterbio.formats.text import BYTE_ORDER_MARK

_BLOCK_SIZE = 1 << 16  # Characters; the strings of so many stay in the processor's cache.
_COLUMNS = [("record", object), ("start", np.int64), ("end", np.int64), ("name", object)]
_NUMBER = r"[^\S\t]*[-+]?([0-9]+)[^\S\t]*"
_TABBED = re.compile(rf"[^\t]*\t{_NUMBER}\t{_NUMBER}(?:\t|$)")


def format_bed(
    intervals: Intervals,
    names: Choices,
    probabilities: NDArray[np.float64] | None = None,
    extra: Choices | None = None,
) -> Iterator[bytes]:
    """Yield BED4; BED5 with `probabilities`, as scores from 0 to 1000; or BED6 and then `extra` columns."""
    if probabilities is None and extra is None:
        return format_rows(*intervals, names)
    zeros = np.zeros(len(names.codes), np.uint8)
    scores = zeros if probabilities is None else np.rint(1000 * probabilities).astype(np.uint16)
    return format_rows(*intervals, names, scores, *([] if extra is None else [Choices(["."], zeros), extra]))


def read_bed(
    first_line: str, rest: TextIO, source: str, line_number: int, label: str | None = None
) -> Iterator[Block]:
    """Yield the intervals of a stream whose line `line_number` has just been read.

    Each has `label`, or else its name as its label.
    """
    while text := first_line + rest.read(_BLOCK_SIZE) + rest.readline():
        lines = text.replace(BYTE_ORDER_MARK, "").removesuffix("\n").split("\n")
        rows, numbers = _read_lines(lines, source, line_number, named=not label)
        first_line = ""
        line_number += len(lines)
        names = [label] * len(rows) if label else [*map(str.strip, rows["name"].tolist())]
        if not all(names):
            raise FormatError(
                f"{source}, line {numbers[names.index('')]}: there is no label in the fourth column. "
                "If every interval has one label, name it with --interval-label"
            )
        records = [*map(str.strip, rows["record"].tolist())]
        yield Block(numbers, records, rows["start"], rows["end"], names, np.zeros(len(rows), np.uint8))


def is_preamble(line: str) -> bool:
    """Return whether a line is blank, a comment, a genome browser's setting or the titles of the columns."""
    words = line.lower().split()
    if not words or words[0].startswith("#") or words[0] in ("track", "browser"):
        return True
    return len(words) > 2 and words[1].endswith("start") and words[2].endswith(("end", "stop"))


def _read_lines(lines: list[str], source: str, first: int, named: bool) -> tuple[NDArray[Any], Integers]:
    """Return the rows among lines that count from `first`, and their numbers. Most need no tidying."""
    numbers = np.arange(first, first + len(lines))
    columns = _COLUMNS[: 3 + named]
    load = partial(
        np.loadtxt, dtype=columns, comments=None, delimiter="\t", usecols=range(3 + named), ndmin=1
    )
    if min(lines)[:1] > "#":  # No line is blank or a comment: those might load without an error.
        # Before 2.3, NumPy cuts 1.5 to 1 with only a warning.
        with suppress(ValueError), warnings.catch_warnings(action="error"):
            return load(lines), numbers
    tidied = [_tidy(line, source, number) for number, line in enumerate(lines, first)]
    return load(tidied) if any(tidied) else np.empty(0, columns), numbers[[*map(bool, tidied)]]


def _tidy(line: str, source: str, number: int) -> str:
    """Return a line with tabs and a fourth column, or empty if it holds no interval."""
    if line.startswith("#"):
        return ""
    if not (found := _TABBED.match(line)):
        if is_preamble(line):
            return ""
        if not (found := _TABBED.match(line := "\t".join(line.split()))):
            raise FormatError(
                f"{source}, line {number}: {' '.join(line.split())[:60]!r} is not BED, which has a record, "
                "two whole numbers and a label, with tabs between. Give labels as BED, GFF3 or FASTA"
            )
    if len(found[1]) > MOST_DIGITS or len(found[2]) > MOST_DIGITS:
        raise FormatError(f"{source}, line {number}: the interval lies outside any sequence")
    return line + "\t"
