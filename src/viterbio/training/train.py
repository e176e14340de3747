"""Running a method of training: when to stop, restarts, and which model to keep."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from viterbio.errors import SequenceError, ViterbioError
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.kernels.rings import Floats
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor
from viterbio.training.data import Data
from viterbio.training.discriminative import adam_rounds, quasi_newton_rounds
from viterbio.training.fit import Fit
from viterbio.training.generative import baum_welch_rounds, stepwise_rounds, viterbi_rounds
from viterbio.training.parameters import Parameters
from viterbio.training.task import Round, Task, check_amount

TrainingMethod: TypeAlias = Literal["baum-welch", "viterbi", "discriminative"]
VALIDATION = "validation sequence"

# By method, and by whether it runs on mini-batches.
_ROUNDS: dict[tuple[str, bool], Callable[[Task, Floats], Iterator[Round]]] = {
    ("baum-welch", False): baum_welch_rounds,
    ("baum-welch", True): stepwise_rounds,
    ("viterbi", False): viterbi_rounds,
    ("discriminative", False): quasi_newton_rounds,
    ("discriminative", True): adam_rounds,
}
_RESTART_NOISE = 0.5  # In the logits, so that a restart keeps the model's rough shape, such as its lengths.


def baum_welch(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labels: Iterable[LabelsLike] | None = None,
    max_iterations: int = 100,
    tolerance: float = 1e-7,
    pseudocount: float = 0,
    *,
    threads: int | None = None,
    executor: Executor = None,
) -> Fit:
    """Train by the textbook algorithm. `train` has more options, and adds pseudocounts by default."""
    return train(
        model,
        sequences,
        labels,
        max_iterations=max_iterations,
        tolerance=tolerance,
        pseudocount=pseudocount,
        threads=threads,
        executor=executor,
    )


def train(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labels: Iterable[LabelsLike] | None = None,
    *,
    method: TrainingMethod = "baum-welch",
    max_iterations: int = 100,
    tolerance: float = 1e-7,
    pseudocount: float = 1,
    weights: ArrayLike | None = None,
    batch_size: int | None = None,
    learning_rate: float = 0.03,
    restarts: int = 0,
    seed: int = 0,
    validation: Iterable[SequenceLike] | None = None,
    validation_labels: Iterable[LabelsLike] | None = None,
    patience: int = 5,
    on_round: Callable[[Fit, Fit], object] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Fit:
    """Fit the nonzero probabilities of `model` to sequences, and to their labels where those are known.

    Parameters
    ----------
    method
        What to maximise: P(sequences, labels), the same along the best paths alone, or P(labels | sequences).
    tolerance
        Training has converged when a round changes the objective by less than this many nats a symbol.
    weights
        For each sequence, how many times it counts.
    batch_size, learning_rate
        Update after about this many symbols, not once a round. Discriminative updates have this step size.
    restarts, seed
        Also train from this many random variations of `model`, and keep the best.
    validation, validation_labels, patience
        Keep the model that scores best on these, and stop after `patience` rounds without a better one.
    on_round
        Called after each round with the fit under way, and the best fit so far.
    """
    _check_method(method, labels is not None, batch_size is not None)
    check_amount("tolerance", tolerance)
    check_amount("pseudocount", pseudocount)
    check_amount("learning_rate", learning_rate)
    check_amount("max_iterations", max_iterations, whole=True)
    check_amount("restarts", restarts, whole=True)
    check_amount("seed", seed, whole=True)
    check_amount("batch_size", 1 if batch_size is None else batch_size, least=1, whole=True)
    check_amount("patience", patience, least=1, whole=True)
    if batch_size and executor is not None:
        raise ViterbioError(
            "mini-batches follow each other, so they cannot be spread: leave out the batch size"
        )

    data = Data(model, sequences, labels, weights, threads, executor, whole=bool(batch_size))
    if not data.n_symbols:
        raise ViterbioError("there are no symbols to train on")
    validate = _validator(model, method, validation, validation_labels, threads, executor)
    parameters = Parameters(model, emissions=data.batches[0].log_scores is None)
    rng = np.random.default_rng(seed)
    task = Task(data, parameters, pseudocount, max_iterations, batch_size or 0, learning_rate, rng)
    settings: dict[str, str | int | float | bool] = {"method": method, "labelled": data.labelled}
    settings |= {"sequences": len(data.lengths), "symbols": int(data.lengths.sum())}
    settings |= {"pseudocount": pseudocount, "tolerance": tolerance}
    settings |= {"weighted": True} if weights is not None else {}
    settings |= {"validated": True} if validate else {}
    settings |= {"restarts": restarts, "seed": seed} if restarts else {}
    settings |= {"batch_size": batch_size, "seed": seed} if batch_size else {}
    settings |= {"learning_rate": learning_rate} if batch_size and method == "discriminative" else {}

    finished: list[Fit] = []
    for restart in range(restarts + 1):
        values = parameters.values
        if restart:
            values = parameters.from_logits(np.log(values) + rng.normal(0, _RESTART_NOISE, len(values)))
        fit = Fit(
            model, settings, (), (), 0, False, restart, np.nan, parameters.degrees_of_freedom, data.n_symbols
        )
        for latest in islice(_ROUNDS[method, bool(batch_size)](task, values), max_iterations + 1):
            fit = _extended(fit, latest, validate, tolerance, always_rises=not batch_size)
            if on_round:
                on_round(fit, max([*finished, fit], key=_merit))
            if fit.converged or len(fit.history) - 1 - fit.best_round >= patience:
                break
        finished = [max([*finished, fit], key=_merit)]
    (best,) = finished
    return replace(best, log_likelihood=data.log_likelihood(best.model)) if method == "viterbi" else best


def _extended(
    fit: Fit, latest: Round, validate: Callable[[HMM], float] | None, tolerance: float, always_rises: bool
) -> Fit:
    fit = replace(
        fit,
        history=(*fit.history, latest.objective),
        validation_history=(*fit.validation_history, validate(latest.model)) if validate else (),
        converged=bool(fit.history) and abs(latest.objective - fit.history[-1]) < tolerance * fit.n_symbols,
    )
    if (always_rises and not validate) or (fit.validation_history or fit.history)[-1] >= _merit(fit):
        return replace(
            fit, _model=latest.model, best_round=len(fit.history) - 1, log_likelihood=latest.log_likelihood
        )
    return fit


def _merit(fit: Fit) -> float:
    return (fit.validation_history or fit.history)[fit.best_round]


def _check_method(method: str, labelled: bool, mini_batches: bool) -> None:
    if method not in get_args(TrainingMethod):
        raise ViterbioError(f"unknown method {method!r}: use one of {', '.join(get_args(TrainingMethod))}")
    if (method, mini_batches) not in _ROUNDS:
        raise ViterbioError("Viterbi training takes no mini-batches: leave out the batch size")
    if method == "discriminative" and not labelled:
        raise ViterbioError("discriminative training needs labels")


def _validator(
    model: HMM,
    method: str,
    sequences: Iterable[SequenceLike] | None,
    labels: Iterable[LabelsLike] | None,
    threads: int | None,
    executor: Executor,
) -> Callable[[HMM], float] | None:
    """Return what scores a model on the validation set: the method's objective, without the prior."""
    if sequences is None:
        if labels is not None:
            raise ViterbioError("validation labels need their validation sequences")
        return None
    with _validating():
        data = Data(model, sequences, labels, None, threads, executor)
    if not data.n_symbols:
        raise ViterbioError("the validation set has no symbols")
    if method == "discriminative" and not data.labelled:
        raise ViterbioError("discriminative training needs labels for the validation set too")

    def validate(model: HMM) -> float:
        with _validating():
            score = data.log_likelihood(model)
        return score - data.log_likelihood(model, labelled=False) if method == "discriminative" else score

    return validate


@contextmanager
def _validating() -> Iterator[None]:
    try:
        yield
    except SequenceError as error:
        error.kind = VALIDATION
        raise
