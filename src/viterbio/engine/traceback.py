"""Several paths through each sequence: what the n best and the sampled ones have in common."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from viterbio import progress
from viterbio.engine.batch import Batch
from viterbio.engine.blocks import EmissionBlock
from viterbio.engine.kernels.layout import SEQUENCE, START
from viterbio.engine.kernels.traceback import NO_VISIT, Tracebacks
from viterbio.engine.plan import SINGLE, Plan, lengths_of
from viterbio.errors import ViterbioError
from viterbio.runtime.arguments import whole_number
from viterbio.runtime.arrays import Floats, Longs

MAX_PATHS = 1_000_000
MAX_BYTES = 8_000_000_000

_BYTES_A_PATH = 24  # Beside its states.
_CALL_COST = 50_000_000  # Estimated nanoseconds in a kernel between chances to report progress and to stop.


def check_room(batches: Sequence[Batch], n: int) -> int:
    """Return the number of paths a sequence, or refuse it before any work is done."""
    n, itemsize = whole_number(n, "the number of paths", 1, MAX_PATHS), batches[0].tables.state_dtype.itemsize
    cells, sequences = sum(batch.n_positions for batch in batches), sum(map(len, batches))
    if (size := n * (cells * itemsize + sequences * _BYTES_A_PATH)) > MAX_BYTES:
        raise ViterbioError(
            f"{n:,} paths through {cells - sequences:,} symbols take {size / 1e9:,.1f} GB, and "
            f"the limit is {MAX_BYTES // 10**9} GB: ask for fewer paths"
        )
    return n


def empty_tracebacks(batch: Batch, n: int) -> Tracebacks:
    return Tracebacks(
        np.zeros((n, batch.n_positions), batch.tables.state_dtype),
        np.zeros((len(batch), n)),
        np.full((len(batch), n), NO_VISIT),
        np.empty(n, np.int64),
        batch.tables.slot_states,
    )


def follow_back(
    batch: Batch,
    plan: Plan,
    assumed: Floats,
    tracebacks: Tracebacks,
    semirings: tuple[int, ...],
    kernel: Callable[..., tuple[int, Longs]],
    arguments: Callable[[EmissionBlock], tuple[Any, ...]],
) -> tuple[Longs, Floats]:
    """Run a kernel over all windows, last first, each in the first semiring that holds it.

    Return the visits, and what was taken out of each sequence's scores.
    """
    windows = plan.windows[np.argsort(-plan.windows[:, START])]
    costs = np.cumsum(lengths_of(windows)) * (plan.single_cost + 5 * len(tracebacks.slots))
    logs, logged, first, levels = [np.zeros(0, np.int64)], 0, 0, np.zeros(len(batch))
    while first < len(windows):
        stop = int(costs.searchsorted(costs[first] + _CALL_COST))
        for block in batch.blocks(windows[first:stop]):
            np.add.at(levels, block.windows[:, SEQUENCE], block.with_levels(np.zeros(len(block.windows))))
            left = block.windows
            for semiring in semirings:
                recursion = SINGLE[semiring], batch.tables.graph(semiring), block.emitter(semiring)
                count, log = kernel(*recursion, left, assumed, tracebacks, logged, *arguments(block))
                logs.append(log)
                logged, left = logged + len(log), left[count:]
                if not len(left):
                    break
        first = stop
        progress.report(first / len(windows))
    return np.concatenate(logs), levels
