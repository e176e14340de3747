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


class TargetPiece(NamedTuple):
    """Whole records end to end, or a stretch of one with a margin on either side.

    Only hits that reach `core`, a span of `codes`, are this piece's to report. The codes start `offset` bases
    into their record.
    """

    source: str | None
    codes: Bytes
    lengths: Longs
    offset: int
    core: tuple[int, int]

    def trimmed(self, margin: int) -> "TargetPiece":
        """Return it with margins that are no wider, so that no profile's hits depend on the others'."""
        start, end = max(self.core[0] - margin, 0), min(self.core[1] + margin, len(self.codes))
        if end - start == len(self.codes):
            return self
        core = self.core[0] - start, self.core[1] - start
        return TargetPiece(
            self.source, self.codes[start:end], np.array([end - start]), self.offset + start, core
        )


class Strands:
    """A piece's codes on each strand that is searched, end to end. A `span` is one strand of a record."""

    def __init__(self, piece: TargetPiece, strands: str) -> None:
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
        return (starts < cores[:, 1]) & (ends > cores[:, 0])

    def locate(self, position: int) -> tuple[int, str, int]:
        """Return a position's record in the piece, its strand, and the bases before it along the record."""
        span = int(self.edges.searchsorted(position, "right")) - 1
        side, record = divmod(span, len(self.piece.lengths))
        if self._strands[side] == "+":
            return record, "+", self.piece.offset + position - int(self.edges[span])
        before = self.piece.offset + int(self.edges[span + 1]) - position
        return len(self.piece.lengths) - 1 - record, "-", before


_Named = tuple[TargetPiece, Callable[[int], Target]]  # A piece, and what names its records.


class Cutter:
    """Takes block after block. Where a record is cut does not depend on the blocks that it came in.

    A long record's length is known only at its end, so `long_targets` has the final word, by number.
    """

    def __init__(self, margin: int) -> None:
        self.long_targets: dict[int, Target] = {}
        self._margin = margin
        self._held: Bytes = np.empty(0, np.uint8)  # Of the current long record, from `_offset` on.
        self._offset = self._done = 0

    def cut(self, block: TargetBlock) -> Iterator[_Named]:
        ends, first = block.lengths.cumsum(), 0
        while first < len(ends):
            length, before = int(block.lengths[first]), 0 if first else block.before
            start = int(ends[first]) - length
            last = first + 1 if before else max(int(ends.searchsorted(start + PIECE, "right")), first + 1)
            codes = block.codes[start : ends[last - 1]]
            if length > PIECE or before or block.unfinished:
                target = self.long_targets[block.first + first] = block.target(first)._replace(
                    length=before + length
                )
                self._held = np.concatenate([self._held, codes]) if before else codes
                if not before:
                    self._offset = self._done = 0
                yield from ((piece, [target].__getitem__) for piece in self._stretches(block))
            elif len(codes):
                piece = TargetPiece(block.source, codes, block.lengths[first:last], 0, (0, len(codes)))
                yield piece, cache(partial(_target_after, block, first))
            first = last

    def _stretches(self, block: TargetBlock) -> Iterator[TargetPiece]:
        known = self._offset + len(self._held)
        while self._done + (PIECE + self._margin if block.unfinished else 0) < known:
            start, offset = self._done, self._offset
            self._done = min(start + PIECE, known)
            stretch = self._held[: self._done + self._margin - offset]
            yield TargetPiece(
                block.source, stretch, np.array([len(stretch)]), offset, (start - offset, self._done - offset)
            )
            self._offset = max(self._done - self._margin, 0)
            self._held = self._held[self._offset - offset :]


def _target_after(block: TargetBlock, first: int, index: int) -> Target:
    return block.target(first + index)
