"""Regions of like base composition, learnt from the genome itself."""

import math
from dataclasses import dataclass

import numpy as np

from viterbio.engine.batch import Batch
from viterbio.errors import ViterbioError
from viterbio.formats.sequences.given import SequencesLike
from viterbio.inference.decoding import decode_batch
from viterbio.inference.results import Many, Part
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Floats
from viterbio.runtime.parallel import Executor
from viterbio.sequences.alphabet import DNA
from viterbio.sequences.labelling import Labelling
from viterbio.training.counting import reestimate
from viterbio.training.data import Data
from viterbio.training.fit import Fit
from viterbio.training.job import check_amount
from viterbio.training.methods.convergence import has_converged

MAX_STATES = 50
MAX_SWITCH_COST = 600.0

_MOST_STATES_TRIED = 8
_PSEUDOCOUNT = 0.01  # Enough to keep the saved model free of zeros.
_TOLERANCE, _MAX_ROUNDS = 1e-7, 200
_SAMPLED_WINDOWS = 1000


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A labelling of each sequence, the `fit` that gave it, and the BIC of each number of states tried."""

    labellings: Many[Labelling]
    fit: Fit
    bic: dict[int, float]

    @property
    def model(self) -> HMM:
        return self.fit.model


def segment(
    sequences: SequencesLike,
    states: int | None = 2,
    *,
    switch_cost: float | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Segmentation:
    """Cut the sequences of one genome into regions. States are named by their rank in GC, and their GC.

    With `states=None`, states are added for as long as BIC falls. A change of state costs at least
    `switch_cost` nats; the default grows with the genome, so that a large one is not cut gene by gene.
    """
    if states is not None and not (isinstance(states, int | np.integer) and 1 <= states <= MAX_STATES):
        raise ViterbioError(f"states must be a whole number from 1 to {MAX_STATES}, not {states!r}")
    data = Data(_model(np.full((1, 4), 0.25), 1.0), sequences, threads=threads, executor=executor)
    compositions = _sample_compositions(data)
    cost = min(8 + data.n_symbols / 125_000, 100) if switch_cost is None else switch_cost
    check_amount("switch_cost", cost, least=1)
    if cost > MAX_SWITCH_COST:
        raise ViterbioError(f"switch_cost can be at most {MAX_SWITCH_COST:g}, not {cost}")
    fits: list[Fit] = []
    for n in [states] if states else range(1, _MOST_STATES_TRIED + 1):
        fits.append(_fit(data, _model(_first_guess(compositions, n), cost), cost))
        if fits[-1].bic > min(fit.bic for fit in fits):
            break
    best = min(fits, key=lambda fit: fit.bic)
    labellings = Many(list(data.each_batch(_best_labels, best.model)))
    return Segmentation(labellings, best, {len(fit.model.states): fit.bic for fit in fits})


def _best_labels(batch: Batch, _: Floats) -> Part[Labelling]:
    return decode_batch(batch, "viterbi")


def _sample_compositions(data: Data) -> Floats:
    """Return the base counts of evenly spread windows."""
    for batch in data.batches:
        batch.require_symbols("segmentation")
    starts = np.cumsum([0, *(batch.n_positions for batch in data.batches)]).tolist()
    size = min(max(starts[-1] // 200, 50), 5000)
    step = max(size, starts[-1] // _SAMPLED_WINDOWS)
    windows = (
        batch.observations[first : first + size]
        for batch, start in zip(data.batches, starts, strict=False)
        for first in range(-start % step, batch.n_positions, step)
    )
    counts = np.array([np.bincount(window, minlength=4)[:4] for window in windows], float)
    counts = counts[counts.any(axis=1)] if len(counts) else counts
    if not len(counts):
        raise ViterbioError("there are too few A, C, G and T to segment")
    return counts


def _first_guess(compositions: Floats, n: int) -> Floats:
    """States that differ in GC alone, spread over nearly its whole range."""
    low, high = np.quantile(_gc(compositions), [0.02, 0.98]).clip(0.05, 0.95).tolist()
    gc: Floats = np.linspace(low, high, n)
    return np.column_stack([(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2])


def _fit(data: Data, model: HMM, cost: float) -> Fit:
    """Baum-Welch, in which no state may be left more readily than the cost allows."""
    history: list[float] = []
    while True:
        counts = data.expected_counts(model)
        history.append(counts.log_likelihood)
        converged = has_converged(history, _TOLERANCE * data.n_symbols)
        if converged or len(history) > _MAX_ROUNDS:
            break
        fitted = reestimate(model, counts, _PSEUDOCOUNT)
        model = _model(fitted.emissions, cost, fitted.start, fitted.transitions)
    n, order = len(model.states), np.argsort(_gc(model.emissions), kind="stable")
    model = _model(model.emissions[order], cost, model.start[order], model.transitions[np.ix_(order, order)])
    settings: dict[str, str | float] = {
        "method": "segment",
        "switch_cost": cost,
        "symbols": int(data.n_symbols),
    }
    rounds, parameters = len(history) - 1, n * n + 3 * n - 1
    return Fit(
        model, settings, tuple(history), (), rounds, converged, 0, history[-1], parameters, data.n_symbols
    )


def _model(emissions: Floats, cost: float, start: Floats | None = None, moves: Floats | None = None) -> HMM:
    n = len(emissions)
    switches = (np.ones((n, n)) if moves is None else moves) * (1 - np.eye(n))
    switches *= math.exp(-cost) / switches.sum(axis=1, keepdims=True).clip(math.exp(-cost))
    names = [f"{rank}_GC{gc:.0%}"[:-1] for rank, gc in enumerate(_gc(emissions), 1)]
    start = np.full(n, 1 / n) if start is None else start
    return HMM.from_arrays(
        start, switches + np.diag(1 - switches.sum(axis=1)), emissions, DNA, names, name="segments"
    )


def _gc(amounts: Floats) -> Floats:
    shares: Floats = amounts[:, 1:3].sum(axis=1) / amounts.sum(axis=1)
    return shares
