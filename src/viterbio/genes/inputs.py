"""The sequences and annotations that the gene finder's functions are given."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from viterbio.errors import ViterbioError
from viterbio.formats.sequences.given import SequencesLike, records_in, source_of
from viterbio.formats.text import PathLike, name_input
from viterbio.genes.formats.reading import read_genbank_genes, read_genes
from viterbio.genes.gene import Gene
from viterbio.runtime.type_checks import require_each

GenesLike: TypeAlias = PathLike | Iterable[Gene]


def genes_in(given: GenesLike) -> tuple[list[Gene], str | None]:
    """Return the genes, and how a message names their file if they are in one."""
    if isinstance(given, str | os.PathLike):
        return read_genes(given), name_input(given)
    return require_each(given, Gene, "the genes"), None


def annotated_in(sequences: SequencesLike, genes: GenesLike | None) -> tuple[dict[str, bytes], list[Gene]]:
    """Return the sequences by name, and their genes. With no `genes`, both come from one file."""
    source = source_of(sequences)
    if genes is not None:
        known, annotation = genes_in(genes)
        records = list(records_in(sequences))
    elif isinstance(sequences, str | os.PathLike):
        (records, known), annotation = read_genbank_genes(sequences), source
    else:
        raise ViterbioError("give the genes too, unless the sequences are a GenBank or EMBL file")
    if annotation and not known:
        raise ViterbioError(f"{annotation} has no CDS features, so no genes to train on")
    for name, copies in Counter(record.name for record in records).most_common(1):
        if copies > 1:
            raise ViterbioError(
                f"{source}: " * bool(source) + f"{copies} records are named {name!r}. Rename them"
            )
    return {record.name: record.sequence for record in records}, known
