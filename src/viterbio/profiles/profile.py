"""A profile HMM as its file holds it: the core model, in probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.model.alphabet import PROTEIN, Alphabet

MAX_NODES = 100_000

# The columns of `Profile.transitions`.
MM, MI, MD, IM, II, DM, DD = range(7)

# Amino acid frequencies in Swiss-Prot 50.8, which HMMER's files take for granted.
_PROTEIN_BACKGROUND = np.array(
    [
        *(0.0787945, 0.0151600, 0.0535222, 0.0668298, 0.0397062, 0.0695071, 0.0229198, 0.0590092),
        *(0.0594422, 0.0963728, 0.0237718, 0.0414386, 0.0482904, 0.0395639, 0.0540978, 0.0683364),
        *(0.0540687, 0.0673417, 0.0114135, 0.0304133),
    ]
)


def background(alphabet: Alphabet) -> NDArray[np.float64]:
    """Return the null model's frequency of each symbol."""
    return _PROTEIN_BACKGROUND.copy() if alphabet == PROTEIN else np.full(len(alphabet), 1 / len(alphabet))


class Statistics(NamedTuple):
    """How one kind of score, in bits, is distributed on random sequences."""

    location: float
    slope: float


class Calibration(NamedTuple):
    """MSV and Viterbi scores follow Gumbel distributions, and Forward scores have an exponential tail."""

    msv: Statistics
    viterbi: Statistics
    forward: Statistics


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profile:
    """A profile of M nodes, each with a match, an insert and a delete state.

    Attributes
    ----------
    match
        (M, symbols): the emissions of nodes 1 to M.
    insert, transitions
        (M + 1, symbols) and (M + 1, 7). Row 0 belongs to the start.
    composition
        (symbols,): the profile's mean emissions, if known.
    consensus
        A letter for each node, in upper case where it is well conserved.
    cutoffs
        For "GA", "TC" and "NC", the least bit scores of a sequence and of a domain.
    """

    name: str
    alphabet: Alphabet
    match: NDArray[np.float64]
    insert: NDArray[np.float64]
    transitions: NDArray[np.float64]
    accession: str = ""
    description: str = ""
    composition: NDArray[np.float64] | None = None
    consensus: str = ""
    calibration: Calibration | None = None
    cutoffs: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.match)
