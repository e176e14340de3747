"""What each method of training is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.formats.weights import MAX_WEIGHT
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Floats
from viterbio.training.data import Data
from viterbio.training.parameters import Parameters


class Round(NamedTuple):
    """A model and its scores. A method yields one for its start, then one after each round."""

    model: HMM
    objective: float
    log_likelihood: float  # of the sequences and their labels; NaN if the method has no need of it


@dataclass(frozen=True)
class TrainingJob:
    data: Data
    parameters: Parameters
    pseudocount: float
    max_iterations: int
    batch_size: int
    learning_rate: float
    rng: np.random.Generator

    def log_prior(self, values: Floats) -> float:
        return self.parameters.log_prior(values, self.pseudocount)


def check_amount(name: str, value: float, least: float = 0, whole: bool = False) -> None:
    kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if not (isinstance(value, kinds) and least <= value < np.inf):
        raise ViterbioError(f"{name} must be a {'whole ' * whole}number from {least} up, not {value!r}")
    if not whole and value > np.float64(MAX_WEIGHT):
        raise ViterbioError(f"{name} may be at most {MAX_WEIGHT:g}, not {value!r}")
