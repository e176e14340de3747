"""The result of training."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from viterbio.model.hmm import HMM
from viterbio.training.search.untrained import MARK, is_untrained


@dataclass(frozen=True, repr=False)
class Fit:
    """A trained `model`, and how training went.

    Attributes
    ----------
    history, validation_history
        The objective, and the score of the validation set if there is one. Entry 0 is the starting model's.
    best_round
        The entry that belongs to `model`: the last, unless a validation set or mini-batches chose another.
    converged
        Whether the objective has no more to gain. Running out of rounds or stopping early is not convergence.
    restart
        Which random restart this is, or 0 for the model as given.
    log_likelihood
        Of the training sequences together with their labels, without the pseudocounts' prior.
    n_parameters, n_symbols
        The free parameters and the weighted length of the data, as `aic` and `bic` count them.
    """

    _model: HMM
    _settings: Mapping[str, str | int | float | bool]
    history: tuple[float, ...]
    validation_history: tuple[float, ...]
    best_round: int
    converged: bool
    restart: int
    log_likelihood: float
    n_parameters: int
    n_symbols: float

    @cached_property
    def model(self) -> HMM:
        outcome = {"rounds": self.best_round, "converged": self.converged}
        scores = {"objective": self.history[self.best_round], "log_likelihood": self.log_likelihood}
        scores |= {"aic": self.aic, "bic": self.bic}
        known = {name: round(score, 4) for name, score in scores.items() if math.isfinite(score)}
        # A run that was cut short before its first round leaves the model as untrained as it was.
        mark = {MARK: self._model.training[MARK]} if is_untrained(self._model) else {}
        return self._model.replace(training={**self._settings, **outcome, **known, **mark})

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.n_parameters * math.log(self.n_symbols) - 2 * self.log_likelihood

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged"
        return (
            f"<Fit of {self._model.name!r}: {ending} after {len(self.history) - 1} rounds, "
            f"log_likelihood {self.log_likelihood:.3f}>"
        )
