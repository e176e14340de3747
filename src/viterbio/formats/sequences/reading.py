"""Reading sequences from a file in any of the formats, told apart by the first line."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from viterbio.errors import FormatError
from viterbio.formats.recognition import ALIGNMENTS, Opening, read_opening
from viterbio.formats.sequences import bare, embl, fasta, fastq, genbank, pir
from viterbio.formats.text import PathLike, Rewound, name_input, open_text
from viterbio.sequences.record import Record

_LINE_READERS = {
    "fastq": fastq.read_fastq,
    "genbank": genbank.read_genbank,
    "embl": embl.read_embl,
    "uniprot": embl.read_uniprot,
    "pir": pir.read_pir,
}


def read_sequences(path: PathLike, letters: Sequence[str] = ()) -> Iterator[Record]:
    """Yield the records of a FASTA, FASTQ, GenBank, EMBL or UniProt file, or the one of a bare sequence.

    The rows of a Stockholm, Clustal, PHYLIP, NEXUS or MSF alignment come without their gaps. The file may be
    compressed, and "-" is standard input. Spaces and position numbers are dropped from sequences, unless the
    alphabet's `letters` show that they mean something.
    """
    with open_text(path) as stream:
        yield from parse_sequences(stream, name_input(path), letters)


def parse_sequences(stream: TextIO, source: str, letters: Sequence[str] = ()) -> Iterator[Record]:
    opening = read_opening(stream, source, "a file of sequences", letters)
    if not opening.text:
        raise FormatError(f"{source}: the file holds no sequences")
    if opening.format == "fasta":
        yield from fasta.read_fasta(opening.text, stream, letters, comments=opening.comments)
    elif opening.format in _LINE_READERS:
        yield from _LINE_READERS[opening.format](Rewound(opening.text, stream), source)
    elif opening.format in ALIGNMENTS:
        yield from _ungapped_rows(opening, stream, source, letters)
    else:
        yield bare.read_bare(opening, stream, letters, source)


def _ungapped_rows(opening: Opening, rest: TextIO, source: str, letters: Sequence[str]) -> Iterator[Record]:
    from viterbio.formats.alignments.files import parse_alignments  # It loads the profiles' types.
    from viterbio.sequences.alignment import GAPS

    gaps = bytes(gap for gap in GAPS if chr(gap) not in letters)
    for alignment in parse_alignments(opening, rest, source):
        for name, description, row in zip(
            alignment.names, alignment.descriptions, alignment.rows, strict=True
        ):
            yield Record(name, description, row.tobytes().translate(None, gaps))
