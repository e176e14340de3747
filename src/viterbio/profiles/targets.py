"""The sequences that profiles are compared with, streamed in blocks."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError, ViterbioError, ViterbioWarning
from viterbio.formats.record import Record
from viterbio.formats.sequences import read_sequences
from viterbio.formats.text import PathLike, name_input
from viterbio.inference.encoding import symbol_encoder
from viterbio.kernels.symbols import translate
from viterbio.model.alphabet import COMPLEMENTS, PROTEIN, Alphabet, refuse_nucleotides
from viterbio.profiles.hits import Target
from viterbio.profiles.kernels.filters import Spans
from viterbio.profiles.kernels.layout import PADDING, STOP, Bytes

# A file; or `Record`s, Biopython `SeqRecord`s or bare sequences; or a mapping from names to sequences.
TargetsLike: TypeAlias = PathLike | Iterable[Any] | Mapping[str, Any]

# Long nucleotide records are searched in windows, each of which answers for its middle.
WINDOW, OVERLAP = 32_000, 8_000

_BLOCK_RESIDUES = 1 << 21
_GAPS = b"-.~_"


class Block(NamedTuple):
    """Records, of which the first is number `first` in `source`."""

    source: str | None
    alphabet: Alphabet
    first: int
    records: list[Record]

    def name(self, index: int) -> str:
        """Return how a message names a record."""
        return f"{self.source}, " * bool(self.source) + f"record {self.records[index].name!r}"

    def encode(self) -> tuple[Bytes, Spans]:
        """Return all codes and each record's length. Alignment gaps are taken out of the records."""
        texts = [record.sequence for record in self.records]
        joined, table = np.frombuffer(b"".join(texts), np.uint8), _code_table(self.alphabet)
        lengths, codes = np.fromiter(map(len, texts), np.int64, len(texts)), np.empty(len(joined), np.uint8)
        if translate(joined, table, codes):
            return codes, lengths
        wrong = int(codes.argmax())
        if joined[wrong] in _GAPS:
            for record in self.records:
                record.sequence = record.sequence.translate(None, _GAPS)
            return self.encode()
        index = int(lengths.cumsum().searchsorted(wrong, "right"))
        position = wrong - int(lengths[:index].sum())
        reason = symbol_encoder(self.alphabet).explain(
            texts[index][position:][:4].decode(errors="replace")[0]
        )
        raise ViterbioError(SequenceError(reason, position).describe(self.name(index)))


class Windows:
    """What is scored as one target: a protein, or one strand of a stretch of a nucleotide record."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.codes, self.record_lengths = block.encode()
        self.records: NDArray[np.intp] = np.flatnonzero(self.record_lengths)
        self.n_empty = len(block.records) - len(self.records)
        for index in np.flatnonzero(self.record_lengths == 0).tolist():
            warnings.warn(f"{block.name(index)} is empty: skipped", ViterbioWarning, stacklevel=1)
        self.lengths = self.record_lengths[self.records]
        self.starts, self.offsets = self.lengths.cumsum() - self.lengths, np.zeros_like(self.lengths)
        self.n_forward = len(self.lengths)
        if block.alphabet != PROTEIN:
            self._cut()
            self._add_other_strand()

    def __len__(self) -> int:
        return len(self.lengths)

    def residues(self, window: int) -> Bytes:
        return self.codes[self.starts[window] :][: self.lengths[window]]

    def target(self, window: int) -> Target:
        index = int(self.records[window])
        record = self.block.records[index]
        return Target(self.block.first + index, record.name, record.description, len(record.sequence))

    def strand(self, window: int) -> str:
        return "." if self.block.alphabet == PROTEIN else "+-"[window >= self.n_forward]

    def locate(self, window: int, start: int, end: int) -> tuple[int, int]:
        """Return a stretch of a window as a stretch of its record."""
        if window >= self.n_forward:
            start, end = int(self.lengths[window]) - end, int(self.lengths[window]) - start
        return int(self.offsets[window]) + start, int(self.offsets[window]) + end

    def answers_for(self, window: int, position: int) -> bool:
        """Return whether a position of the record is nearer to this window's middle than to a neighbour's."""
        start, end = self.locate(window, 0, int(self.lengths[window]))
        is_last = end == self.record_lengths[self.records[window]]
        return (start == 0 or position >= start + OVERLAP // 2) and bool(
            is_last or position < end - OVERLAP // 2
        )

    def _cut(self) -> None:
        counts = np.maximum(-(-(self.lengths - OVERLAP) // (WINDOW - OVERLAP)), 1)
        self.offsets = (np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)) * (
            WINDOW - OVERLAP
        )
        self.records, self.starts = self.records.repeat(counts), self.starts.repeat(counts) + self.offsets
        self.lengths = np.minimum(self.lengths.repeat(counts) - self.offsets, WINDOW)
        self.n_forward = len(self.lengths)

    def _add_other_strand(self) -> None:
        size = len(self.codes)
        self.codes = np.concatenate([self.codes, self.codes[::-1]])
        translate(self.codes[size:], np.array([*COMPLEMENTS, *[PADDING] * 256], np.uint8), self.codes[size:])
        self.starts = np.append(self.starts, 2 * size - self.starts - self.lengths)
        self.records, self.offsets, self.lengths = (
            np.tile(part, 2) for part in (self.records, self.offsets, self.lengths)
        )


def read_blocks(targets: TargetsLike, alphabet: Alphabet) -> Iterator[Block]:
    source = name_input(targets) if isinstance(targets, str | os.PathLike) else None
    records, first = iter(_records(targets)), 0
    while True:
        taken, size = [], 0
        for record in records:
            taken.append(record)
            if (size := size + len(record.sequence) + 16) >= _BLOCK_RESIDUES:
                break
        if not taken:
            return
        if first == 0 and alphabet == PROTEIN:
            letters = b"".join(record.sequence for record in taken).translate(None, _GAPS)
            refuse_nucleotides(letters, f"{source}: " * bool(source))
        yield Block(source, alphabet, first, taken)
        first += len(taken)


def _records(targets: TargetsLike) -> Iterable[Record]:
    if isinstance(targets, str | os.PathLike):
        return read_sequences(targets)
    if isinstance(targets, Mapping):
        return (_record(sequence, str(name)) for name, sequence in targets.items())
    if (
        isinstance(targets, bytes)
        or hasattr(getattr(targets, "seq", targets), "transcribe")
        or not isinstance(targets, Iterable)
    ):
        raise ViterbioError("targets must be a file, a list or a mapping; put a single sequence in [ ]")
    return (_record(item, None, number) for number, item in enumerate(targets, 1))


def _record(item: Any, name: str | None, number: int = 0) -> Record:
    """Return a record of our own, which may be changed."""
    if isinstance(item, Record):
        return Record(name or item.name, item.description, item.sequence)
    if hasattr(item, "seq"):
        return Record(name or item.id, item.description.removeprefix(item.id).strip(), bytes(item.seq))
    name = name or f"seq{number}"
    if not (isinstance(item, str | bytes | bytearray) or hasattr(item, "transcribe")):
        raise ViterbioError(f"target {name!r} is {type(item).__name__}, not text or a sequence record")
    return Record(name, "", item.encode() if isinstance(item, str) else bytes(item))


@cache
def _code_table(alphabet: Alphabet) -> Bytes:
    codes = {**alphabet.codes, "*": STOP} if alphabet == PROTEIN else alphabet.codes
    return np.array(
        [codes.get(chr(byte).lower(), PADDING) for byte in range(128)] + [PADDING] * 129, np.uint8
    )
