"""The models that the tools use."""

from collections.abc import Collection
from functools import cache

from viterbio.errors import ModelError
from viterbio.model.file import load
from viterbio.model.hmm import HMM
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alphabet import Alphabet

load_once = cache(load)


def require(model: HMM, alphabet: Alphabet, labels: Collection[str]) -> HMM:
    """Return a model that a tool can use in place of its own."""
    require_type(model, HMM, "the model")
    if model.alphabet != alphabet or not set(labels) <= set(model.label_names):
        raise ModelError(
            f"{model.name!r} cannot serve here: it needs the alphabet {alphabet.name!r} and states labelled "
            + ", ".join(map(repr, labels))
        )
    return model
