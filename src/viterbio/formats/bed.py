"""BED: 0-based, half-open intervals with a name each."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import FormatError
from viterbio.formats.interval_labels import Interval
from viterbio.formats.rows import Choices, Intervals, format_rows
from viterbio.formats.text import BYTE_ORDER_MARK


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


def read_bed(lines: Iterable[tuple[int, str]], source: str, label: str | None = None) -> Iterator[Interval]:
    """Yield the intervals of numbered lines, each with `label`, or else with its name as its label."""
    for number, line in lines:
        line = line.removeprefix(BYTE_ORDER_MARK)
        if line.startswith("#"):
            continue
        fields = line.split("\t", 4)
        try:
            start, end = int(fields[1]), int(fields[2])
        except (IndexError, ValueError):
            if is_preamble(line):
                continue
            fields = line.split()
            start, end = _coordinates(fields, f"{source}, line {number}")
        name = label or (fields[3].strip() if len(fields) > 3 else "")
        if not name:
            raise FormatError(
                f"{source}, line {number}: there is no label in the fourth column. "
                "If every interval has one label, name it with --interval-label"
            )
        yield number, fields[0].strip(), start, end, name, 0


def is_preamble(line: str) -> bool:
    """Return whether a line is blank, a comment, a genome browser's setting or the titles of the columns."""
    words = line.lower().split()
    if not words or words[0].startswith("#") or words[0] in ("track", "browser"):
        return True
    return len(words) > 2 and words[1].endswith("start") and words[2].endswith(("end", "stop"))


def _coordinates(fields: list[str], place: str) -> tuple[int, int]:
    try:
        return int(fields[1]), int(fields[2])
    except (IndexError, ValueError):
        raise FormatError(
            f"{place}: {' '.join(fields)[:60]!r} is not BED, which has a record, two whole numbers and a "
            "label, with tabs between. Give labels as BED, GFF3 or FASTA"
        ) from None
