"""The most probable paths, in order."""

from collections.abc import Iterable

import numpy as np

from viterbio.inference.batch import Batch, only
from viterbio.inference.best_path import Tracer
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.parcels import on_parcels, parcels
from viterbio.inference.plan import Plan
from viterbio.inference.state_path import StatePath
from viterbio.inference.trails import Followed, ManyPaths, check_room, empty_trails, follow_back
from viterbio.kernels.n_best import TALLIES, Tails, fork_back
from viterbio.kernels.rings import BEST
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor


def n_best(
    model: HMM,
    sequence: SequenceLike,
    n: int,
    *,
    labels: LabelsLike = None,
    threads: int | None = None,
    executor: Executor = None,
) -> list[StatePath]:
    """Return the `n` most probable paths, best first, or all if there are fewer. The first is `viterbi`'s.

    Paths that differ only in their silent states count as different.
    """
    return n_best_many(model, [sequence], n, labels=only(labels), threads=threads, executor=executor)[0]


def n_best_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    n: int,
    *,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> ManyPaths:
    """Return the `n` most probable paths of each sequence."""
    batches = list(parcels(model, sequences, labels, threads))
    n = check_room(batches, n)
    tasks = [(batch, n) for batch in batches]
    return ManyPaths(model, list(on_parcels(_best_trails, model, tasks, threads, executor)))


def _best_trails(batch: Batch, n: int) -> Followed:
    trails, plan = empty_trails(batch, n), Plan(batch.tables, batch.bounds)
    tracer = Tracer(batch, plan, batch.tables.slot_states)
    best_log_probs = tracer.log_probs()
    births, parents, forks, heap = np.empty((4, n), np.int64)
    tails = Tails(np.empty(n), births, parents, forks, heap, np.empty(TALLIES, np.int64))
    visits = follow_back(batch, plan, tracer.borders.assumed, trails, (BEST,), fork_back, tails)
    return Followed(batch.bounds, trails, visits, best_log_probs)
