"""How much a profile knows about its family, in the figures of hmmstat."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.profile import Profile, background
from viterbio.profiles.transitions import DM, IM, MI, MM
from viterbio.runtime.type_checks import require_type

_NULL_STAYS = 350 / 351  # The chance that a random sequence goes on, in HMMER's default null model.


class ProfileSummary(NamedTuple):
    """All in bits.

    Attributes
    ----------
    relative_entropy
        Of a match state to the background, on average: its expected score on a true residue.
    information
        The background's entropy, less that of a match state on average.
    position_relative_entropy
        The first figure with each node weighted by its use, less the cost of the moves into it.
    composition_divergence
        Of the match states' mean emissions from the background. A biased profile has a high one.
    """

    relative_entropy: float
    information: float
    position_relative_entropy: float
    composition_divergence: float


def summarize_profile(profile: Profile) -> ProfileSummary:
    """Return the figures that hmmstat calls relent, info, p relE and compKL."""
    require_type(profile, Profile, "the profile")
    null, match, used = background(profile.alphabet), profile.match, profile.occupancy()
    scores = (match * _bits(match / null)).sum(axis=1)
    information = (match * _bits(match)).sum(axis=1).mean() - null @ _bits(null)
    moves, before = profile.transitions[1:-1], used[:-1]
    costs = _bits(moves / _NULL_STAYS)
    entering = before * (moves[:, MM] * costs[:, MM] + moves[:, MI] * (costs[:, MM] + costs[:, IM]))
    entering += (1 - before) * moves[:, DM] * costs[:, DM]
    shares = used / (used.sum() or 1)
    composition = shares @ match
    return ProfileSummary(
        float(scores.mean()),
        float(information),
        float(shares @ scores + entering.sum() / (used[1:].sum() or 1)),
        float(composition @ _bits(composition / null)),
    )


def _bits(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return logs for a sum in which what never happens adds nothing."""
    return np.asarray(np.log2(np.where(odds > 0, odds, 1)))
