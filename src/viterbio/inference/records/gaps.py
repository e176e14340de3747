"""Leaving assembly gaps out of results."""

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Integers


def cut_gaps(
    starts: Integers, ends: Integers, gaps: NDArray[np.int64]
) -> tuple[Integers, Integers, Integers]:
    """Return the starts and ends of the pieces of intervals outside `gaps`, and each piece's interval."""
    if not len(gaps):
        return starts, ends, np.arange(len(starts))
    # Stretch k lies between gaps k - 1 and k.
    stretch_starts, stretch_ends = np.append(0, gaps[:, 1]), np.append(gaps[:, 0], np.iinfo(np.int64).max)
    first = stretch_ends.searchsorted(starts, "right")
    counts = stretch_starts.searchsorted(ends, "left") - first
    origins = np.repeat(np.arange(len(starts)), counts)
    stretches = np.arange(len(origins)) + (first - counts.cumsum() + counts)[origins]
    starts = np.maximum(starts[origins], stretch_starts[stretches])
    ends = np.minimum(ends[origins], stretch_ends[stretches])
    kept = starts < ends
    return starts[kept], ends[kept], origins[kept]
