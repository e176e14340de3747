"""Many sequences as a stream of parcels: batches of whole sequences that threads or workers take one each.

Parcels depend on the model and the sequences' lengths alone, so a result is the same wherever it is computed.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import length_hint
from typing import Any, TypeVar

import numpy as np

from viterbio import parallel
from viterbio.containers import several
from viterbio.errors import SequenceError, ViterbioError
from viterbio.inference.batch import Batch, as_labels, as_list, tables_of
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.plan import lane_cost
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor, Shared

_FEWEST_SYMBOLS, _MOST_SYMBOLS = 1 << 17, 1 << 21
_COST = 50_000_000  # Estimated nanoseconds of one pass.
_LONG = 1 << 24
_WEIGHED_AT_ONCE = 2048  # So few that work starts soon, and they are still in the cache when encoded.
_THREAD_BYTES, _WORKER_BYTES = 1 << 27, 1 << 30

_Result = TypeVar("_Result")


def parcel_size(model: HMM) -> int:
    """Return how many symbols are worth a task. Each task of training fills a table of counts."""
    symbols = min(max(int(_COST / lane_cost(tables_of(model))), _FEWEST_SYMBOLS), _MOST_SYMBOLS)
    return max(symbols, 8 * model.emission_table.size)


def stays_here(symbols: int, bytes_a_symbol: float, executor: Executor) -> bool:
    """Return whether a parcel runs alone: memory should hold one chromosome, and large results stream."""
    if executor is None:
        return symbols > _LONG or symbols * bytes_a_symbol > _THREAD_BYTES
    return symbols * bytes_a_symbol > _WORKER_BYTES


def parcels(
    model: HMM, sequences: Iterable[SequenceLike], labels: Iterable[LabelsLike] | None, threads: int | None
) -> Iterator[Batch]:
    """Yield the sequences encoded, in at least one batch. Without labels, an iterator is read lazily."""
    size, first, scored = parcel_size(model), 0, list[bool]()
    sequences = several(sequences, is_symbol=tables_of(model).encoder.knows)
    if labels is not None:
        sequences, labels = as_list(sequences), as_labels(model, labels)
        if len(labels) != len(sequences):
            raise ViterbioError(f"there are {len(sequences):,} sequences, but labels for {len(labels):,}")
    for run in _runs(sequences, size):
        given = None if labels is None else labels[first : first + len(run)]
        # Other threads are busy with the parcels before this one.
        alone = not first or _weight(run[-1]) > _LONG
        batch = Batch(model, run, threads if alone else 1, given, first)
        scored = scored or [batch.log_scores is not None]
        if scored != [batch.log_scores is not None]:
            raise SequenceError("give either symbols or log emission scores for all sequences", None, first)
        batch.threads, first = threads, first + len(run)
        yield batch
    if not first:
        yield Batch(model, [], threads, labels)


def in_parcels(
    work: Callable[[Batch], _Result],
    model: HMM,
    sequences: Iterable[SequenceLike],
    labels: Iterable[LabelsLike] | None,
    threads: int | None,
    executor: Executor,
) -> list[_Result]:
    """Return `work` of each parcel."""
    if executor is None and type(sequences) is list and len(sequences) == 1:  # Spares a tiny call the rest.
        return [work(Batch(model, sequences, threads, labels))]
    tasks = ((batch,) for batch in parcels(model, sequences, labels, threads))
    return list(on_parcels(work, model, tasks, threads, executor))


def on_parcels(
    work: Callable[..., _Result],
    model: HMM,
    tasks: Iterable[tuple[Any, ...]],
    threads: int | None,
    executor: Executor,
) -> Iterator[_Result]:
    """Yield `work(*task)`. A task starts with a parcel, which may be `Shared`, and arrives under `model`."""

    def is_long(task: tuple[Any, ...]) -> bool:
        return stays_here(len(_parcel_of(task).codes), 0, executor)

    return parallel.spread(partial(_run, work, model), tasks, threads, executor, is_long)


def _run(work: Callable[..., _Result], model: HMM, task: tuple[Any, ...]) -> _Result:
    batch = _parcel_of(task)
    with batch.numbering_errors():
        return work(batch.under(model), *task[1:])


def _parcel_of(task: tuple[Any, ...]) -> Batch:
    batch: Batch = task[0].get() if isinstance(task[0], Shared) else task[0]
    return batch


def _weight(sequence: SequenceLike) -> int:
    return length_hint(sequence) + 1


def _runs(sequences: Iterable[SequenceLike], size: int) -> Iterator[list[SequenceLike]]:
    if not isinstance(sequences, list):
        yield from parallel.gather(sequences, _weight, size)
        return
    # The same runs, without a step of Python for each of a million reads.
    first, weight = 0, 0
    for origin in range(0, len(sequences), _WEIGHED_AT_ONCE):
        some = sequences[origin : origin + _WEIGHED_AT_ONCE]
        ends = (np.fromiter(map(length_hint, some), np.int64, len(some)) + 1).cumsum() + weight
        while (last := int(ends.searchsorted(size))) < len(some):
            yield sequences[first : origin + last + 1]
            first, ends = origin + last + 1, ends - ends[last]
        weight = ends[-1]
    if first < len(sequences):
        yield sequences[first:]
