"""The first round of training an untrained model without labels: a start is chosen from the data."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Floats
from viterbio.training.counts import Counts
from viterbio.training.data import Data
from viterbio.training.job import Round, TrainingJob
from viterbio.training.search.states import StateSearch, improved

_MOST_STATES = 24
_MOST_WORDS = 64  # The search uses shorter contexts than the model's if those would give more.
_SAMPLE, _LARGEST_SAMPLE, _SAMPLED_SHARE, _STRETCHES = 1 << 21, 1 << 23, 1 / 32, 64
_FULL_SAMPLE_STATES = 8


def after_a_search(
    method: Callable[[TrainingJob, Floats], Iterator[Round]], job: TrainingJob, values: Floats
) -> Iterator[Round]:
    """Yield the model as given, and then the rounds of `method` from the best start that can be found."""
    rounds = method(job, values)
    yield (given := next(rounds))
    if (start := _choose_start(job, given.model)) is not None:
        others = method(job, start)
        if (found := next(others)).objective > given.objective:
            rounds = others
            yield found
    yield from rounds


def _choose_start(job: TrainingJob, model: HMM) -> Floats | None:
    n, size = len(model.states), len(model.alphabet)
    fully_connected = len(model.edges.sources) == n * n and not model.tied
    groups = np.arange(n) if fully_connected and n <= _MOST_STATES else model.label_codes
    if not 1 < (n_groups := int(groups.max()) + 1) <= _MOST_STATES:
        return None
    sequences, weights = _sample(job.data, model, n_groups)
    if not sequences:
        return None
    order = max(k for k in range(model.order + 1) if k == 0 or size ** (k + 1) <= _MOST_WORDS)
    one_state = HMM.from_arrays([1], [[1]], np.full([1] + [size] * (order + 1), 1 / size), model.alphabet)
    trial = Data(one_state, sequences, None, weights, job.data.threads)
    if (found := StateSearch(trial, sequences, one_state, n_groups, job.rng).find()) is None:
        return None
    start = job.parameters.estimate(
        job.parameters.gather(_transplanted(found, model, groups)), 0, job.parameters.values
    )
    if fully_connected and n_groups == n and order == model.order and not model.frozen:
        return start
    # The search knew nothing of this model's shape, so the model's own start may yet be the better.
    rival = improved(trial, job.parameters.model(start))
    return start if rival.log_likelihood > improved(trial, model).log_likelihood else None


def _sample(data: Data, model: HMM, n_states: int) -> tuple[list[str], Floats]:
    """Return evenly spread stretches of the sequences, or all if they are short, and their weights."""
    total = sum(batch.n_positions for batch in data.batches)
    wanted = min(max(_SAMPLE, total * _SAMPLED_SHARE), _LARGEST_SAMPLE)
    wanted *= min(_FULL_SAMPLE_STATES / n_states, 1) ** 2
    period = total if total <= wanted else total // _STRETCHES
    length, origin = int(period * min(wanted / total, 1)), 0
    sequences, weights = [], []
    for batch in data.batches:
        for first in range(-(origin % period), batch.n_positions, period):
            starts = batch.bounds[:-1].clip(min=first)
            stops = (batch.bounds[1:] - 1).clip(max=first + length)
            counted = data.weights[batch.first :][: len(batch)]
            for index in np.flatnonzero((starts < stops) & (counted > 0)):
                sequences.append(model.alphabet.spell(batch.observations[starts[index] : stops[index]]))
                weights.append(counted[index])
        origin += batch.n_positions
    return sequences, np.array(weights) / (np.mean(weights) if weights else 1.0)


def _transplanted(found: HMM, model: HMM, groups: NDArray[np.intp]) -> Counts:
    """Return the probabilities of `model` once each of its groups of states behaves as one of `found`.

    They are paired by the rank of their mean lengths, so a label that was guessed to be long stays so.
    """
    sources, targets, moves = model.edges
    n, sizes, crosses = len(model.states), np.bincount(groups), groups[sources] != groups[targets]
    leaving = np.bincount(sources, moves * crosses, n)
    roles = np.empty(len(sizes), np.intp)
    roles[np.argsort((np.bincount(groups, leaving) / sizes).round(12), kind="stable")] = np.argsort(
        -found.transitions.diagonal(), kind="stable"
    )
    pairs = groups[targets] + len(sizes) * sources.astype(np.int64)
    _, pair = np.unique(pairs, return_inverse=True)
    moves = (
        moves
        / np.bincount(pair, moves)[pair]
        * found.transitions[roles[groups[sources]], roles[groups[targets]]]
    )
    start = model.start / np.bincount(groups, model.start).clip(1e-300)[groups] * found.start[roles[groups]]

    contexts = model.symbols.context_sources(found.order)
    emissions = found.emission_table[roles[groups]][:, contexts]
    # States of one group keep their random differences, by which training can tell them apart.
    emissions *= np.where(sizes[groups, None, None] > 1, model.emission_table, 1.0)
    return Counts(start, model.end, sources, targets, moves, emissions, np.nan)
