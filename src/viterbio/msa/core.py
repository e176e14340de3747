"""Aligning a few sequences to each other, by pair posteriors and consistency along a guide tree."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from viterbio.msa.kernels.consistency import Links, Numbers, Residues, add_support, file_links, join, survey
from viterbio.msa.kernels.pairs import Matches, PairModel, match_posteriors
from viterbio.profiles.kernels.layout import SUMS, WIDTH
from viterbio.runtime import parallel
from viterbio.runtime.arrays import Bytes, Floats, Singles
from viterbio.runtime.parallel import Executor

_PAIRS_A_TASK = 32
_ANCHORS = 32  # The third sequences of the consistency.
_LEAST_LINK = 0.01  # Of an alignment's weight.
_CROWDING = 4  # The power of the likeness at which sequences share their weight.


def align_core(
    sequences: Sequence[Bytes], model: PairModel, threads: int | None, executor: Executor
) -> list[tuple[Numbers, Singles]]:
    """Return, for each sequence, its residues' columns and confidences. The longest come first.

    A confidence is the mean posterior of matching the others in the column, and 0 if there are none.
    """
    lengths = np.array([*map(len, sequences)])
    bounds, codes, n = np.append(0, lengths.cumsum()), np.concatenate(sequences), len(sequences)
    owners = np.arange(n, dtype=np.int32).repeat(lengths)
    places = (np.arange(len(codes)) - bounds[owners]).astype(np.int32)
    tasks = [
        (first, np.arange(low, min(low + _PAIRS_A_TASK, last)))
        for first in range(1, n, WIDTH)
        for last in [min(first + WIDTH, n) - 1]
        for low in range(0, last, _PAIRS_A_TASK)
    ]
    found = list(parallel.spread(partial(_compare, model, codes, bounds), tasks, threads, executor))

    is_anchor = np.isin(owners, np.linspace(0, n - 1, min(n, _ANCHORS)).round())
    selves = np.flatnonzero(is_anchor).astype(np.int32)
    residues = Residues(owners, places, np.where(is_anchor, is_anchor.cumsum() - 1, -1).astype(np.int32))
    pairs = [*found, Matches(np.column_stack([selves, selves]), np.ones(len(selves), np.float32))]
    firsts, likeness = np.zeros((n, len(selves) + 2), np.int32), np.zeros((n, n))
    for matches in pairs:
        survey(matches, residues, firsts, likeness)
    likeness = (likeness + likeness.T) / np.sqrt(np.outer(lengths, lengths))
    np.fill_diagonal(likeness, 1.0)
    shares = (1 / (likeness**_CROWDING).sum(axis=1)).astype(np.float32)
    flat = firsts.ravel().cumsum(dtype=np.int32)
    links = Links(flat, np.empty(flat[-1], np.int32), np.empty(flat[-1], np.float32))
    for matches in pairs:
        file_links(matches, residues, shares, links)

    parts = {
        leaf: (links._replace(firsts=row[:-1]), owners == leaf, int(lengths[leaf]))
        for leaf, row in enumerate(flat.reshape(n, -1))
    }
    columns, weights, anchor_shares = places.copy(), shares.tolist(), shares[owners[selves]]
    for kept, gone in _guide_tree(likeness, shares):
        (left, in_left, left_width), (right, in_right, right_width) = parts[kept], parts.pop(gone)
        weights[kept] += weights[gone]
        *maps, joined = join(
            left, right, (left_width, right_width), anchor_shares, _LEAST_LINK * weights[kept]
        )
        columns[in_left], columns[in_right] = maps[0][columns[in_left]], maps[1][columns[in_right]]
        parts[kept] = Links(*joined), in_left | in_right, int(max(maps[0][-1], maps[1][-1])) + 1
    support = np.zeros(len(codes), np.float32)
    for matches in found:
        add_support(matches, columns, support)
    confidences = (support / (np.bincount(columns)[columns] - 1).clip(1)).astype(np.float32)
    return list(zip(np.split(columns, bounds[1:-1]), np.split(confidences, bounds[1:-1]), strict=True))


def _compare(
    model: PairModel, codes: Bytes, bounds: NDArray[np.int64], task: tuple[int, NDArray[np.int64]]
) -> Matches:
    return match_posteriors(SUMS, model, codes, bounds, *task)


def _guide_tree(likeness: Floats, shares: Singles) -> Iterator[tuple[int, int]]:
    """Yield the pairs to join, most alike on average first. The first then stands for both."""
    table, weights = likeness - np.diag(np.full(len(likeness), np.inf)), shares.astype(float)
    for _ in range(len(table) - 1):
        kept, gone = divmod(int(table.argmax()), len(table))
        table[kept] = table[:, kept] = np.average(table[[kept, gone]], axis=0, weights=weights[[kept, gone]])
        table[gone] = table[:, gone] = -np.inf
        weights[kept] += weights[gone]
        yield kept, gone
