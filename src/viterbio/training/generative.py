"""Training that makes the data likely: Baum-Welch, whole or in mini-batches, and Viterbi training."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from viterbio.kernels.rings import Floats
from viterbio.training.data import Epoch
from viterbio.training.task import Round, Task

# Mini-batch k weighs (k + 2) ** -_FORGETTING. Above 0.5 the averages converge; the lower, the quicker.
_FORGETTING = 0.6


def baum_welch_rounds(task: Task, values: Floats) -> Iterator[Round]:
    parameters = task.parameters
    for _ in range(task.max_iterations):
        counts = task.data.expected_counts(model := parameters.model(values))
        yield Round(model, counts.log_likelihood + task.log_prior(values), counts.log_likelihood)
        values = parameters.normalise(parameters.gather(counts) + task.pseudocount, values)
    log_likelihood = task.data.log_likelihood(model := parameters.model(values))
    yield Round(model, log_likelihood + task.log_prior(values), log_likelihood)


def viterbi_rounds(task: Task, values: Floats) -> Iterator[Round]:
    parameters = task.parameters
    while True:
        counts = task.data.best_path_counts(model := parameters.model(values))
        yield Round(model, counts.log_likelihood + task.log_prior(values), np.nan)
        values = parameters.normalise(parameters.gather(counts) + task.pseudocount, values)


def stepwise_rounds(task: Task, values: Floats) -> Iterator[Round]:
    """Keep a running average of the counts, and update the model after each mini-batch."""
    parameters, steps = task.parameters, count(2)
    average = values  # Not zeros: what one mini-batch lacks must stay possible for the next.
    while True:
        epoch = Epoch(task.data, model := parameters.model(values))
        yield Round(model, epoch.log_likelihood + task.log_prior(values), epoch.log_likelihood)
        for chosen in epoch.shuffle(task.batch_size, task.rng):
            counts = parameters.gather(epoch.counts(parameters.model(values), chosen))
            average = average + next(steps) ** -_FORGETTING * (counts - average)
            values = parameters.normalise(average + task.pseudocount, values)
