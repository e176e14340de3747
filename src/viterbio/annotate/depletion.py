"""Whether DNA is short of CpG, as a vertebrate's is. Only then do islands stand out from the rest."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ViterbioError, ViterbioWarning

# The ceiling on CpG observed/expected rises with GC, so that a collection of human islands stays under it.
_CEILING, _RISES_FROM_GC, _RISE = 0.6, 0.55, 2.4
_ALLOWANCE = 18.0  # Over the root of the length: how far single stretches of human DNA stray above it.
_FEWEST_BASES = 2000  # Less may be one island, of any composition.
_MOST_LEFT_OUT = 0.5  # Of the bases. More is no spike-in, but the genome itself.
_MOST_NAMED = 5


class Census(NamedTuple):
    """Plain bases, C, G and CpG, of the sequences `kept` and of those `left_out`, which have `names`."""

    kept: NDArray[np.int64]
    left_out: NDArray[np.int64]
    names: list[str]

    @classmethod
    def of(cls, counts: NDArray[np.int64], name: Callable[[int], str]) -> "Census":
        """`counts` has a row for each sequence."""
        rich = is_undepleted(counts)
        names = [name(index) for index in np.flatnonzero(rich).tolist()]
        return cls(counts[~rich].sum(axis=0), counts[rich].sum(axis=0), names)


def is_undepleted(counts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return, for each row of counts, whether it has more CpG than human DNA of its length and GC."""
    bases, (gc, ratio) = counts[..., 0], _gc_and_ratio(counts)
    ceiling = _CEILING + _RISE * np.maximum(gc - _RISES_FROM_GC, 0) + _ALLOWANCE / np.sqrt(bases.clip(1))
    return np.asarray((bases >= _FEWEST_BASES) & (ratio > ceiling))


def require_depletion(censuses: Sequence[Census], subject: str, override: str) -> None:
    """Refuse a whole input that is not depleted, or else warn of the sequences that were left out."""
    nothing = np.zeros(4, np.int64)
    kept = sum((census.kept for census in censuses), nothing)
    left_out = sum((census.left_out for census in censuses), nothing)
    if is_undepleted(kept) or left_out[0] > _MOST_LEFT_OUT * (kept + left_out)[0]:
        raise ViterbioError(
            f"{subject} is not CpG-depleted ({_describe(kept + left_out)}), so islands do not stand out from "
            "the rest as they do in a vertebrate. Use `segment` to find regions of unusual composition, or "
            f"train a model with the label 'island' for this species. {override} searches all the same"
        )
    if names := [name for census in censuses for name in census.names]:
        more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        warnings.warn(
            f"no islands were sought in {', '.join(names[:_MOST_NAMED])}{more}: not CpG-depleted "
            f"({_describe(left_out)}), like a spike-in or a contaminant. {override} searches there too",
            ViterbioWarning,
            stacklevel=1,
        )


def _gc_and_ratio(counts: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    bases, c, g, cpg = counts.astype(float).T
    return (c + g) / np.maximum(bases, 1), cpg * bases / np.maximum(c * g, 1)


def _describe(counts: NDArray[np.int64]) -> str:
    gc, ratio = _gc_and_ratio(counts)
    return f"CpG observed/expected is {ratio:.2f} at {gc:.0%} GC"
