"""When training has no more to gain."""

from collections.abc import Sequence

_SPAN = 2  # Gains are taken over two rounds, since those of single ones zigzag.
_ROUNDING = 1e-13


def has_converged(history: Sequence[float], nats: float) -> bool:
    """Return whether an objective that never falls has less than `nats` still to gain.

    Small gains are not enough, for a plateau has those too. They must also shrink, and so fast that their
    sum, as a geometric series, is small.
    """
    if len(history) > 1 and abs(history[-1] - history[-2]) < min(nats, _ROUNDING * max(abs(history[-1]), 1)):
        return True
    if len(history) <= 2 * _SPAN:
        return False
    first, middle, last = history[-1 - 2 * _SPAN :: _SPAN]
    earlier, recent = middle - first, last - middle
    return recent < earlier < nats and recent**2 < nats * (earlier - recent)


def has_settled(history: Sequence[float], nats: float) -> bool:
    """Return whether an objective that mini-batches make noisy, and so cannot be projected, stays put."""
    return len(history) > 2 * _SPAN and max(last := history[-1 - 2 * _SPAN :]) - min(last) < nats
