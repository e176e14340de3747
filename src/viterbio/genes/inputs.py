"""The sequences and annotations that the gene finder's functions are given."""

import os
from collections import Counter
from collections.abc import ItemsView, Iterable, Iterator
from typing import TypeAlias

from viterbio.errors import ViterbioError
from viterbio.formats.sequences.batches import RecordBatch, batches_in
from viterbio.formats.sequences.given import SequencesLike, records_in, source_of
from viterbio.formats.text import PathLike, name_input
from viterbio.genes.formats.reading import read_genbank_genes, read_genes
from viterbio.genes.gene import Gene
from viterbio.runtime.type_checks import require_each
from viterbio.sequences.alphabet import DNA
from viterbio.sequences.record import as_record
from viterbio.sequences.record_names import DistinctNames

GenesLike: TypeAlias = PathLike | Iterable[Gene]


def named_batches(given: SequencesLike) -> Iterator[RecordBatch]:
    """Yield DNA for results that stay in Python, where a name may be any text that no other record has."""
    names = DistinctNames(source_of(given))
    for batch in batches_in(_with_pairs_as_records(given), DNA, by_name=False):
        names.add(batch.names)
        yield batch


def _with_pairs_as_records(given: SequencesLike) -> SequencesLike:
    """Let pairs of a name and a sequence, such as a mapping's items, stand for records."""
    if not isinstance(given, list | tuple | Iterator | ItemsView):
        return given
    return (
        as_record(one[1], index, str(one[0])) if isinstance(one, tuple | list) and len(one) == 2 else one
        for index, one in enumerate(given)
    )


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
