"""Long arrays of a short unit, such as telomeres and simple satellites, found from the sequence itself.

Many have open frames, and words that look coding. Counted again for each copy, those would make a gene.
"""

from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from viterbio.genes.kernels.layout import IMPURE, PAD, WORD, Lattice, Words
from viterbio.genes.sensors import ContentSensor
from viterbio.genes.strands import Strand
from viterbio.runtime.arrays import Bytes

LONGEST_UNIT, SHORTEST_ARRAY = 20, 300

_LEAST_SHARE = 0.5  # Of the words in an array, those that recur one unit on. A changed base spoils twelve.
_STRIDE, _SECOND_PROBE = 40, 12


class WithoutTandemRepeats(NamedTuple):
    """A `ContentSensor` for which the words of tandem repeats are no evidence either way.

    So a real gene still runs through a repeat, on the strength of its other parts.
    """

    content: ContentSensor

    def fill(self, strand: Strand, gc: Bytes, stops: Bytes, mask_penalty: float, sites: Lattice) -> None:
        if arrays := tandem_arrays(strand.words):
            strand = copy(strand)
            strand.words = strand.words.copy()
            for start, end in arrays:
                strand.words[PAD + start : PAD + end] |= IMPURE
        self.content.fill(strand, gc, stops, mask_penalty, sites)


def tandem_arrays(words: Words) -> list[tuple[int, int]]:
    """Return spans of the strand, which may overlap, where the words recur at a short distance."""
    words = words[PAD:-PAD]
    if len(words) < SHORTEST_ARRAY:
        return []
    probed = sliding_window_view(words, _SECOND_PROBE + LONGEST_UNIT + 1)[::_STRIDE]
    # Only where two probes agree on a unit is the DNA read in full.
    recurs = (probed[:, 1 : LONGEST_UNIT + 1] == probed[:, :1]) & (probed[:, :1] < IMPURE)
    recurs &= probed[:, _SECOND_PROBE + 1 :] == probed[:, _SECOND_PROBE, None]
    rows, units = np.divmod(np.flatnonzero(recurs), LONGEST_UNIT)
    rows, firsts = np.unique(rows, return_index=True)
    arrays: list[tuple[int, int]] = []
    for unit in np.unique(units[firsts] + 1).tolist():
        seeds = rows[units[firsts] + 1 == unit] * _STRIDE
        for near in np.split(seeds, np.flatnonzero(np.diff(seeds) > 2 * SHORTEST_ARRAY) + 1):
            if len(near) > 1:
                low = max(int(near[0]) - 2 * SHORTEST_ARRAY, 0)
                found = _arrays_of(unit, words[low : near[-1] + 2 * SHORTEST_ARRAY])
                arrays += [(low + start, low + end) for start, end in found]
    return arrays


def _arrays_of(unit: int, words: Words) -> list[tuple[int, int]]:
    recurs = (words[unit:] == words[:-unit]) & (words[unit:] < IMPURE)
    sums = np.append(0, recurs.cumsum())
    is_dense = sums[SHORTEST_ARRAY:] - sums[:-SHORTEST_ARRAY] >= _LEAST_SHARE * SHORTEST_ARRAY
    arrays = []
    for first, last in np.flatnonzero(np.diff(is_dense, prepend=False, append=False)).reshape(-1, 2).tolist():
        within = recurs[first : last - 1 + SHORTEST_ARRAY]
        inside = first + np.flatnonzero(within[WORD:] & within[:-WORD])  # One word may recur by chance.
        if len(inside) and (end := int(inside[-1]) + WORD + unit + 1) - inside[0] >= SHORTEST_ARRAY:
            arrays.append((int(inside[0]), end))
    return arrays
