"""How often paths use each edge and each cell of the emission table, in the kernels' own layout."""

from dataclasses import dataclass

import numpy as np

from viterbio import parallel
from viterbio.inference.batch import Batch
from viterbio.inference.best_path import Tracer
from viterbio.inference.plan import Plan
from viterbio.inference.state_path import with_best_silent_states
from viterbio.inference.sums import Sums
from viterbio.kernels.layout import SEQUENCE, Windows
from viterbio.kernels.rings import BEST, Floats
from viterbio.kernels.smoothing import Results
from viterbio.kernels.tally import Stretch, tally

_STRETCH = 1 << 19
_HELD_BYTES = 128 << 20  # For the tasks' own counts, which wait until all guesses are checked.
_NO_ROWS = np.zeros((0, 0))


@dataclass
class Usage:
    edges: Floats  # as `Tables.edges`
    emissions: Floats  # as `Tables.emission_probabilities`, or the batch's log scores

    @classmethod
    def nothing(cls, batch: Batch, emissions: bool = True) -> "Usage":
        tables = batch.tables
        table = tables.emission_probabilities if batch.log_scores is None else batch.log_scores
        return cls(np.zeros(len(tables.edges.sources)), np.zeros(table.shape) if emissions else _NO_ROWS)

    def __iadd__(self, other: "Usage") -> "Usage":
        self.edges += other.edges
        self.emissions += other.emissions
        return self

    def follow(self, batch: Batch, stretch: Stretch) -> int:
        """Count the steps of a stretch until one is impossible, and return how many were."""
        tables, emitter = batch.tables, batch.emitter(BEST)
        if not self.emissions.size:
            emitter = emitter._replace(codes=emitter.codes[:0], order=0)
        slots = tables.slot_states, tables.state_slots
        return tally(tables.graph(BEST), emitter, *slots, stretch, self.edges, self.emissions)

    def log_prob(self, batch: Batch) -> float:
        pairs = (self.edges, batch.tables.log_weights), (self.emissions, batch.emitter(BEST).table)
        return sum(float((counts[counts > 0] * logs[counts > 0]).sum()) for counts, logs in pairs)


def expected_usage(sums: Sums, weights: Floats) -> Usage:
    """Return the usage of all paths, each by its posterior; `sums` then has the log-likelihoods."""
    windows, total = sums.plan.windows, _nothing_learnt(sums.batch)
    tasks = sums.plan.tasks(
        windows, most=max(_HELD_BYTES // (total.edges.nbytes + total.emissions.nbytes), 4)
    )
    parts: dict[int, Usage] = {}

    def work(task: slice) -> None:
        parts[task.start], sums.log_gains[task] = _smooth(sums, windows[task], weights)

    changed = np.zeros(len(windows), bool)
    changed[sums.smooth_from_guesses(work, tasks)] = True
    parallel.run_all(work, [task for task in tasks if changed[task].any()], sums.batch.threads)
    for task in tasks:
        total += parts[task.start]
    return total


def usage_within(sums: Sums, windows: Windows, weights: Floats) -> Usage:
    """Return the expected usage in some windows, from the columns that `sums` holds at their borders."""
    total, tasks = _nothing_learnt(sums.batch), sums.plan.tasks(windows)
    for part, _ in parallel.spread(
        lambda task: _smooth(sums, windows[task], weights), tasks, sums.batch.threads
    ):
        total += part
    return total


def best_path_usage(batch: Batch, weights: Floats) -> tuple[Usage, Floats]:
    """Return the usage of each sequence's best path, and their log probabilities."""
    tables, total = batch.tables, _nothing_learnt(batch)
    tracer = Tracer(batch, Plan(tables, batch.bounds), tables.slot_states)
    log_probs, size = tracer.log_probs(), max(_STRETCH, total.edges.size + total.emissions.size)

    def work(first: int) -> Usage:
        previous = int(tracer.path[first - 1])  # For the first stretch, the last boundary.
        states = with_best_silent_states(tables, previous, tracer.path[first : first + size])
        sequence, usage = np.searchsorted(batch.bounds, first, "right") - 1, _nothing_learnt(batch)
        usage.follow(batch, Stretch(states, previous, first, weights[sequence:]))
        return usage

    for part in parallel.spread(work, range(0, len(tracer.path), size), batch.threads):
        total += part
    return total, log_probs


def _nothing_learnt(batch: Batch) -> Usage:
    """Log emission scores are the caller's own, so training has no use for their counts."""
    return Usage.nothing(batch, emissions=batch.log_scores is None)


def _smooth(sums: Sums, windows: Windows, weights: Floats) -> tuple[Usage, Floats]:
    usage, tables = _nothing_learnt(sums.batch), sums.tables
    n_columns = tables.boundary if usage.emissions.size else 0
    results = Results(
        np.arange(tables.n_emitting, dtype=np.uint32).clip(max=n_columns),
        n_columns,
        _NO_ROWS,
        np.zeros(len(windows), np.int64),
        usage.edges,
        usage.emissions,
        weights[windows[:, SEQUENCE]],
    )
    return usage, sums.smooth(windows, results)
