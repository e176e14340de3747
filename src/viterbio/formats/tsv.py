"""Tab-separated tables, in which users' text stays text in a spreadsheet or a data frame."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from viterbio.formats.rows import Choices, Intervals, format_rows


def escape(text: str) -> str:
    """Return `text` as one field that no spreadsheet takes for a formula."""
    if len(text) > 1 and text[0] in "=+-@":
        text = "'" + text
    if '"' in text or not text.isprintable():
        return '"' + text.replace('"', '""') + '"'
    return text


def format_line(fields: Iterable[str]) -> bytes:
    """Return one line of text fields, such as a header."""
    return ("\t".join(map(escape, fields)) + "\n").encode()


def format_probabilities(intervals: Intervals, probabilities: NDArray[np.float64]) -> Iterator[bytes]:
    """Yield a line for each interval and its row of the (intervals, columns) `probabilities`."""
    records, starts, ends = intervals
    return format_rows(Choices([*map(escape, records.texts)], records.codes), starts, ends, probabilities)
