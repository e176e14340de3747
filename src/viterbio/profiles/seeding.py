"""Proposing pairs from seeds, which spares the ungapped filter most of its cells."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.kernels.layout import BYTES, N_CODES
from viterbio.profiles.kernels.seeds import (
    MARGIN,
    N_CLASSES,
    N_SYMBOLS,
    NO_CLASS,
    PLACES_AT_ONCE,
    SeedTables,
    find_seeds,
    index_words,
    to_diagonals,
)
from viterbio.profiles.kernels.tables import FLOOR, UNITS, ProfileTables, Targets
from viterbio.profiles.profile import background
from viterbio.profiles.transitions import DD, DM, II, IM, MD, MI, MM
from viterbio.runtime.arrays import Longs, Singles
from viterbio.sequences.alphabet import PROTEIN

_CLASSES = [
    [PROTEIN.letters.index(letter) for letter in kind] for kind in ("IV", "LM", "FY", "KR", *"ACDEGHNPQSTW")
]
_SEEDS_AT_ONCE = 1 << 20


def seed_tables(profiles: ProfileTables) -> SeedTables:
    lengths, n_letters = np.diff(profiles.first_nodes), profiles.odds.shape[1]
    owners = np.arange(len(lengths)).repeat(lengths)
    first_nodes = profiles.first_nodes + MARGIN * np.arange(1, len(lengths) + 2)
    size, places = first_nodes[-1] + MARGIN, np.arange(len(owners)) + MARGIN * (owners + 1)
    moves = profiles.transitions[np.arange(len(owners)) + owners + 1].T
    by_code, gaps = np.full((N_CODES, size), FLOOR, np.int8), np.full((4, size), FLOOR, np.int8)
    by_class, odds = np.full((size, N_CLASSES), FLOOR, np.int8), profiles.odds.T
    onward = np.maximum(moves[MM], 1e-3)
    by_code[:n_letters, places] = _in_units(odds * onward)
    opening = moves[MI] * moves[IM] / onward, moves[MD] * np.roll(moves[DM], -1) / onward
    gaps[:, places] = _in_units(np.array([opening[0], moves[II], opening[1], moves[DD]]))
    shares = background(PROTEIN).astype(np.float32)
    means = [sum(odds[one] * (shares[one] / shares[kind].sum()) for one in kind) for kind in _CLASSES]
    by_class[places] = _in_units(np.array(means) * onward).T
    return SeedTables(
        by_code,
        by_class,
        gaps,
        first_nodes[:-1],
        np.arange(len(lengths) + 1, dtype=np.int32).repeat(np.diff(first_nodes, prepend=0)) - 1,
    )


def _in_units(odds: Singles) -> NDArray[np.int8]:
    return np.rint(np.log(odds.clip(1e-12, 1e12)) * np.float32(UNITS)).astype(np.int8)
