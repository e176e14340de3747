"""Training that makes the data likely: Baum-Welch, whole or in mini-batches, and Viterbi training."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from viterbio.runtime.arrays import Floats
from viterbio.training.data import Epoch
from viterbio.training.job import Round, TrainingJob

# A mini-batch's share of the running average. It falls slowly: like states take many steps to drift apart.
_FIRST_WEIGHT, _HALVING_ROUNDS = 0.7, 4


def baum_welch_rounds(job: TrainingJob, values: Floats) -> Iterator[Round]:
    parameters = job.parameters
    for _ in range(job.max_iterations):
        counts = job.data.expected_counts(model := parameters.model(values))
        yield Round(model, counts.log_likelihood + job.log_prior(values), counts.log_likelihood)
        values = parameters.estimate(parameters.gather(counts), job.pseudocount, values)
    log_likelihood = job.data.log_likelihood(model := parameters.model(values))
    yield Round(model, log_likelihood + job.log_prior(values), log_likelihood)


def viterbi_rounds(job: TrainingJob, values: Floats) -> Iterator[Round]:
    parameters = job.parameters
    while True:
        counts = job.data.best_path_counts(model := parameters.model(values))
        yield Round(model, counts.log_likelihood + job.log_prior(values), np.nan)
        values = parameters.estimate(parameters.gather(counts), job.pseudocount, values)


def stepwise_rounds(job: TrainingJob, values: Floats) -> Iterator[Round]:
    """Keep a running average of the counts, and update the model after each mini-batch.

    A round's model is made from all its mini-batches alike, which evens out their noise.
    """
    parameters = job.parameters
    # Not zeros: what one mini-batch lacks must stay possible for the next.
    average = parameters.token_counts(values)
    for number in count():
        epoch = Epoch(job.data, model := parameters.model(values))
        yield Round(model, epoch.log_likelihood + job.log_prior(values), epoch.log_likelihood)
        mini_batches, total = list(epoch.shuffle(job.batch_size, job.rng)), np.zeros(len(average))
        for chosen in mini_batches:
            counts = parameters.gather(epoch.counts(parameters.model(values), chosen))
            average = average + _FIRST_WEIGHT / (1 + number / _HALVING_ROUNDS) * (counts - average)
            values = parameters.estimate(average, job.pseudocount, values)
            total += average
        values = parameters.estimate(total / len(mini_batches), job.pseudocount, values)
