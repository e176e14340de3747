"""BED: 0-based, half-open intervals with a name each."""

from collections.abc import Iterator

from viterbio.formats.rows import Choices, Intervals, format_rows


def format_bed(intervals: Intervals, names: Choices) -> Iterator[bytes]:
    return format_rows(*intervals, names)
