"""From the parts of a CDS, in the order in which they are read, to exons along the record."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

from viterbio.errors import ViterbioWarning

Span: TypeAlias = tuple[int, int]


def unrolled(parts: Sequence[Span], strand: str, circle: int) -> list[Span] | None:
    """Return the parts in ascending order, or None if that is not their order along the strand.

    On a record whose length is `circle` they may pass the origin once, and then count on past that length.
    """
    spans = list(parts if strand == "+" else reversed(parts))
    turns = [place for place, (left, right) in enumerate(pairwise(spans), 1) if right < left]
    if not turns:
        return spans
    if len(turns) > 1 or not 0 < max(end for _, end in spans) <= circle:
        return None
    before, after = spans[: turns[0]], [(start + circle, end + circle) for start, end in spans[turns[0] :]]
    if before[-1][1] == after[0][0]:  # The origin is no intron.
        after[0] = (before.pop()[0], after[0][1])
    return before + after


def warn_of_left_out(places: Sequence[str], source: str) -> None:
    if places:
        warnings.warn(
            f"{source}: left out {len(places):,} CDS whose parts do not follow each other on one strand of "
            f"one record, as in trans-splicing. The first is {places[0]}",
            ViterbioWarning,
            stacklevel=1,
        )
