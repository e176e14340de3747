"""Solving an equation in one unknown."""

from collections.abc import Callable


def bisect(rising: Callable[[float], float], low: float, high: float, tolerance: float = 1e-9) -> float:
    """Return the middle of the first bracket narrower than `tolerance` in which a function crosses zero."""
    while high - low >= tolerance:
        middle = (low + high) / 2
        low, high = (low, middle) if rising(middle) > 0 else (middle, high)
    return (low + high) / 2
