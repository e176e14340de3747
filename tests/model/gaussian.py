"""A family that is not viterbio's own, to show that the engine and training need only the interface."""

from dataclasses import dataclass

import numpy as np

from viterbio.errors import SequenceError
from viterbio.model.emissions.family import EmissionFamily
from viterbio.model.free_parameters import FreeParameters


@dataclass(frozen=True, eq=False)
class UnitGaussians(EmissionFamily):
    means: np.ndarray

    @property
    def silent(self):
        return np.zeros(len(self.means), bool)

    @property
    def statistics_shape(self):
        return len(self.means), 2

    def encode(self, sequences, threads):
        for index, one in enumerate(sequences):
            if np.ndim(one) != 1:
                raise SequenceError("give one number for each position", None, index)
        values = np.concatenate([np.append(one, 0.0) for one in sequences] or [[]])
        return values, np.cumsum([0, *(len(one) + 1 for one in sequences)])

    def log_scores(self, observations, positions):
        return -0.5 * ((observations[positions, None] - self.means) ** 2 + np.log(2 * np.pi))

    def statistics(self, observations, positions, posteriors):
        return np.column_stack([posteriors.sum(axis=0), observations[positions] @ posteriors])

    def free_parameters(self, tied, frozen):
        return Means(self.means)

    def sample(self, states, bounds, streams):
        states = states.clip(max=len(self.means) - 1)
        noise = np.random.default_rng(streams).normal(size=len(states))
        logs = -0.5 * (noise**2 + np.log(2 * np.pi))
        logs[bounds[1:] - 1] = 0.0
        return self.means[states] + noise, np.add.reduceat(logs, bounds[:-1])


class Means(FreeParameters):
    def __init__(self, values):
        self.values, self.degrees_of_freedom = values, len(values)

    def build(self, values):
        return UnitGaussians(values)

    def gather(self, statistics):
        return statistics.ravel()

    def estimate(self, counts, pseudocount, otherwise):
        return np.divide(counts[1::2], counts[::2], out=otherwise.copy(), where=counts[::2] > 0)

    def token_counts(self, values):
        return np.column_stack([np.ones(len(values)), values]).ravel()

    def to_logits(self, values):
        return values

    def from_logits(self, logits):
        return logits

    def gradient(self, counts, pseudocount, values):
        return counts[1::2] - counts[::2] * values

    def stiffness(self, counts, values):
        return counts[::2]
