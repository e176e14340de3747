"""The most probable path: Viterbi's algorithm."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio import parallel
from viterbio.inference.batch import Batch, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.parcels import in_parcels
from viterbio.inference.plan import Indices, Plan
from viterbio.inference.repair import repair
from viterbio.inference.results import Many, Part
from viterbio.inference.state_path import StatePath
from viterbio.inference.sums import Sums, any_impossible, by_sequence
from viterbio.kernels.layout import FIRST_CUT, Codes, Emitter, Windows
from viterbio.kernels.rings import BEST, BEST_RINGS, Floats
from viterbio.kernels.viterbi import Crossings, best_paths
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor

_NO_CROSSINGS = Crossings(*np.full((2, FIRST_CUT), -1))  # Without cuts, nothing writes to them.


def viterbi(
    model: HMM,
    sequence: SequenceLike,
    *,
    labels: LabelsLike = None,
    threads: int | None = None,
    executor: Executor = None,
) -> StatePath:
    """Return the most probable state path. Ties go to the lowest final state, then the lowest predecessor."""
    return viterbi_many(model, [sequence], labels=only(labels), threads=threads, executor=executor)[0]


def viterbi_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    *,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Many[StatePath]:
    """Return the most probable state path of each sequence."""
    return as_paths(model, in_parcels(trace_batch, model, sequences, labels, threads, executor))


class Paths(NamedTuple):
    """One path for each sequence of a batch."""

    states: Codes
    bounds: NDArray[np.int64]
    log_probs: Floats


def as_paths(model: HMM, found: Iterable[Paths]) -> Many[StatePath]:
    def part(states: Codes, bounds: NDArray[np.int64], log_probs: Floats) -> Part[StatePath]:
        return Part(states, bounds, lambda index, rows: StatePath(model, rows, float(log_probs[index])))

    return Many([part(*paths) for paths in found])


def trace_batch(batch: Batch) -> Paths:
    tracer = Tracer(batch, Plan(batch.tables, batch.bounds), batch.tables.slot_states)
    return Paths(tracer.path, batch.bounds, tracer.log_probs())


class Tracer:
    """Finds the best paths of a batch, and writes `slot_values[slot]` into `path` at each position."""

    legal_only = False

    def __init__(self, batch: Batch, plan: Plan, slot_values: NDArray[np.uint32]) -> None:
        self.batch, self.plan, self.slot_values = batch, plan, slot_values
        self.path = np.empty(len(batch.codes), batch.tables.state_dtype)
        self.borders = batch.tables.borders(plan.n_cuts, BEST)
        self.crossings = (
            Crossings(*np.full((2, FIRST_CUT + plan.n_cuts), -1)) if plan.n_cuts else _NO_CROSSINGS
        )

    def log_probs(self) -> Floats:
        """Fill `path`, and return each sequence's log probability."""
        return by_sequence(self.batch, self.plan, self.run())

    def run(self) -> Floats:
        """Fill `path`, and return what each window adds to its sequence's log probability."""
        plan, borders, crossings = self.plan, self.borders, self.crossings
        if plan.n_cuts:
            self._trace(plan.warm_ups(reverse=False))
            borders.assumed[:] = borders.computed
            self._trace(plan.warm_ups(reverse=True))
            crossings.assumed[FIRST_CUT:] = crossings.computed[FIRST_CUT:]
        gains = self._trace(plan.windows)

        def rerun(chosen: Indices) -> None:
            gains[chosen] = self._trace(plan.windows[chosen])

        if plan.n_cuts:
            repair(plan, borders, False, rerun)
        if any_impossible(gains):
            Sums(self.batch).settle()  # Raises, and says where.
        if plan.n_cuts:
            repair(plan, crossings, True, rerun)
        return gains

    def trace_task(self, windows: Windows, gains: Floats) -> None:
        self.call_kernel(self.batch.emitter(BEST), windows, self.path, gains)

    def call_kernel(self, emitter: Emitter, windows: Windows, path: Codes, gains: Floats) -> None:
        lanes = self.plan.lanes(windows)
        for ring in BEST_RINGS:
            graph = self.batch.tables.graph(ring, legal_only=self.legal_only)
            if best_paths(
                lanes[ring],
                graph,
                emitter,
                windows,
                self.borders,
                self.crossings,
                self.slot_values,
                path,
                gains,
            ):
                break

    def _trace(self, windows: Windows) -> Floats:
        gains = np.empty(len(windows))
        tasks = self.plan.tasks(windows)
        parallel.run_all(lambda task: self.trace_task(windows[task], gains[task]), tasks, self.batch.threads)
        return gains
