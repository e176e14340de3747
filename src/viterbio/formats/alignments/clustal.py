"""Clustal alignments, which MUSCLE, MAFFT and others also write."""

import re
from collections.abc import Iterable, Iterator

from viterbio.errors import FormatError
from viterbio.formats.alignments.interleaved import Interleaved, distinct_names
from viterbio.formats.sequences.fasta import LINE_WIDTH
from viterbio.sequences.alignment import TO_DASHES, Alignment

_ROW = re.compile(r"\s*(\S+)\s+(\S+)(?:\s+\d+)?\s*")  # The number counts the residues so far.


def read_clustal(lines: Iterable[tuple[int, str]], source: str) -> Alignment:
    """Return the alignment in the numbered lines that follow the title."""
    rows, number = Interleaved(), 1
    try:
        for number, line in lines:  # noqa: B007
            if not line.strip(" \t\n*:."):  # Blank, or the marks of conserved columns.
                rows.end_block()
            elif row := _ROW.fullmatch(line):
                rows.add(*row.groups())
            else:
                raise FormatError("expected a name and its aligned sequence, with no other spaces")
        names, letters = rows.finish()
        return Alignment.from_rows(letters, names, format="clustal")
    except FormatError as error:
        raise FormatError(f"{source}, line {number}: {error}") from None


def format_clustal(alignment: Alignment) -> Iterator[bytes]:
    """Yield the text, in upper case, with * under each column of one residue."""
    names = distinct_names(alignment.names)
    margin = max(map(len, names)) + 3
    labels = [name.ljust(margin).encode() for name in (*names, "")]
    yield b"CLUSTAL multiple sequence alignment by viterbio\n\n"
    for start in range(0, alignment.width, LINE_WIDTH):
        block = alignment.rows[:, start : start + LINE_WIDTH]
        text, width = block.tobytes().upper().translate(TO_DASHES), block.shape[1]
        pieces = [text[first : first + width] for first in range(0, len(text), width)]
        columns = (text[column::width] for column in range(width))
        pieces.append(b"".join(b" " if c.strip(c[:1]) or c[:1] == b"-" else b"*" for c in columns))
        yield b"\n" + b"".join(label + piece + b"\n" for label, piece in zip(labels, pieces, strict=True))
