"""Training that makes the labels likely, given the sequences.

The gradient is the counts with labels less the counts without. It is followed in the logits of each row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viterbio.kernels.rings import Floats
from viterbio.training.counts import Counts
from viterbio.training.data import Epoch
from viterbio.training.quasi_newton import LONGEST_STEP, Curvature, dot
from viterbio.training.task import Round, Task

_SHORTENINGS = 12
_MOMENTUM, _SPREAD_MOMENTUM = 0.9, 0.99


class _Point(NamedTuple):
    logits: Floats
    gradient: Floats
    stiffness: Floats  # a guess at the curvature: the more a parameter is used, the less it can move
    scores: Round


def quasi_newton_rounds(task: Task, values: Floats) -> Iterator[Round]:
    """L-BFGS on all the data. A step is shortened until the objective rises."""
    point = _evaluate(task, np.log(values))
    curvature = Curvature()
    while True:
        yield point.scores
        step = curvature.direction(point.gradient, point.stiffness)
        step *= LONGEST_STEP / np.abs(step).max(initial=LONGEST_STEP)
        for _ in range(_SHORTENINGS):
            trial = _evaluate(task, point.logits + step)
            if trial.scores.objective >= point.scores.objective + 1e-4 * dot(step, point.gradient):
                curvature.learn(step, point.gradient - trial.gradient)
                point = trial
                break
            step = step / 3


def adam_rounds(task: Task, values: Floats) -> Iterator[Round]:
    """Adam on mini-batches. A round's model is the mean of its steps, which evens out their noise."""
    parameters, n_steps = task.parameters, 0
    logits, mean, spread = np.log(values), np.zeros(len(values)), np.zeros(len(values))
    while True:
        model = parameters.model(values)
        held, free = Epoch(task.data, model), Epoch(task.data, model, labelled=False)
        objective = held.log_likelihood - free.log_likelihood + task.log_prior(values)
        yield Round(model, objective, held.log_likelihood)
        mini_batches, total = list(held.shuffle(task.batch_size, task.rng)), np.zeros(len(values))
        for chosen in mini_batches:
            model, n_steps = parameters.model(values := parameters.from_logits(logits)), n_steps + 1
            gradient = _gradient(task, held.counts(model, chosen), free.counts(model, chosen), values)
            mean += (gradient - mean) * (1 - _MOMENTUM) / (1 - _MOMENTUM**n_steps)
            spread += (gradient**2 - spread) * (1 - _SPREAD_MOMENTUM) / (1 - _SPREAD_MOMENTUM**n_steps)
            logits += task.learning_rate * mean / (np.sqrt(spread) + 1e-6)
            total += logits
        values = parameters.from_logits(total / len(mini_batches))


def _gradient(task: Task, held: Counts, free: Counts, values: Floats) -> Floats:
    parameters = task.parameters
    return parameters.gradient(parameters.gather(held) - parameters.gather(free) + task.pseudocount, values)


def _evaluate(task: Task, logits: Floats) -> _Point:
    model = task.parameters.model(values := task.parameters.from_logits(logits))
    held, free = task.data.expected_counts(model), task.data.expected_counts(model, labelled=False)
    objective = held.log_likelihood - free.log_likelihood + task.log_prior(values)
    stiffness = task.parameters.gather(held + free) + task.pseudocount + 1
    scores = Round(model, objective, held.log_likelihood)
    return _Point(logits, _gradient(task, held, free, values), stiffness, scores)
