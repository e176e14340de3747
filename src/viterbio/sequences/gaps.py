"""Assembly gaps: runs of N, which the engine reads as missing data and which carry no label."""

import re

import numpy as np
from numpy.typing import NDArray

SHORTEST_GAP = 100

_RUN_OF_N = re.compile(rb"[Nn]*")


def find_gaps(sequence: bytes) -> NDArray[np.int64]:
    """Return (gaps, 2): where each run of at least `SHORTEST_GAP` N, in either case, starts and ends."""
    # Every gap holds two neighbouring samples, so the rest of the sequence is never read.
    stride = SHORTEST_GAP // 2
    sampled_n = (np.frombuffer(sequence, np.uint8)[::stride] | 0x20) == ord("n")
    suspects = np.flatnonzero(sampled_n[:-1] & sampled_n[1:]) * stride
    gaps, index = [], 0
    while index < len(suspects):
        inside = int(suspects[index])
        before = max(inside - stride, 0)
        start = before + len(sequence[before:inside].rstrip(b"Nn"))
        end = run.end() if (run := _RUN_OF_N.match(sequence, inside)) else inside
        if end - start >= SHORTEST_GAP:
            gaps.append((start, end))
        index = int(suspects.searchsorted(end))
    return np.array(gaps, np.int64).reshape(-1, 2)
