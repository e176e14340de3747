"""The coding genes among the features of GenBank and EMBL entries."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from viterbio.errors import FormatError
from viterbio.formats.labels.interval_table import LAST_POSITION
from viterbio.formats.sequences.embl import read_embl
from viterbio.formats.sequences.flat_files import parse_entries
from viterbio.formats.sequences.genbank import read_entries
from viterbio.formats.text import BYTE_ORDER_MARK
from viterbio.genes.formats.parts import unrolled, warn_of_left_out
from viterbio.genes.gene import Gene, phased_exons
from viterbio.sequences.record import Record

_PHASES = {"1": 0, "2": 1, "3": 2}  # By /codon_start.


class _CodingFeature(NamedTuple):
    location: str
    tags: dict[str, str]


def parse_flat_genes(lines: Iterable[str], source: str, format: str) -> Iterator[tuple[Record, list[Gene]]]:
    """Yield each record with its genes, less pseudogenes and those whose parts do not follow each other."""
    left_out = []
    for record, heading, features in (_embl_entries if format == "embl" else _genbank_entries)(lines, source):
        is_circular = "circular" in heading.lower().replace(";", " ").split()[2:]
        genes = []
        for number, feature in enumerate(features, 1):
            if "pseudo" in feature.tags or "pseudogene" in feature.tags:
                continue
            name = feature.tags.get("protein_id") or f"{record.name}.cds{number}"
            if gene := _gene(feature, name, record, is_circular, source):
                genes.append(gene)
            else:
                left_out.append(f"{name!r} in record {record.name!r}")
        yield record, genes
    warn_of_left_out(left_out, source)


def _genbank_entries(lines: Iterable[str], source: str) -> Iterator[tuple[Record, str, list[_CodingFeature]]]:
    """Yield each record with its first line and its CDS features."""
    headings: list[str] = []
    for record, features in read_entries(_noting(lines, "LOCUS ", headings), source):
        coding = [
            _coding(feature.location, ((tag.key, tag.value) for tag in feature.qualifiers))
            for feature in features
            if feature.key == "CDS"
        ]
        yield record, "".join(headings[:1]), coding
        headings.clear()


def _embl_entries(lines: Iterable[str], source: str) -> Iterator[tuple[Record, str, list[_CodingFeature]]]:
    from Bio.GenBank.Scanner import EmblScanner

    scanner, entry = EmblScanner(), list[str]()

    def features(stream: Any) -> Iterator[Any]:
        scanner.set_handle(stream)
        scanner.find_start()
        scanner.parse_header()
        yield scanner.parse_features()

    for record in read_embl(_noting(lines, ("ID ", "FH ", "FT ", "SQ "), entry), source):
        _, found = next(parse_entries(features, entry, "ID", "EMBL", source))
        yield (
            record,
            "".join(entry[:1]),
            [_coding(location, tags) for key, location, tags in found if key == "CDS"],
        )
        entry.clear()


def _noting(lines: Iterable[str], keywords: str | tuple[str, ...], noted: list[str]) -> Iterator[str]:
    """Pass the lines on to a reader of sequences, and keep those that it makes no use of."""
    for line in lines:
        if line.lstrip(BYTE_ORDER_MARK + " ").startswith(keywords):
            noted.append(line)
        yield line


def _coding(location: str, qualifiers: Iterable[tuple[str, str | None]]) -> _CodingFeature:
    return _CodingFeature(location, {key.strip("/="): (value or "").strip('"') for key, value in qualifiers})


def _gene(feature: _CodingFeature, name: str, record: Record, is_circular: bool, source: str) -> Gene | None:
    from Bio import BiopythonParserWarning
    from Bio.SeqFeature import AfterPosition, BeforePosition, Location

    tags, length = feature.tags, len(record.sequence)
    try:
        with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
            parts = Location.fromstring(feature.location, length, circular=True).parts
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
    # Plasmid editors save circles as linear, but a CDS that leaves at one end and enters at the other tells.
    is_circular = is_circular or (min(spans)[0], max(spans)[1]) == (0, length)
    exons = unrolled(spans, strand, length if is_circular and "trans_splicing" not in tags else 0)
    if not exons:
        return None
    phase = _PHASES.get(tags.get("codon_start", ""), 0)
    open_left = any(isinstance(part.start, BeforePosition) for part in parts)
    open_right = any(isinstance(part.end, AfterPosition) for part in parts)
    lacks_start, lacks_stop = (open_left, open_right) if strand == "+" else (open_right, open_left)
    return Gene(
        record.name,
        strand,
        phased_exons(exons, strand, phase),
        lacks_start or phase > 0,
        lacks_stop,
        name=name,
        locus=tags.get("locus_tag") or tags.get("gene") or name,
        circumference=length if exons[-1][1] > max(spans)[1] else 0,
    )
