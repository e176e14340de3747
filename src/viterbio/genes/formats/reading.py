"""Reading genes from a file in any of the formats, told apart by the first line."""

import re
from itertools import chain
from typing import TextIO

from viterbio.errors import FormatError
from viterbio.formats.recognition import GENBANK_RELEASE
from viterbio.formats.text import PathLike, name_input, open_text
from viterbio.genes.formats.genbank import parse_flat_genes
from viterbio.genes.formats.gff import parse_gff_genes
from viterbio.genes.gene import Gene
from viterbio.sequences.record import Record

_FLAT_FILE = re.compile(rf"(?P<genbank>LOCUS |{GENBANK_RELEASE})|(?P<embl>ID   .*;)")


def read_genes(path: PathLike) -> list[Gene]:
    """Return the coding transcripts of a GFF3, GTF, GenBank or EMBL file. Isoforms share a `locus`.

    The file may be compressed, and "-" is standard input. A `stop_codon` feature becomes part of the exons.
    Pseudogenes are left out, and so, with a warning that counts them, are trans-spliced genes.
    """
    source = name_input(path)
    with open_text(path) as stream:
        number, line = _first_line(stream)
        if format := _flat_format(line):
            entries = parse_flat_genes(chain([line], stream), source, format)
            return [gene for _, genes in entries for gene in genes]
        if line.startswith(">"):
            raise FormatError(
                f"{source}, line {number}: this is FASTA, not an annotation. Give GFF3, GTF or GenBank"
            )
        return parse_gff_genes(enumerate(chain([line], stream), number), source)


def read_genbank_genes(path: PathLike) -> tuple[list[Record], list[Gene]]:
    """Return what `read_sequences` and `read_genes` find in a GenBank or EMBL file, reading it once."""
    source = name_input(path)
    with open_text(path) as stream:
        number, line = _first_line(stream)
        if not (format := _flat_format(line)):
            raise FormatError(
                f"{source}, line {number}: this is not GenBank, which holds both sequences and genes. "
                "Give the sequences, and then their annotation as GFF3 or GTF"
            )
        entries = list(parse_flat_genes(chain([line], stream), source, format))
    return [record for record, _ in entries], [gene for _, genes in entries for gene in genes]


def _flat_format(line: str) -> str | None:
    return found.lastgroup if (found := _FLAT_FILE.match(line)) else None


def _first_line(stream: TextIO) -> tuple[int, str]:
    """Return the first line that is not blank or a comment, with its number, or an empty one."""
    number = 1
    while (line := stream.readline()).isspace() or line.startswith("#"):
        number += 1
    return number, line.lstrip()
