"""Reading sequences from a file in any of the formats, told apart by the first line."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from viterbio.errors import FormatError
from viterbio.formats import fasta, fastq, genbank
from viterbio.formats.record import Record
from viterbio.formats.text import PathLike, Rewound, name_input, open_text


def read_sequences(path: PathLike, letters: Sequence[str] = ()) -> Iterator[Record]:
    """Yield the records of a FASTA, FASTQ or GenBank file, or the one of a bare sequence.

    The file may be compressed, and "-" is standard input. Spaces and position numbers are dropped from
    sequences, unless the alphabet's `letters` show that they mean something.
    """
    with open_text(path) as stream:
        yield from parse_sequences(stream, name_input(path), letters)


def parse_sequences(stream: TextIO, source: str, letters: Sequence[str] = ()) -> Iterator[Record]:
    number = 1
    while (line := stream.readline(fasta.BLOCK_SIZE)).isspace() or line.startswith(";"):
        number += 1
    line = line.lstrip()
    if not line:
        raise FormatError(f"{source}: the file holds no sequences")
    if line.startswith(">"):
        yield from fasta.read_fasta(line, stream, letters)
    elif line.startswith("@"):
        yield from fastq.read_fastq(Rewound(line, stream), source)
    elif line.startswith("LOCUS "):
        yield from genbank.read_genbank(Rewound(line, stream), source)
    else:
        yield fasta.read_bare(line, stream, letters, source, number)
