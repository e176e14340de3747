"""Placing further sequences in the columns of a core, by their posteriors with its nearest members."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from viterbio.msa.kernels.consistency import Numbers, place_sequence
from viterbio.msa.kernels.pairs import PairModel, match_posteriors
from viterbio.profiles.align import Places
from viterbio.profiles.kernels.layout import SUMS, WIDTH
from viterbio.runtime import parallel
from viterbio.runtime.arrays import Bytes, Singles
from viterbio.runtime.parallel import Executor

Placed: TypeAlias = tuple[Places, Singles]

# A sequence takes neighbours until their likeness adds up to enough, so a remote one gets more.
_ENOUGH, _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 1.0, 3, 24
_LIKENESS_FLOOR = 0.05
_TASK_RESIDUES = 250_000


class Member(NamedTuple):
    codes: Bytes
    columns: Numbers


def place_beside(
    core: Sequence[Member],
    sequences: Sequence[Bytes],
    likeness: Singles,
    model: PairModel,
    threads: int | None,
    executor: Executor,
) -> list[Placed]:
    """`sequences` come longest first, and `likeness` is (sequences, core)."""
    count = min(-(-sum(map(len, sequences)) // _TASK_RESIDUES), len(sequences))
    shares = np.array_split(np.arange(len(sequences)), count) if count else []
    tasks = [([sequences[number] for number in share], likeness[share]) for share in shares]
    parts = parallel.spread(partial(_place, core, model), tasks, threads, executor)
    return [placed for part in parts for placed in part]


def _place(core: Sequence[Member], model: PairModel, task: tuple[list[Bytes], Singles]) -> list[Placed]:
    (sequences, likeness), width = task, max(int(member.columns[-1]) for member in core) + 1
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_MOST_NEIGHBOURS]
    alike = np.take_along_axis(likeness, nearest, axis=1).clip(0)
    spare = (alike.cumsum(axis=1) - alike >= _ENOUGH) & (np.arange(alike.shape[1]) >= _FEWEST_NEIGHBOURS)
    nearest[spare], shares = -1, (alike + _LIKENESS_FLOOR) ** 2 * ~spare
    shares /= shares.sum(axis=1, keepdims=True)
    links: list[list[tuple[Numbers, Numbers, Singles]]] = [[] for _ in sequences]
    for rank, member in enumerate(core):  # The sequences that it is near to fill the lanes.
        rows, slots = np.nonzero(nearest == rank)
        for first in range(0, len(rows), WIDTH):
            group = rows[first : first + WIDTH]
            codes = [member.codes, *(sequences[number] for number in group)]
            bounds = np.cumsum([0, *map(len, codes)])
            found = match_posteriors(SUMS, model, np.concatenate(codes), bounds, 1, np.zeros(1, np.int64))
            lanes = np.arange(len(codes), dtype=np.uint8).repeat(np.diff(bounds)).take(found.residues[:, 1])
            by_lane, edges = (
                lanes.argsort(kind="stable"),
                np.bincount(lanes, minlength=len(codes)).cumsum().tolist(),
            )
            theirs, own = found.residues.take(by_lane, axis=0).T
            columns, posteriors = member.columns.take(theirs), found.posteriors.take(by_lane)
            for lane, row in enumerate(group.tolist()):
                part, share = slice(edges[lane], edges[lane + 1]), shares[row, slots[first + lane]]
                links[row].append(
                    (own[part] - int(bounds[lane + 1]), columns[part], posteriors[part] * share)
                )
    return [
        place_sequence(len(codes), width, *map(np.concatenate, zip(*parts, strict=True)))
        for codes, parts in zip(sequences, links, strict=True)
    ]
