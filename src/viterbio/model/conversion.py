"""To and from hmmlearn's `CategoricalHMM`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from viterbio.errors import ModelError
from viterbio.model import checks
from viterbio.model.hmm import HMM
from viterbio.runtime.extras import needs
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alphabet import AlphabetLike


def from_hmmlearn(
    estimator: Any,
    alphabet: "AlphabetLike | None" = None,
    states: Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
    *,
    missing: str | None = None,
    name: str = "model",
) -> HMM:
    """Return the model that a `CategoricalHMM` holds.

    `alphabet` names hmmlearn's features in order; by default they are "0", "1", ... The other arguments are
    those of `HMM.from_arrays`.
    """
    if not any(kind.__name__ == "CategoricalHMM" for kind in type(estimator).__mro__):
        raise ModelError(
            f"only hmmlearn's CategoricalHMM converts, not {type(estimator).__name__}. "
            "For other emissions, decode a matrix of log emission scores"
        )
    for attribute in ("startprob_", "transmat_", "emissionprob_"):
        if not hasattr(estimator, attribute):
            raise ModelError(f"the CategoricalHMM has no {attribute}: fit it, or set its parameters")
    emissions = checks.as_array(estimator.emissionprob_, "emissionprob_")
    if emissions.ndim != 2 or not emissions.any(axis=1).all():  # A row of zeros would be a silent state.
        raise ModelError("emissionprob_ must have a row for each state, and each row must sum to 1")
    return HMM.from_arrays(
        estimator.startprob_,
        estimator.transmat_,
        emissions,
        [str(code) for code in range(emissions.shape[1])] if alphabet is None else alphabet,
        states,
        labels,
        missing=missing,
        name=name,
        method="posterior" if estimator.algorithm == "map" else None,
    )


def to_hmmlearn(model: HMM) -> Any:
    """Return a `CategoricalHMM` whose features are `model.alphabet.symbols`, and whose `fit` starts from it.

    Names and labels are left behind, and hmmlearn reads no ambiguity codes.
    """
    require_type(model, HMM, "the model")
    sums = [model.start.sum(), *model.transitions.sum(axis=1), *model.emission_table[:, 0].sum(axis=1)]
    plain = not (model.silent.any() or model.has_end)
    features = {
        "silent states": model.silent.any(),
        "end probabilities": model.has_end,
        "emissions that depend on previous symbols": model.order > 0,
        "rows that do not sum to 1": plain and not np.allclose(sums, 1),
    }
    if beyond := [feature for feature, present in features.items() if present]:
        raise ModelError(f"{model.name!r} has {' and '.join(beyond)}, which hmmlearn cannot express")
    with needs("hmmlearn"):
        from hmmlearn.hmm import CategoricalHMM
    estimator = CategoricalHMM(
        len(model.states),
        n_features=len(model.alphabet),
        algorithm="map" if model.method == "posterior" else "viterbi",
        init_params="",
    )
    estimator.startprob_, estimator.transmat_ = model.start.copy(), model.transitions.copy()
    estimator.emissionprob_ = model.emissions.copy()
    return estimator
