"""A profile set up for local search, and the scores that it gives whole targets."""

import math
from functools import cache
from typing import Any, Literal

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.profiles.kernels.filters import FORWARD, MSV, VITERBI, Targets, path_scores
from viterbio.profiles.kernels.layout import BESTS, N_CODES, STOP, SUMS
from viterbio.profiles.kernels.tables import UNITS, make_tables
from viterbio.profiles.profile import Profile, background
from viterbio.runtime.arrays import Bytes, Floats, Longs, Singles
from viterbio.sequences.alphabet import Alphabet


def null_score(length: Any) -> Any:
    """Return the log probability that the null model stops after this length, or each of an array."""
    return -np.log1p(1 / length) * length - np.log1p(length)


def as_targets(codes: Bytes, starts: Longs, lengths: Longs) -> Targets:
    sizes = lengths.astype(np.float64)
    return Targets(codes, starts, lengths, null_score(sizes), np.rint(UNITS * np.log(sizes / 3 + 1)))


class Scorer:
    def __init__(self, profile: Profile) -> None:
        self.profile, self.n_nodes = profile, len(profile)
        per_frequency, means, _ = _code_means(profile.alphabet)
        odds, composition = profile.match * per_frequency, profile.composition * per_frequency
        self.tables = make_tables(odds, np.log(odds + 1e-300), profile.transitions.copy(), composition, means)
        self.weights = self.tables.weights
        self._bias_odds: Singles | None = None

    def scores(self, targets: Targets, kind: int) -> Floats:
        return path_scores((SUMS, BESTS), self.tables, targets, np.arange(len(targets.starts)), kind)

    def log_p(self, score_bits: float) -> float:
        """Return the log of the chance that a random target's Forward score is as high."""
        assert self.profile.calibration is not None
        location, slope = self.profile.calibration.forward
        return -slope * max(score_bits - location, 0.0)

    @property
    def bias_odds(self) -> Singles:
        """(padded nodes, N_CODES), for the correction for bias: an ambiguity code has its members' mean."""
        if self._bias_odds is None:
            _, _, evenly = _code_means(self.profile.alphabet)
            odds = np.zeros((self.weights.emissions.shape[1], N_CODES), np.float32)
            odds[: self.n_nodes, : evenly.shape[1]] = self.tables.odds[:, : len(evenly)] @ evenly
            odds[:, STOP] = 1.0
            self._bias_odds = odds
        return self._bias_odds


def raw_scores(profile: Profile, codes: Bytes, kind: Literal["msv", "viterbi", "forward"]) -> Floats:
    """Return the bit score of each row of `codes`, with no correction for bias."""
    codes = np.array(codes, np.uint8, order="C", ndmin=2)
    if codes.ndim != 2 or not codes.size or codes.max() >= len(profile.alphabet.letters):
        raise ViterbioError("codes must be a matrix of the alphabet's codes, with a row for each sequence")
    lengths = np.full(len(codes), codes.shape[1])
    targets = as_targets(codes.ravel(), lengths.cumsum() - lengths, lengths)
    scores = Scorer(profile).scores(targets, {"msv": MSV, "viterbi": VITERBI, "forward": FORWARD}[kind])
    return (scores - targets.nulls) / math.log(2)


@cache
def _code_means(alphabet: Alphabet) -> tuple[Floats, Floats, Floats]:
    """Return 1 / background; the `means` of `make_tables`; and even means, as (symbols, letters)."""
    frequencies, members = background(alphabet), np.vstack([np.eye(len(alphabet)), alphabet.members]).T
    weighted = alphabet.members * frequencies
    return 1 / frequencies, weighted / weighted.sum(axis=1, keepdims=True), members / members.sum(axis=0)
