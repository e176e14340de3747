"""Where a state hides two: windows of the symbols that it emits, of one size or another, are of two kinds.

Products go through `einsum`, since the result of `@` depends on BLAS threads.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Floats

_SMALLEST_WINDOW, _SIZE_RATIO, _FEWEST_WINDOWS = 5, 4, 4
_MOST_COUNTS = 1 << 20  # Windows times words, at one size.
_ODD_WINDOWS, _USUAL_WINDOWS = 256, 2048
_ROUNDS = 10
_PSEUDOCOUNT = 0.5


class Split(NamedTuple):
    """Two kinds of window, the rarer first. `gain` is roughly what telling them apart is worth, in nats."""

    gain: float
    window: int
    share: float  # of the rarer kind
    emissions: Floats  # (2, contexts, symbols)


def find_splits(words: NDArray[np.intp], shape: tuple[int, int], rng: np.random.Generator) -> Iterator[Split]:
    """Yield the best split at each size of window. A word is a place in a table of (contexts, symbols)."""
    size, n_words = _SMALLEST_WINDOW, shape[0] * shape[1]
    while (n_windows := len(words) // size) >= _FEWEST_WINDOWS:
        step = -(-n_windows // max(_MOST_COUNTS // n_words, _FEWEST_WINDOWS))
        windows = words[: n_windows * size].reshape(n_windows, size)[::step]
        places = windows * len(windows) + np.arange(len(windows))[:, None]
        counts = np.bincount(places.ravel(), minlength=n_words * len(windows)).reshape(n_words, -1)
        gain, share, emissions = _two_kinds(counts.astype(float), shape, rng)
        # Chance gains about a nat for each parameter, and thinning the windows magnifies that.
        magnified = step * max(len(windows) / (_ODD_WINDOWS + _USUAL_WINDOWS), 1) - 1
        yield Split(gain * step - magnified * n_words, size, share, emissions)
        size *= _SIZE_RATIO


def _two_kinds(
    counts: Floats, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[float, float, Floats]:
    """Fit a mixture to (words, windows) counts from several first guesses, and return the best."""
    totals = counts.sum(axis=1)
    usual = _frequencies(totals, shape)
    in_context = counts.reshape(*shape, -1).sum(axis=1).repeat(shape[1], axis=0)
    # The root keeps one rare symbol from making its window the oddest.
    residuals = np.sqrt(counts + 0.375) - np.sqrt(in_context * usual[:, None] + 0.375)
    oddness = np.einsum("wn,wn->n", residuals, residuals)
    chosen, weights = _thinned(oddness, rng)
    counts = counts.take(chosen, axis=1)
    members = _first_guesses(residuals.take(chosen, axis=1), oddness[chosen], weights)
    totals = np.einsum("wn,n->w", counts, weights)
    for _ in range(_ROUNDS):
        members = members * weights
        shares = ((members.sum(axis=1) + 0.1) / (weights.sum() + 0.2))[:, None]
        inside = np.einsum("gn,wn->gw", members, counts)
        one, other = _frequencies(inside, shape), _frequencies(totals - inside, shape)
        log_odds = np.einsum("gw,wn->gn", np.log(one / other), counts) + np.log(shares / (1 - shares))
        members = 1 / (1 + np.exp(-log_odds.clip(-50, 50)))
    gains = (np.logaddexp(0, log_odds) * weights).sum(axis=1) + weights.sum() * np.log1p(-shares[:, 0])
    gains += (totals * np.log(other / _frequencies(totals, shape))).sum(axis=1)
    best = int(gains.argmax())
    share, pair = float(shares[best, 0]), np.array([one[best], other[best]]).reshape(2, *shape)
    return float(gains[best]), min(share, 1 - share), pair if share < 0.5 else pair[::-1]


def _frequencies(counts: Floats, shape: tuple[int, int]) -> Floats:
    rows = counts.reshape(-1, shape[1]) + _PSEUDOCOUNT
    frequencies: Floats = rows / rows.sum(axis=1, keepdims=True)
    return frequencies.reshape(counts.shape)


def _thinned(oddness: Floats, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """Return the oddest windows, where a rare state would be, and others weighted to stand for the rest."""
    n_usual = len(oddness) - _ODD_WINDOWS
    if n_usual <= _USUAL_WINDOWS:
        return np.arange(len(oddness)), np.ones(len(oddness))
    is_odd = np.zeros(len(oddness), bool)
    is_odd[np.argpartition(oddness, n_usual)[n_usual:]] = True
    usual = rng.choice(np.flatnonzero(~is_odd), _USUAL_WINDOWS, replace=False)
    weights = np.repeat([1.0, n_usual / _USUAL_WINDOWS], [_ODD_WINDOWS, _USUAL_WINDOWS])
    return np.concatenate([np.flatnonzero(is_odd), usual]), weights


def _first_guesses(residuals: Floats, oddness: Floats, weights: Floats) -> Floats:
    """Return groups of windows: one half and each tail of the main axis of variation, and the oddest."""
    residuals = residuals - np.average(residuals, axis=1, weights=weights)[:, None]
    along = like_oddest = np.einsum("w,wn->n", residuals[:, oddness.argmax()], residuals)
    for _ in range(_ROUNDS):
        axis = np.einsum("wn,n->w", residuals, along * weights)
        along = np.einsum("w,wn->n", axis / (np.abs(axis).max() or 1.0), residuals)
    tail = 1.5 * np.sqrt(np.average(along**2, weights=weights))
    return np.array([along > 0, along > tail, along < -tail, like_oddest >= 0.7 * like_oddest.max()], float)
