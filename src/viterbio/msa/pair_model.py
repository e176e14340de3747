"""The numbers of the pair HMM."""

from functools import cache

import numpy as np

from viterbio.msa.kernels.pairs import PairModel
from viterbio.profiles.building.residues import coding
from viterbio.profiles.building.substitution import substitutions
from viterbio.profiles.profile import background

MAX_LENGTH = 5_000  # A vector of pairs then needs 1.6 GB.

_SHORT_GAPS, _LONG_GAPS = (0.012, 0.4), (0.008, 0.9)  # The chance of opening one, and of extending it.
_OVERHANG, _OVERHANG_A_RESIDUE, _LEAST_OVERHANG = 0.03, 0.95, 1e-8
_LEAST_POSTERIOR = 0.05


@cache
def pair_model(alphabet: str) -> PairModel:
    """Return the model for the codes of `building.residues.coding`."""
    letters = coding(alphabet)
    shares = np.where(letters.is_residue[:, None], letters.shares, background(letters.alphabet))
    odds = substitutions(alphabet) / background(letters.alphabet) @ shares.T
    overhangs = np.append(1, (_OVERHANG * _OVERHANG_A_RESIDUE ** np.arange(MAX_LENGTH)).clip(_LEAST_OVERHANG))
    gaps = [
        weight
        for opening, staying in (_SHORT_GAPS, _LONG_GAPS)
        for weight in (opening * (1 - staying), staying)
    ]
    return PairModel(
        odds.astype(np.float32),
        overhangs.astype(np.float32),
        gaps[0],
        gaps[1],
        gaps[2],
        gaps[3],
        _LEAST_POSTERIOR,
    )
