"""Writing SELEX and PSI-BLAST alignments: a name and 60 columns on each line."""

from collections.abc import Iterator, Sequence

from viterbio.formats.alignments.interleaved import distinct_names
from viterbio.formats.sequences.fasta import LINE_WIDTH
from viterbio.sequences.alignment import TO_DASHES, Alignment

_SELEX_NOTES = {"SS_cons": "#=CS", "RF": "#=RF"}


def format_selex(alignment: Alignment) -> Iterator[bytes]:
    notes = alignment.column_notes
    lines = [(label, notes[tag].encode()) for tag, label in _SELEX_NOTES.items() if tag in notes]
    return _blocks(
        [*lines, *zip(distinct_names(alignment.names), map(bytes, alignment.rows), strict=True)], 1
    )


def format_psiblast(alignment: Alignment) -> Iterator[bytes]:
    """Yield the text. Case is kept, and PSI-BLAST takes upper case for the match columns."""
    rows = (bytes(row).translate(TO_DASHES) for row in alignment.rows)
    return _blocks(list(zip(distinct_names(alignment.names), rows, strict=True)), 2)


def _blocks(lines: Sequence[tuple[str, bytes]], spaces: int) -> Iterator[bytes]:
    margin = max(len(label) for label, _ in lines) + spaces
    for start in range(0, len(lines[0][1]), LINE_WIDTH):
        block = (
            label.ljust(margin).encode() + row[start : start + LINE_WIDTH] + b"\n" for label, row in lines
        )
        yield b"\n" * bool(start) + b"".join(block)
