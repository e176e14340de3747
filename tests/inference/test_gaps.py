import re

import numpy as np
import pytest

from viterbio.inference.records.gaps import cut_gaps
from viterbio.sequences.gaps import find_gaps


@pytest.mark.parametrize("seed", range(20))
def test_sampling_finds_exactly_the_gaps(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0, 1, 49, 50, 99, 100, 101, 149, 150, 400], 60)
    sequence = b"A".join(rng.choice(np.frombuffer(b"Nn", np.uint8), length).tobytes() for length in lengths)
    assert find_gaps(sequence).tolist() == [list(gap.span()) for gap in re.finditer(b"[Nn]{100,}", sequence)]


def test_intervals_are_trimmed_split_and_dropped():
    gaps = np.array([[0, 2], [4, 6], [9, 20], [20, 25]])
    pieces = cut_gaps(np.array([0, 10, 15, 22]), np.array([10, 15, 22, 30]), gaps)
    assert [part.tolist() for part in pieces] == [[2, 6, 25], [4, 9, 30], [0, 0, 3]]
