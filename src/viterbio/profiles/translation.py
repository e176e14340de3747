"""DNA as the targets of protein profiles: each stop-to-stop frame of either strand counts as a protein."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import NamedTuple, cast

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.formats.sequences.given import SequencesLike
from viterbio.profiles.hits import Hit, ReadingFrame, Target
from viterbio.profiles.kernels import frames as kernels
from viterbio.profiles.kernels.frames import CODONS, MINUS, RECORD, START
from viterbio.profiles.kernels.layout import STOP
from viterbio.profiles.targets import EncodedBlock, EncodedTargets, TargetBlock, TargetWindows, read_blocks
from viterbio.runtime.arrays import Bytes, Longs
from viterbio.runtime.shared import Shared
from viterbio.sequences.alphabet import COMPLEMENTS, DNA, PROTEIN
from viterbio.sequences.genetic_code import amino_acids
from viterbio.sequences.record import Record

_BLOCK_FRAMES = 1 << 15  # About two million residues.
_LONG_RECORD = 10_000


class TranslatedTargets(EncodedTargets):
    """The frames of DNA, for one search that streams them, or with `keep` for any number."""

    translated = True

    def __init__(
        self, targets: SequencesLike | EncodedTargets, genetic_code: int = 1, *, keep: bool = False
    ) -> None:
        if isinstance(targets, EncodedTargets):
            raise ViterbioError("targets that are encoded already cannot be translated")
        blocks = _translated_blocks(targets, _codon_table(genetic_code))
        self.alphabet, self.blocks, self.streams = PROTEIN, list(blocks) if keep else blocks, not keep


class _Frame(NamedTuple):
    """Stands in for a hit's `Target` until `locate_hits`."""

    number: int
    record: Target
    strand: str
    place: ReadingFrame


class _FrameWindows(TargetWindows):
    """A frame counts from the start of its record, of which `sizes` has the number, length and frames."""

    def __init__(self, block: TargetBlock, frames: Longs, sizes: Longs) -> None:
        super().__init__(block)
        self._frames, self._sizes = frames, sizes

    def target(self, window: int) -> Target:
        frame, (number, length, n_frames) = self._frames[window].tolist(), self._sizes[window].tolist()
        record = self.block.record(window)
        whole = Target(number, record.name, record.description, length)
        place = ReadingFrame(frame[START], frame[START] + 3 * frame[CODONS], n_frames)
        return cast(Target, _Frame(self.block.first + window, whole, "+-"[frame[MINUS]], place))

    def uncoded_letters(self, window: int) -> None:
        """No genetic code has U or O."""


def locate_hits(hits: list[Hit]) -> None:
    """Turn hits in frames into hits in their records, counted in bases."""
    for hit in hits:
        _, hit.target, hit.strand, frame = cast(_Frame, hit.target)
        hit.frame = frame
        for domain in hit.domains:
            domain.start, domain.end = _in_bases(frame, hit.strand, domain.start, domain.end)
            envelope = _in_bases(frame, hit.strand, domain.envelope_start, domain.envelope_end)
            domain.envelope_start, domain.envelope_end = envelope


def _in_bases(frame: ReadingFrame, strand: str, start: int, end: int) -> tuple[int, int]:
    if strand == "-":
        return frame.end - 3 * end, frame.end - 3 * start
    return frame.start + 3 * start, frame.start + 3 * end


def _translated_blocks(targets: SequencesLike, table: Bytes) -> Iterator[EncodedBlock]:
    first = 0
    for block in read_blocks(targets, DNA):
        block.count_targets()  # For its warnings.
        edges, n_frames = np.append(0, block.lengths.cumsum()), np.zeros(len(block.lengths), np.int64)
        for frames in _frames_of(block, edges, table):  # To keep a chromosome's would cost more than it does.
            n_frames += np.bincount(frames[:, RECORD], minlength=len(n_frames))
        header = _headers_of(block)
        for frames in _frames_of(block, edges, table):
            records, lengths = frames[:, RECORD].copy(), frames[:, CODONS].copy()
            residues = np.empty(lengths.sum(), np.uint8)
            kernels.translate_frames(block.codes, table, frames, residues)
            frames[:, START] -= edges[records]
            record = partial(_record_of_frame, header, records)
            proteins = TargetBlock(block.source, PROTEIN, first, residues, lengths, record)
            sizes = np.column_stack([block.first + records, block.lengths[records], n_frames[records]])
            yield EncodedBlock(Shared(_FrameWindows, proteins, frames, sizes), len(frames), len(residues))
            first += len(frames)
        del block  # Not to be held while the next chromosome is read.


def _frames_of(block: TargetBlock, edges: Longs, table: Bytes) -> Iterator[Longs]:
    cursor = np.zeros(kernels.CURSOR_SIZE, np.int64)
    while True:
        frames = np.empty((_BLOCK_FRAMES, kernels.N_COLUMNS), np.int64)
        if not (count := kernels.find_frames(block.codes, edges, table, cursor, frames)):
            return
        yield frames[:count]


def _headers_of(block: TargetBlock) -> Callable[[int], Record]:
    """Reads are named only if they have hits. A chromosome must not go to a worker with each of its parts."""
    if block.lengths.max(initial=0) < _LONG_RECORD:
        return block.record
    records = map(block.heading or block.record, range(len(block.lengths)))
    return [Record(record.name, record.description, b"") for record in records].__getitem__


def _record_of_frame(header: Callable[[int], Record], records: Longs, frame: int) -> Record:
    return header(int(records[frame]))


@cache
def _codon_table(genetic_code: int) -> Bytes:
    """Return (strands, codons): the amino acid of three bases, and that of their reverse complement.

    An ambiguous codon is X unless its readings agree. NNN is a stop, so that an assembly gap ends a frame.
    """
    codes = [STOP if letter == "*" else PROTEIN.letters.index(letter) for letter in amino_acids(genetic_code)]
    plain, size = np.reshape(codes, (4, 4, 4)).tolist(), len(DNA.letters)
    members = [np.flatnonzero(row).tolist() for row in np.vstack([np.eye(4), DNA.members])]
    table = np.full((2, 16, 16, 16), STOP, np.uint8)
    for codon in product(range(size), repeat=3):
        readings = {plain[a][b][c] for a, b, c in product(*(members[base] for base in codon))}
        table[(0, *codon)] = readings.pop() if len(readings) == 1 else PROTEIN.letters.index("X")
    table[(0, *[DNA.letters.index("N")] * 3)] = STOP
    table[1, :size, :size, :size] = table[0][np.ix_(*[COMPLEMENTS] * 3)].transpose()
    return table.reshape(2, -1)
