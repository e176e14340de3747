"""bedGraph: 0-based, half-open intervals with a value each."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from viterbio.formats.labels.bed import protect_records
from viterbio.formats.rows import Intervals, format_rows


def format_bedgraph(intervals: Intervals, probabilities: NDArray[np.float64]) -> Iterator[bytes]:
    return format_rows(*protect_records(intervals), probabilities)
