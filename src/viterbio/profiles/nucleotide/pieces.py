"""Nucleotide records in pieces of about one size, so that threads and workers can share a chromosome."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.hits import Target
from viterbio.profiles.kernels.layout import PADDING
from viterbio.profiles.targets import TargetBlock
from viterbio.runtime.arrays import Bytes, Longs
from viterbio.sequences.alphabet import COMPLEMENTS
from viterbio.sequences.kernels.translate import translate

PIECE = 1 << 20

_COMPLEMENTS = np.array([*COMPLEMENTS, *[PADDING] * 256], np.uint8)


class Piece(NamedTuple):
    """Whole records end to end, or a stretch of one with a margin on either side.

    Only hits that reach `core`, a span of `codes`, are this piece's to report. The codes start `offset` bases
    into their record.
    """

    source: str | None
    codes: Bytes
    lengths: Longs
    offset: int
    core: tuple[int, int]

    def trimmed(self, margin: int) -> "Piece":
        """Return it with margins that are no wider, so that no profile's hits depend on the others'."""
        start, end = max(self.core[0] - margin, 0), min(self.core[1] + margin, len(self.codes))
        if end - start == len(self.codes):
            return self
        core = self.core[0] - start, self.core[1] - start
        return Piece(self.source, self.codes[start:end], np.array([end - start]), self.offset + start, core)


class Strands:
    """A piece's codes on each strand that is searched, end to end. A `span` is one strand of a record."""

    def __init__(self, piece: Piece, strands: str) -> None:
        self.piece, self._strands, size = piece, strands, len(piece.codes)
        self.codes, lengths, cores = np.empty(len(strands) * size, np.uint8), [], []
        for strand, codes, origin in zip(strands, self.codes.reshape(-1, size), (0, size), strict=False):
            codes[:] = piece.codes if strand == "+" else piece.codes[::-1]
            if strand == "-":
                translate(codes, _COMPLEMENTS, codes)
            lengths.append(piece.lengths if strand == "+" else piece.lengths[::-1])
            core = piece.core if strand == "+" else (size - piece.core[1], size - piece.core[0])
            cores.append(np.add(core, origin))
        self.edges: Longs = np.concatenate([[0], *lengths]).cumsum()
        self._cores = np.array(cores)

    def in_core(self, starts: Longs, ends: Longs) -> NDArray[np.bool_]:
        """Return which stretches reach the core."""
        cores = self._cores[starts // len(self.piece.codes)]
        return (starts < cores[:, 1]) & (ends > cores[:, 0])  # type: ignore[no-any-return]

    def locate(self, position: int) -> tuple[int, str, int]:
        """Return a position's record in the piece, its strand, and the bases before it along the record."""
        span = int(self.edges.searchsorted(position, "right")) - 1
        side, record = divmod(span, len(self.piece.lengths))
        if self._strands[side] == "+":
            return record, "+", self.piece.offset + position - int(self.edges[span])
        before = self.piece.offset + int(self.edges[span + 1]) - position
        return len(self.piece.lengths) - 1 - record, "-", before


def cut(block: TargetBlock, margin: int) -> Iterator[tuple[Piece, Callable[[int], Target]]]:
    """Yield each piece, with what names its records. The cuts of a record depend on its length alone."""
    ends, first = block.lengths.cumsum(), 0
    while first < len(ends):
        length = int(block.lengths[first])
        start = int(ends[first]) - length
        last = max(int(ends.searchsorted(start + PIECE, "right")), first + 1)
        codes = block.codes[start : ends[last - 1]]
        if length > PIECE:
            yield from _stretches(block.source, codes, block.target(first), margin)
        elif len(codes):
            piece = Piece(block.source, codes, block.lengths[first:last], 0, (0, len(codes)))
            yield piece, cache(partial(_target_after, block, first))
        first = last


def _target_after(block: TargetBlock, first: int, index: int) -> Target:
    return block.target(first + index)


def _stretches(
    source: str | None, codes: Bytes, target: Target, margin: int
) -> Iterator[tuple[Piece, Callable[[int], Target]]]:
    """They are copies, so that the last of them do not keep a chromosome while the next is read."""
    size = -(-len(codes) // -(-len(codes) // PIECE))
    for start in range(0, len(codes), size):
        end, offset = min(start + size, len(codes)), max(start - margin, 0)
        stretch = codes[offset : end + margin].copy()
        piece = Piece(source, stretch, np.array([len(stretch)]), offset, (start - offset, end - offset))
        yield piece, [target].__getitem__
