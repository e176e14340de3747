"""Where a state hides several that switch too fast for a window: its symbols depend on their neighbours.

States that take turns make the correlation of symbols swing with their distance. The strongest wave of each
period in the lagged co-occurrences says what each state of such a cycle emits.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Floats

_FEWEST_PAIRS = 12
_RARE = 3.0  # Added to a pair's expected count, so that a few pairs of rare symbols are no signal.
_SLIP_OF_SHORT_VISITS = 0.5


class Regularity(NamedTuple):
    """`slip` is the chance that the next state is drawn at random. Period 1 stands for short visits."""

    periods: range
    slip: float
    lag_weights: Floats


LOOSE = Regularity(range(1, 7), 0.15, np.geomspace(1, 0.7**5, 6, dtype=np.float64))
# A cycle that keeps its phase shows at distant lags too, however faint. All its periods divide 60.
STRICT = Regularity(range(2, 7), 0.003, np.ones(60))


class Rhythm(NamedTuple):
    """States to replace one. `clarity` is how far their trace exceeds chance, in standard deviations."""

    clarity: float
    moves: Floats
    emissions: Floats  # (states, contexts, symbols)


def find_rhythms(words: NDArray[np.intp], shape: tuple[int, int], kind: Regularity) -> Iterator[Rhythm]:
    """Yield the best states for each period.

    A word is a place in a table of (contexts, symbols), or -1 where the symbol is not of this state.
    """
    if len(known := words[words >= 0]) < _FEWEST_PAIRS:
        return
    counts = np.bincount(known, minlength=shape[0] * shape[1]).reshape(shape) + 0.5
    usual, shares = counts / counts.sum(axis=1, keepdims=True), counts.ravel() / counts.sum()
    lags, weights = np.arange(len(kind.lag_weights)) + 1, kind.lag_weights / kind.lag_weights.sum()
    scores = np.array([_excess_pairs(words, lag, usual, shares) for lag in lags.tolist()])
    for period in kind.periods:
        n, turn = max(period, 2), np.exp(2j * np.pi / period)
        wave = np.einsum("l,lvw->vw", weights * turn**lags, scores)
        wave = (wave + wave.conj().T) / 2
        strengths, axes = np.linalg.eigh(wave if period > 2 else wave.real)
        clarity = strengths[-1] / np.linalg.norm(weights) - np.sqrt(2 * len(shares))
        # Beyond period 2, the strength is spread over both directions of turning.
        amplitude = np.sqrt(abs(strengths[-1]) / np.sqrt(len(known))) * (2 if period > 2 else 1)
        phases = np.exp(2j * np.pi * np.arange(n) / n)
        shifts = np.outer(phases, amplitude * axes[:, -1] / np.sqrt(shares)).real
        emissions = usual * (1 + shifts.reshape(n, *shape)).clip(0.05)
        slip = kind.slip if period > 1 else _SLIP_OF_SHORT_VISITS
        moves = (1 - slip) * np.roll(np.eye(n), int(period > 1), axis=1) + slip / n
        yield Rhythm(float(clarity), moves, emissions)


def _excess_pairs(words: NDArray[np.intp], lag: int, usual: Floats, shares: Floats) -> Floats:
    """Return by how many standard deviations each pair of words is more common than its contexts explain."""
    n = len(shares) + 1
    counts = np.bincount((words[:-lag] + 1) * n + words[lag:] + 1, minlength=n * n).reshape(n, n)[1:, 1:]
    excess = counts.reshape(*usual.shape, *usual.shape).astype(float)
    excess -= excess.sum(axis=3, keepdims=True) * usual
    excess -= excess.sum(axis=1, keepdims=True) * usual[:, :, None, None]
    scores: Floats = excess.reshape(counts.shape) / np.sqrt(counts.sum() * np.outer(shares, shares) + _RARE)
    return scores
