"""Training that makes the labels likely, given the sequences.

The gradient is the counts with labels less the counts without. It is followed in the logits of each row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viterbio.runtime.arrays import Floats
from viterbio.training.counts import Counts
from viterbio.training.data import Epoch
from viterbio.training.job import Round, TrainingJob
from viterbio.training.methods.quasi_newton import LONGEST_STEP, Curvature, dot

_SHORTENINGS = 12
_MOMENTUM, _SPREAD_MOMENTUM = 0.9, 0.99


class _Point(NamedTuple):
    logits: Floats
    gradient: Floats
    stiffness: Floats  # a guess at the curvature: the more a parameter is used, the less it can move
    scores: Round


def quasi_newton_rounds(job: TrainingJob, values: Floats) -> Iterator[Round]:
    """L-BFGS on all the data. A step is shortened until the objective rises."""
    point = _evaluate(job, job.parameters.to_logits(values))
    curvature = Curvature()
    while True:
        yield point.scores
        step = curvature.direction(point.gradient, point.stiffness)
        step *= LONGEST_STEP / np.abs(step).max(initial=LONGEST_STEP)
        for _ in range(_SHORTENINGS):
            trial = _evaluate(job, point.logits + step)
            if trial.scores.objective >= point.scores.objective + 1e-4 * dot(step, point.gradient):
                curvature.learn(step, point.gradient - trial.gradient)
                point = trial
                break
            step = step / 3


def adam_rounds(job: TrainingJob, values: Floats) -> Iterator[Round]:
    """Adam on mini-batches. A round's model is the mean of its steps, which evens out their noise."""
    parameters, n_steps = job.parameters, 0
    logits, mean, spread = job.parameters.to_logits(values), np.zeros(len(values)), np.zeros(len(values))
    while True:
        model = parameters.model(values)
        held, free = Epoch(job.data, model), Epoch(job.data, model, labelled=False)
        objective = held.log_likelihood - free.log_likelihood + job.log_prior(values)
        yield Round(model, objective, held.log_likelihood)
        mini_batches, total = list(held.shuffle(job.batch_size, job.rng)), np.zeros(len(values))
        for chosen in mini_batches:
            model, n_steps = parameters.model(values := parameters.from_logits(logits)), n_steps + 1
            gradient = _gradient(job, held.counts(model, chosen), free.counts(model, chosen), values)
            mean += (gradient - mean) * (1 - _MOMENTUM) / (1 - _MOMENTUM**n_steps)
            spread += (gradient**2 - spread) * (1 - _SPREAD_MOMENTUM) / (1 - _SPREAD_MOMENTUM**n_steps)
            logits += job.learning_rate * mean / (np.sqrt(spread) + 1e-6)
            total += logits
        values = parameters.from_logits(total / len(mini_batches))


def _gradient(job: TrainingJob, held: Counts, free: Counts, values: Floats) -> Floats:
    parameters = job.parameters
    return parameters.gradient(parameters.gather(held) - parameters.gather(free), job.pseudocount, values)


def _evaluate(job: TrainingJob, logits: Floats) -> _Point:
    model = job.parameters.model(values := job.parameters.from_logits(logits))
    held, free = job.data.expected_counts(model), job.data.expected_counts(model, labelled=False)
    objective = held.log_likelihood - free.log_likelihood + job.log_prior(values)
    stiffness = job.parameters.stiffness(job.parameters.gather(held + free), values) + job.pseudocount + 1
    scores = Round(model, objective, held.log_likelihood)
    return _Point(logits, _gradient(job, held, free, values), stiffness, scores)
