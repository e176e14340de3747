"""Training that makes the data likely: Baum-Welch, whole or in mini-batches, and Viterbi training."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from viterbio.kernels.rings import Floats
from viterbio.training.data import Epoch
from viterbio.training.task import Round, Task

# A mini-batch's share of the running average. It falls slowly: like states take many steps to drift apart.
_FIRST_WEIGHT, _HALVING_ROUNDS = 0.7, 4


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
    """Keep a running average of the counts, and update the model after each mini-batch.

    A round's model is made from all its mini-batches alike, which evens out their noise.
    """
    parameters = task.parameters
    average = values  # Not zeros: what one mini-batch lacks must stay possible for the next.
    for number in count():
        epoch = Epoch(task.data, model := parameters.model(values))
        yield Round(model, epoch.log_likelihood + task.log_prior(values), epoch.log_likelihood)
        mini_batches, total = list(epoch.shuffle(task.batch_size, task.rng)), np.zeros(len(values))
        for chosen in mini_batches:
            counts = parameters.gather(epoch.counts(parameters.model(values), chosen))
            average = average + _FIRST_WEIGHT / (1 + number / _HALVING_ROUNDS) * (counts - average)
            values = parameters.normalise(average + task.pseudocount, values)
            total += average
        values = parameters.normalise(total / len(mini_batches) + task.pseudocount, values)
