"""Batches of records, worked on side by side and written in order."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeVar

from viterbio.formats.sequences.batches import RecordBatch
from viterbio.engine.batching import batch_symbols, stays_here
from viterbio.model.hmm import HMM
from viterbio.runtime import parallel
from viterbio.runtime.parallel import Executor

_OUTPUT_BYTES = 1 << 24  # Of one batch, which waits in memory for its turn.

_Chunk = TypeVar("_Chunk")


def batch_size(model: HMM, bytes_a_symbol: float = 1) -> int:
    """Return how many symbols make a batch, for about so much output."""
    return min(batch_symbols(model), int(_OUTPUT_BYTES / bytes_a_symbol))


def spread_batches(
    work: Callable[[RecordBatch], Iterable[_Chunk]],
    batches: Iterable[RecordBatch],
    threads: int | None,
    executor: Executor,
    bytes_a_symbol: float = 1,
) -> Iterator[_Chunk]:
    """Yield all that `work`, which must be picklable, gives for each batch."""

    def is_large(batch: RecordBatch) -> bool:
        # Only the last record can take a batch far past its size.
        return stays_here(len(batch.sequences[-1]), bytes_a_symbol, executor)

    return chain.from_iterable(parallel.spread(work, batches, threads, executor, is_large, streams=True))
