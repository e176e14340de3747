"""Training that makes the labels likely, given the sequences.

The gradient is the counts with labels less the counts without. It is followed in the logits of each row.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viterbio.kernels.rings import Floats
from viterbio.training.counts import Counts
from viterbio.training.data import Epoch
from viterbio.training.task import Round, Task

_REMEMBERED_STEPS = 20
_LONGEST_STEP = 2.0  # In any one logit.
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
    steps: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED_STEPS)
    while True:
        yield point.scores
        step = _direction(point, steps)
        step *= _LONGEST_STEP / np.abs(step).max(initial=_LONGEST_STEP)
        for _ in range(_SHORTENINGS):
            trial = _evaluate(task, point.logits + step)
            if trial.scores.objective >= point.scores.objective + 1e-4 * _dot(step, point.gradient):
                if _dot(step, change := point.gradient - trial.gradient) > 0:
                    steps.append((step, change))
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


def _direction(point: _Point, steps: deque[tuple[Floats, Floats]]) -> Floats:
    """Return the gradient times the inverse curvature that the earlier steps, and their changes, imply."""
    direction, shares = point.gradient.copy(), []
    for step, change in reversed(steps):
        shares.append(_dot(step, direction) / _dot(step, change))
        direction -= shares[-1] * change
    direction /= point.stiffness
    if steps:
        step, change = steps[-1]
        direction *= _dot(step, change) / _dot(change, change / point.stiffness)
    for (step, change), share in zip(steps, reversed(shares), strict=True):
        direction += (share - _dot(change, direction) / _dot(step, change)) * step
    return direction


def _dot(left: Floats, right: Floats) -> float:
    return float((left * right).sum())  # Not `@`, whose result depends on BLAS threads.
