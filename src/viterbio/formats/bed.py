"""BED: 0-based, half-open intervals with a name each."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from viterbio.formats.rows import Choices, Intervals, format_rows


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
