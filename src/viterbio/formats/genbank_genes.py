"""The coding genes among the features of GenBank entries."""

import warnings
from collections.abc import Iterator
from typing import Any

from viterbio.errors import FormatError
from viterbio.formats.genbank import read_entries
from viterbio.formats.interval_table import LAST_POSITION
from viterbio.formats.record import Record
from viterbio.formats.text import Rewound
from viterbio.genes.gene import Gene, phased_exons

_PHASES = {"1": 0, "2": 1, "3": 2}  # By /codon_start.


def parse_genbank_genes(lines: Rewound, source: str) -> Iterator[tuple[Record, list[Gene]]]:
    """Yield each record with its genes, less pseudogenes and genes that leave the record or their strand."""
    for record, features in read_entries(lines, source):
        coding = (feature for feature in features if feature.key == "CDS")
        genes = (_gene(feature, record, number, source) for number, feature in enumerate(coding, 1))
        yield record, [gene for gene in genes if gene]


def _gene(feature: Any, record: Record, number: int, source: str) -> Gene | None:
    from Bio import BiopythonParserWarning
    from Bio.SeqFeature import AfterPosition, BeforePosition, Location

    tags = {tag.key.strip("/="): (tag.value or "").strip('"') for tag in feature.qualifiers}
    if "pseudo" in tags or "pseudogene" in tags:
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
            parts = Location.fromstring(feature.location, len(record.sequence), circular=True).parts
        spans = [(int(part.start), int(part.end)) for part in parts]
        if max(map(max, spans)) > LAST_POSITION:
            raise ValueError
    except (ValueError, AssertionError, TypeError):
        raise FormatError(
            f"{source}, record {record.name!r}: {feature.location[:60]!r} is not the location of a CDS"
        ) from None
    if any(part.ref or part.strand != parts[0].strand for part in parts):
        return None
    strand = "-" if parts[0].strand == -1 else "+"
    phase = _PHASES.get(tags.get("codon_start", ""), 0)
    open_left = any(isinstance(part.start, BeforePosition) for part in parts)
    open_right = any(isinstance(part.end, AfterPosition) for part in parts)
    lacks_start, lacks_stop = (open_left, open_right) if strand == "+" else (open_right, open_left)
    name = tags.get("protein_id") or f"{record.name}.cds{number}"
    return Gene(
        record.name,
        strand,
        phased_exons(spans, strand, phase),
        lacks_start or phase > 0,
        lacks_stop,
        name=name,
        locus=tags.get("locus_tag") or tags.get("gene") or name,
    )
