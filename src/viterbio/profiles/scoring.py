"""A profile set up for local search, and the scores that it gives whole targets.

Scores are natural logs of the odds against the background's emissions, before the null model's length term.
The MSV and Viterbi scores round and simplify as HMMER's filters do, since calibrations describe those.
"""

import math
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ViterbioError
from viterbio.kernels.rings import Floats
from viterbio.kernels.vector import REGISTER_BYTES
from viterbio.model.alphabet import Alphabet
from viterbio.profiles.kernels.diagonals import FLOOR, NODES_AT_ONCE, Packed, best_segments
from viterbio.profiles.kernels.filters import Spans, bias_scores, path_scores
from viterbio.profiles.kernels.layout import BESTS, BYTES, N_CODES, STOP, SUMS, Bytes, Singles, Weights
from viterbio.profiles.kernels.weights import entry_probabilities, make_weights
from viterbio.profiles.profile import MM, Profile, background

_UNITS = 3 / math.log(2)  # MSV's whole-number scores are thirds of a bit.
_FLANK_COST = 3.0  # What the best-path filters charge for all the residues in the flanks.
_HEADROOM = 255 - 190  # Above this, HMMER's bytes overflow and the target passes.
_END_COST = 3


def null_scores(lengths: Spans) -> Floats:
    return -lengths * np.log1p(1 / lengths) - np.log1p(lengths)


def leaving_costs(lengths: Spans) -> Floats:
    """Return what MSV charges to leave a flank."""
    return np.rint(_UNITS * np.log(lengths / 3 + 1))


class Scorer:
    """The tables of one profile. Those that only a good target needs are built on first use."""

    def __init__(self, profile: Profile) -> None:
        self.profile, self.n_nodes = profile, len(profile)
        frequencies, by_frequency, _ = _code_means(profile.alphabet)
        size, n_letters = by_frequency.shape
        self._odds = np.zeros((self.n_nodes, N_CODES))
        np.divide(profile.match, frequencies, out=self._odds[:, :size])
        logs = np.log(np.maximum(self._odds[:, :size], 1e-300)) @ by_frequency
        np.exp(logs[:, size:], out=self._odds[:, size:n_letters])
        self._entries = entry_probabilities(profile.transitions)
        self.weights = make_weights(self._odds, self._entries, profile.transitions, False)

        self._units = np.full(
            (-(-self.n_nodes // NODES_AT_ONCE) * NODES_AT_ONCE, REGISTER_BYTES), FLOOR, np.int8
        )
        self._units[: self.n_nodes, :n_letters] = np.rint(logs * _UNITS).clip(FLOOR, -FLOOR - 1)
        self._entry_cost = round(_UNITS * math.log(self.n_nodes * (self.n_nodes + 1) / 2))
        self._headroom = _HEADROOM - int(self._units.max(initial=0))
        self._viterbi_weights: Weights | None = None
        self._msv_weights: Weights | None = None
        self._bias_odds: Singles | None = None

    def single_segments(self, packed: Packed, leaving: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the MSV score of each target's best segment alone, and whether a second might add to it."""
        entered = best_segments(BYTES, self._units, packed) - self._entry_cost - leaving
        scores = (entered - _END_COST - leaving) / _UNITS - _FLANK_COST
        scores[entered >= self._headroom] = np.inf
        return scores, entered > _END_COST

    def msv(self, codes: Bytes, starts: Spans, lengths: Spans) -> Floats:
        """The best set of ungapped segments."""
        if self._msv_weights is None:
            moves = np.zeros_like(self.profile.transitions)
            moves[:, MM] = 1.0
            odds = np.exp(self._units[: self.n_nodes, :N_CODES] / _UNITS)
            entries = np.full(self.n_nodes, math.exp(-self._entry_cost / _UNITS))
            self._msv_weights = make_weights(odds, entries, moves, True)
        leave = np.exp(-leaving_costs(lengths) / _UNITS)
        return path_scores(BESTS, self._msv_weights, codes, starts, lengths, leave) - _FLANK_COST

    def viterbi(self, codes: Bytes, starts: Spans, lengths: Spans) -> Floats:
        if self._viterbi_weights is None:
            self._viterbi_weights = make_weights(self._odds, self._entries, self.profile.transitions, True)
        return (
            path_scores(BESTS, self._viterbi_weights, codes, starts, lengths, 3 / (lengths + 3)) - _FLANK_COST
        )

    def forward(self, codes: Bytes, starts: Spans, lengths: Spans) -> Floats:
        return path_scores(SUMS, self.weights, codes, starts, lengths, np.empty(0))

    def bias(self, codes: Bytes, starts: Spans, lengths: Spans) -> Floats:
        """What the profile's composition alone explains."""
        frequencies, by_frequency, _ = _code_means(self.profile.alphabet)
        odds = np.ones(N_CODES)
        odds[: by_frequency.shape[1]] = (self.profile.composition / frequencies) @ by_frequency
        return bias_scores(odds, self.n_nodes, codes, starts, lengths)

    def log_p(self, score_bits: float) -> float:
        """Return the log of the chance that a random target's Forward score is as high."""
        assert self.profile.calibration is not None
        location, slope = self.profile.calibration.forward
        return -slope * max(score_bits - location, 0.0)

    @property
    def odds(self) -> Floats:
        """(nodes, N_CODES): each match state's odds of each code."""
        return self._odds

    @property
    def bias_odds(self) -> Singles:
        """The same as the correction for bias takes them: an ambiguity code has its members' plain mean."""
        if self._bias_odds is None:
            _, _, evenly = _code_means(self.profile.alphabet)
            odds = np.zeros((self.weights.emissions.shape[1], N_CODES), np.float32)
            odds[: self.n_nodes, : evenly.shape[1]], odds[:, STOP] = (
                self._odds[:, : len(evenly)] @ evenly,
                1.0,
            )
            self._bias_odds = odds
        return self._bias_odds


def raw_scores(profile: Profile, codes: Bytes, kind: Literal["msv", "viterbi", "forward"]) -> Floats:
    """Return the bit score of each row of `codes`, with no correction for bias."""
    codes = np.array(codes, np.uint8, order="C", ndmin=2)
    if codes.ndim != 2 or not codes.size or codes.max() >= len(profile.alphabet.letters):
        raise ViterbioError("codes must be a matrix of the alphabet's codes, with a row for each sequence")
    scorer, lengths = Scorer(profile), np.full(len(codes), codes.shape[1])
    score = {"msv": scorer.msv, "viterbi": scorer.viterbi, "forward": scorer.forward}[kind]
    return (score(codes.ravel(), lengths.cumsum() - lengths, lengths) - null_scores(lengths)) / math.log(2)


@cache
def _code_means(alphabet: Alphabet) -> tuple[Floats, Floats, Floats]:
    """Return the background, and (symbols, letters) weights that average over each letter's members.

    The first weights follow the background, and the second are even.
    """
    frequencies, members = background(alphabet), np.vstack([np.eye(len(alphabet)), alphabet.members]).T
    weighted = members * frequencies[:, None]
    return frequencies, weighted / weighted.sum(axis=0), members / members.sum(axis=0)
