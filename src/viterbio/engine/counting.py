"""How often paths use each edge, and the statistics of what they emit."""

from dataclasses import dataclass

import numpy as np

from viterbio.engine.batch import Batch
from viterbio.engine.blocks import blind_emitter
from viterbio.engine.kernels.layout import SEQUENCE, Windows
from viterbio.engine.kernels.semirings import BEST
from viterbio.engine.kernels.smoothing import Results
from viterbio.engine.kernels.tally import Stretch, tally
from viterbio.engine.plan import Plan
from viterbio.engine.silent_routes import with_best_silent_states
from viterbio.engine.sums import Sums
from viterbio.engine.tracer import Tracer
from viterbio.runtime import parallel
from viterbio.runtime.arrays import Floats

_STRETCH = 1 << 19
_HELD_BYTES = 128 << 20  # For the tasks' own counts, which wait until all guesses are checked.
_NO_ROWS = np.zeros((0, 0))


@dataclass
class PathCounts:
    edges: Floats  # as `Tables.edges`
    statistics: Floats  # as the batch's family gathers them
    log_emitted: float = 0.0  # of paths that are known

    @classmethod
    def nothing(cls, batch: Batch) -> "PathCounts":
        return cls(np.zeros(len(batch.tables.edges.sources)), np.zeros(batch.family.statistics_shape))

    def __iadd__(self, other: "PathCounts") -> "PathCounts":
        self.edges += other.edges
        self.statistics += other.statistics
        self.log_emitted += other.log_emitted
        return self

    def follow(self, batch: Batch, stretch: Stretch) -> int:
        """Count the steps of a stretch until one is impossible, and return how many were.

        A batch of no sequences counts no emissions.
        """
        if batch.family.look_up or not len(batch):
            return self._follow_piece(batch, stretch)
        emits, boundary = np.append(~batch.model.silent, True), len(batch.model.states)
        size = max(_STRETCH // batch.tables.row_size, 1)
        states, previous, position, weights = stretch
        for first in range(0, len(states), size):
            piece = states[first : first + size]
            if (done := self._follow_piece(batch, Stretch(piece, previous, position, weights))) < len(piece):
                return first + done
            previous, position = int(piece[-1]), position + int(emits[piece].sum())
            weights = weights[np.count_nonzero(piece == boundary) :]
        return len(states)

    def log_prob(self, batch: Batch) -> float:
        return _total_log(self.edges, batch.tables.log_weights) + self.log_emitted

    def _follow_piece(self, batch: Batch, stretch: Stretch) -> int:
        tables = batch.tables
        graph, slots = tables.graph(BEST), (tables.slot_states, tables.state_slots)
        if not len(batch):
            return tally(graph, *slots, stretch, self.edges, blind_emitter(tables), _NO_ROWS)
        block = batch.stretch(stretch.position, stretch.position + len(stretch.states))
        emitter, counts = block.emitter(BEST), block.empty_counts()
        if block.log_levels is not None:  # The rows of the block follow one another.
            emitter = emitter._replace(codes=np.arange(len(counts), dtype=np.uint32))
            stretch = stretch._replace(position=0)
        done = tally(graph, *slots, stretch, self.edges, emitter, counts)
        self.statistics += block.statistics(counts)
        self.log_emitted += _total_log(counts, emitter.table)
        if block.log_levels is not None:
            self.log_emitted += float((counts.sum(axis=1) * block.log_levels).sum())
        return done


def _total_log(counts: Floats, logs: Floats) -> float:
    return float((counts[counts > 0] * logs[counts > 0]).sum())


def expected_path_counts(sums: Sums, weights: Floats) -> PathCounts:
    """Return the counts of all paths, each by its posterior; `sums` then has the log-likelihoods."""
    windows, total = sums.plan.windows, PathCounts.nothing(sums.batch)
    tasks = sums.plan.tasks(
        windows, most=max(_HELD_BYTES // (total.edges.nbytes + total.statistics.nbytes), 4)
    )
    parts: dict[int, PathCounts] = {}

    def work(task: slice) -> None:
        parts[task.start], sums.log_gains[task] = _smooth(sums, windows[task], weights)

    if len(again := sums.smooth_from_guesses(work, tasks)):
        changed = np.zeros(len(windows), bool)
        changed[again] = True
        parallel.run_all(work, [task for task in tasks if changed[task].any()], sums.batch.threads)
    for task in tasks:
        total += parts[task.start]
    return total


def counts_within(sums: Sums, windows: Windows, weights: Floats) -> PathCounts:
    """Return the expected counts in some windows, from the columns that `sums` holds at their borders."""
    total, tasks = PathCounts.nothing(sums.batch), sums.plan.tasks(windows)
    for part, _ in parallel.spread(
        lambda task: _smooth(sums, windows[task], weights), tasks, sums.batch.threads
    ):
        total += part
    return total


def count_best_paths(batch: Batch, weights: Floats) -> tuple[PathCounts, Floats]:
    """Return the counts of each sequence's best path, and their log probabilities."""
    tables, total = batch.tables, PathCounts.nothing(batch)
    tracer = Tracer(batch, Plan(tables, batch.bounds), tables.slot_states)
    log_probs, size = tracer.log_probs(), max(_STRETCH, total.edges.size + total.statistics.size)

    def work(first: int) -> PathCounts:
        previous = int(tracer.path[first - 1])  # For the first stretch, the last boundary.
        states = with_best_silent_states(tables, previous, tracer.path[first : first + size])
        sequence, used = np.searchsorted(batch.bounds, first, "right") - 1, PathCounts.nothing(batch)
        used.follow(batch, Stretch(states, previous, first, weights[sequence:]))
        return used

    for part in parallel.spread(work, range(0, len(tracer.path), size), batch.threads):
        total += part
    return total, log_probs


def _smooth(sums: Sums, windows: Windows, weights: Floats) -> tuple[PathCounts, Floats]:
    used, tables, gains = PathCounts.nothing(sums.batch), sums.tables, np.empty(len(windows))
    n_columns = tables.boundary if used.statistics.size else 0
    columns = np.minimum(np.arange(tables.n_emitting, dtype=np.uint32), n_columns)
    for block in sums.batch.blocks(windows):
        edges, counts = np.zeros(len(used.edges)), block.empty_counts() if n_columns else _NO_ROWS
        rows, shares = np.zeros(len(block.windows), np.int64), weights[block.windows[:, SEQUENCE]]
        gains[block.part] = sums.smooth(
            block, Results(columns, n_columns, _NO_ROWS, rows, edges, counts, shares)
        )
        used.edges += edges
        if n_columns:
            used.statistics += block.statistics(counts)
    return used, gains
