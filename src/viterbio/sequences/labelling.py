"""A label for each position of a sequence."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arguments import as_codes

UNKNOWN_LABEL = "?"


class Segment(NamedTuple):
    """A run of one label: 0-based and half-open."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, eq=False, repr=False)
class Labelling:
    """`codes` holds, for each position, the index of its label in `names`. The name "?" means unknown."""

    codes: NDArray[np.unsignedinteger[Any]]
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        starts, ends, codes = self.runs()
        shown = [
            f"{self.names[code]} {a}:{b}" for a, b, code in zip(starts[:6], ends[:6], codes[:6], strict=True)
        ]
        rest = [f"and {len(starts) - 6:,} more"] * (len(starts) > 6)
        return f"<{type(self).__name__} of {len(self):,}: {', '.join(shown + rest)}>"

    def checked_codes(self) -> NDArray[np.unsignedinteger[Any]]:
        """Return `codes`, once each is known to have a name. They may have changed since they were given."""
        return as_codes(self.codes, len(self.names), "the codes of a labelling")

    def runs(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.unsignedinteger[Any]]]:
        """Return the starts, ends and label codes of the segments, as arrays."""
        codes = self.checked_codes()
        changes = np.ones(len(codes) + 1, bool)
        np.not_equal(codes[1:], codes[:-1], out=changes[1:-1])
        edges = np.flatnonzero(changes)
        return edges[:-1], edges[1:], codes[edges[:-1]]

    def segments(self) -> list[Segment]:
        """Return the runs of one label, in order."""
        starts, ends, codes = (part.tolist() for part in self.runs())
        return [
            Segment(start, end, self.names[code])
            for start, end, code in zip(starts, ends, codes, strict=True)
        ]
