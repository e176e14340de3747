"""Reading genes from a file in any of the formats, told apart by the first line."""

from itertools import chain
from typing import TextIO

from viterbio.errors import FormatError
from viterbio.formats.genbank_genes import parse_genbank_genes
from viterbio.formats.gff_genes import parse_gff_genes
from viterbio.formats.record import Record
from viterbio.formats.text import PathLike, Rewound, name_input, open_text
from viterbio.genes.gene import Gene

_GENBANK = "LOCUS "


def read_genes(path: PathLike) -> list[Gene]:
    """Return the coding transcripts of a GFF3, GTF or GenBank file. Isoforms share a `locus`.

    The file may be compressed, and "-" is standard input. Pseudogenes are left out. A `stop_codon` feature
    becomes part of the exons.
    """
    source = name_input(path)
    with open_text(path) as stream:
        number, line = _first_line(stream)
        if line.startswith(_GENBANK):
            return [gene for _, genes in parse_genbank_genes(Rewound(line, stream), source) for gene in genes]
        if line.startswith(">"):
            raise FormatError(
                f"{source}, line {number}: this is FASTA, not an annotation. Give GFF3, GTF or GenBank"
            )
        return parse_gff_genes(enumerate(chain([line], stream), number), source)


def read_genbank_genes(path: PathLike) -> tuple[list[Record], list[Gene]]:
    """Return what `read_sequences` and `read_genes` find in a GenBank file, reading it once."""
    source = name_input(path)
    with open_text(path) as stream:
        number, line = _first_line(stream)
        if not line.startswith(_GENBANK):
            raise FormatError(
                f"{source}, line {number}: this is not GenBank, which holds both sequences and genes. "
                "Give the sequences, and then their annotation as GFF3 or GTF"
            )
        entries = list(parse_genbank_genes(Rewound(line, stream), source))
    return [record for record, _ in entries], [gene for _, genes in entries for gene in genes]


def _first_line(stream: TextIO) -> tuple[int, str]:
    """Return the first line that is not blank, with its number. An empty file has an empty one."""
    number = 1
    while (line := stream.readline()).isspace():
        number += 1
    return number, line.lstrip()
