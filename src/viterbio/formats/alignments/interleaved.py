"""What Stockholm and Clustal share: rows that come in blocks, each piece after its name."""

import warnings
from collections.abc import Sequence

from viterbio.errors import FormatError, ViterbioWarning


class Interleaved:
    """Joins the pieces of rows. A name that comes twice in one block is two rows."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, int], bytearray] = {}
        self._in_block: dict[str, int] = {}
        self._block_width = 0

    def add(self, name: str, piece: str) -> None:
        if not self._in_block:
            self._block_width = len(piece)
        elif len(piece) != self._block_width:
            raise FormatError(
                f"{name!r} has {len(piece):,} columns here, and the row above has {self._block_width:,}"
            )
        repeat = self._in_block[name] = self._in_block.get(name, -1) + 1
        self._rows.setdefault((name, repeat), bytearray()).extend(piece.encode())

    def end_block(self) -> None:
        self._in_block.clear()

    def finish(self) -> tuple[list[str], list[bytearray]]:
        """Return the names and the rows."""
        if not self._rows:
            raise FormatError("the alignment has no sequences")
        if repeated := next((name for name, repeat in self._rows if repeat), None):
            message = f"{repeated!r} comes twice in one block of the alignment, and is read as two rows"
            warnings.warn(message, ViterbioWarning, stacklevel=2)
        return [name for name, _ in self._rows], list(self._rows.values())


def distinct_names(names: Sequence[str]) -> list[str]:
    """Return names that other programs can tell apart, and will not take for comments."""
    if len(set(names)) == len(names) and not any(name.startswith(("#", "//")) for name in names):
        return list(names)
    warnings.warn(
        "some names are repeated or look like comments, which this format does not allow: "
        "every name now starts with its row's number",
        ViterbioWarning,
        stacklevel=2,
    )
    return [f"{number}|{name}" for number, name in enumerate(names, 1)]
