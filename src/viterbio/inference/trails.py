"""Several paths through each sequence: what the n best and the sampled ones have in common."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio import progress
from viterbio.errors import ViterbioError
from viterbio.inference.arguments import whole_number
from viterbio.inference.batch import Batch
from viterbio.inference.plan import SINGLE, Plan, lengths_of
from viterbio.inference.results import Many, Part
from viterbio.inference.state_path import StatePath
from viterbio.kernels.layout import START, Codes
from viterbio.kernels.rings import Floats
from viterbio.kernels.trails import NO_VISIT, Longs, Trails, with_visits
from viterbio.model.hmm import HMM

MAX_PATHS = 1_000_000
MAX_BYTES = 8_000_000_000

_BYTES_A_PATH = 24  # Beside its states.
_CALL_COST = 50_000_000  # Estimated nanoseconds in a kernel between chances to report progress and to stop.


def check_room(batches: Sequence[Batch], n: int) -> int:
    """Return the number of paths a sequence, or refuse it before any work is done."""
    n, itemsize = whole_number(n, "the number of paths", 1, MAX_PATHS), batches[0].tables.state_dtype.itemsize
    cells, sequences = sum(len(batch.codes) for batch in batches), sum(map(len, batches))
    if (size := n * (cells * itemsize + sequences * _BYTES_A_PATH)) > MAX_BYTES:
        raise ViterbioError(
            f"{n:,} paths through {cells - sequences:,} symbols take {size / 1e9:,.1f} GB, and "
            f"the limit is {MAX_BYTES // 10**9} GB: ask for fewer paths"
        )
    return n


def empty_trails(batch: Batch, n: int) -> Trails:
    return Trails(
        np.zeros((n, len(batch.codes)), batch.tables.state_dtype),
        np.zeros((len(batch), n)),
        np.full((len(batch), n), NO_VISIT),
        np.empty(n, np.int64),
        batch.tables.slot_states,
    )


def follow_back(
    batch: Batch,
    plan: Plan,
    assumed: Floats,
    trails: Trails,
    rings: tuple[int, ...],
    kernel: Callable[..., tuple[int, Longs]],
    *arguments: Any,
) -> Longs:
    """Run a kernel over all windows, last first, each in the first ring that holds it. Return the visits."""
    windows = plan.windows[np.argsort(-plan.windows[:, START])]
    costs = np.cumsum(lengths_of(windows)) * (plan.single_cost + 5 * len(trails.slots))
    logs, logged, done = [np.zeros(0, np.int64)], 0, 0
    while done < len(windows):
        stop = int(costs.searchsorted(costs[done] + _CALL_COST))
        for ring in rings:
            recursion = SINGLE[ring], batch.tables.graph(ring), batch.emitter(ring)
            count, log = kernel(*recursion, windows[done:stop], assumed, trails, logged, *arguments)
            logs.append(log)
            logged, done = logged + len(log), done + count
            if done == stop:
                break
        progress.report(done / len(windows))
    return np.concatenate(logs)


class Followed(NamedTuple):
    """The filled trails of a batch. `log_offsets` is what each sequence adds to their log probabilities."""

    bounds: NDArray[np.int64]
    trails: Trails
    visits: Longs
    log_offsets: Floats

    @property
    def log_probs(self) -> Floats:
        return self.trails.log_probs + self.log_offsets[:, None]

    def as_part(self, model: HMM) -> Part[list[StatePath]]:
        bounds, trails, visits, _ = self
        log_probs = self.log_probs

        def make(index: int, columns: NDArray[Any]) -> list[StatePath]:
            def full(states: Codes, visit: int) -> Codes:
                return states if visit == NO_VISIT else with_visits(states, bounds[index], visits, visit)

            rows = zip(columns.T, log_probs[index].tolist(), trails.first_visits[index].tolist(), strict=True)
            return [
                StatePath(model, states, log_prob, full(states, visit))
                for states, log_prob, visit in rows
                if log_prob > -np.inf
            ]

        return Part(trails.states.T, bounds, make)


class ManyPaths(Many[list[StatePath]]):
    """A list of paths for each sequence. `joined()` is (positions, n).

    `log_probs` is (sequences, n), and -inf where a sequence has run out of paths.
    """

    def __init__(self, model: HMM, found: Sequence[Followed]) -> None:
        super().__init__([one.as_part(model) for one in found])
        self.log_probs = np.concatenate([one.log_probs for one in found])
