"""The coding genes among the features of GFF3 or GTF, which differ only in their ninth column."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias
from urllib.parse import unquote

from viterbio.errors import FormatError
from viterbio.formats.gff3 import read_features
from viterbio.genes.gene import Gene, phased_exons

_Span: TypeAlias = tuple[int, int]

_CODING = ("cds", "start_codon", "stop_codon")
_LEAVES = ("exon", "intron", "five_prime_utr", "three_prime_utr", "utr", "biological_region")
# Most lines of a large annotation, which are not worth splitting.
_LEAF_LINE = re.compile(rf"[^\t]*\t[^\t]*\t(?i:{'|'.join(_LEAVES)})\t\d+\t\d+\t")
_MOST_STOPS = 100
_PHASES = {".": 0, "0": 0, "1": 1, "2": 2}
_ID, _PARENT = (re.compile(rf";\s*{tag}=([^;]+)") for tag in ("ID", "Parent"))
_GENE_ID, _TRANSCRIPT_ID = (
    re.compile(rf';\s*{tag} +("[^"]*"|[^;"]*)') for tag in ("gene_id", "transcript_id")
)
_PSEUDO = re.compile(r';\s*(?:pseudo[= ]"?true|(?:gene_|transcript_)?(?:bio)?type[= ]"?\w*pseudogene)')


@dataclass(slots=True)
class _Transcript:
    phases: dict[_Span, int] = field(default_factory=dict)  # By coding segment.
    stops: list[_Span] = field(default_factory=list)
    has_start: bool = False
    lacks_start: bool = False
    lacks_stop: bool = False
    is_pseudo: bool = False


def parse_gff_genes(lines: Iterable[tuple[int, str]], source: str) -> list[Gene]:
    """Return a gene for each transcript with a CDS, less pseudogenes. `stop_codon` features join the CDS."""
    # By record, strand, GTF's gene and the transcript's name.
    transcripts: dict[tuple[str, str, str, str], _Transcript] = defaultdict(_Transcript)
    parents: dict[tuple[str, str], str] = {}
    pseudogenes: set[tuple[str, str]] = set()
    for number, fields in read_features((line for line in lines if not _LEAF_LINE.match(line[1])), source):
        record, kind, tags = fields[0], fields[2].lower(), _tags(fields)
        if kind in _CODING:
            try:
                if owners := [transcripts[record, fields[6], locus, name] for locus, name in _owners(tags)]:
                    _add(owners, kind, fields, tags)
                elif kind == "cds":
                    raise ValueError("has no Parent, ID or transcript_id to tell which transcript it is in")
            except ValueError as error:
                raise FormatError(f"{source}, line {number}: this {fields[2]} {error}") from None
        elif named := _ID.search(tags):
            if parent := _PARENT.search(tags):
                parents[record, named[1].strip()] = parent[1].strip()
            if kind.startswith("pseudogen") or _is_pseudo(tags):
                pseudogenes.add((record, named[1].strip()))

    coding = {key: transcript for key, transcript in transcripts.items() if transcript.phases}
    # Where start and stop codons are features as a rule, a transcript without one is partial.
    lists_starts = 2 * sum(transcript.has_start for transcript in coding.values()) > len(coding)
    lists_stops = 2 * sum(bool(transcript.stops) for transcript in coding.values()) > len(coding)
    genes = []
    for (record, strand, gtf_gene, name), transcript in coding.items():
        locus = gtf_gene or parents.get((record, name), name)
        decode: Callable[[str], str] = str if gtf_gene else unquote  # Only GFF3 has escapes.
        if transcript.is_pseudo or (record, name) in pseudogenes or (record, locus) in pseudogenes:
            continue
        phase = transcript.phases[(min if strand == "+" else max)(transcript.phases)]
        genes.append(
            Gene(
                decode(record),
                strand,
                phased_exons(_with_stop(transcript), strand, phase),
                transcript.lacks_start or phase > 0 or (lists_starts and not transcript.has_start),
                transcript.lacks_stop or (lists_stops and not transcript.stops),
                name=decode(name),
                locus=decode(locus),
            )
        )
    return genes


def _tags(fields: list[str]) -> str:
    """Return the attributes, with a semicolon before the first too, and without a spreadsheet's quoting."""
    tags = " ".join(fields[8:])
    return ";" + (tags[1:-1].replace('""', '"') if tags.startswith('"') else tags)


def _owners(tags: str) -> list[tuple[str, str]]:
    """Return the transcripts that a feature is part of, each as its gene, if the line says, and its name."""
    if "=" in tags and (owners := _PARENT.search(tags) or _ID.search(tags)):
        return [("", owner.strip()) for owner in owners[1].split(",")]
    found = (pattern.search(tags) for pattern in (_GENE_ID, _TRANSCRIPT_ID))
    locus, name = (match[1].strip('" ') if match else "" for match in found)
    return [(locus or name, name or locus)] if name or locus else []


def _add(owners: list[_Transcript], kind: str, fields: list[str], tags: str) -> None:
    start, end, strand, phase = int(fields[3]) - 1, int(fields[4]), fields[6], fields[7]
    if not 0 <= start < end:
        raise ValueError(f"runs from {fields[3]} to {end}, but positions count up from 1 on both strands")
    if strand not in ("+", "-"):
        raise ValueError(f"has the strand {strand!r}, not + or -")
    if kind == "start_codon":
        for transcript in owners:
            transcript.has_start = True
    elif kind == "stop_codon":
        for transcript in owners:
            transcript.stops.append((start, end))
            if len(transcript.stops) > _MOST_STOPS:
                raise ValueError(f"is one of over {_MOST_STOPS} in its transcript. Give each its own name")
    elif phase not in _PHASES:
        raise ValueError(f"has the phase {phase!r}, not 0, 1 or 2")
    else:
        # RefSeq's GFF3 marks an open end by its side, and Ensembl's GTF by its codon.
        before, after = ("start_range=", "end_range=") if strand == "+" else ("end_range=", "start_range=")
        lacks_start = before in tags or "cds_start_NF" in tags
        lacks_stop = after in tags or "cds_end_NF" in tags
        is_pseudo = _is_pseudo(tags)
        for transcript in owners:
            transcript.phases[start, end] = _PHASES[phase]
            transcript.lacks_start |= lacks_start
            transcript.lacks_stop |= lacks_stop
            transcript.is_pseudo |= is_pseudo


def _is_pseudo(tags: str) -> bool:
    return "pseudo" in tags and _PSEUDO.search(tags) is not None


def _with_stop(transcript: _Transcript) -> list[_Span]:
    """Return the coding segments, with each piece of the stop codon in the one that it touches, or alone."""
    spans = list(transcript.phases)
    for stop in transcript.stops:
        touching = next((span for span in spans if span[0] <= stop[1] and stop[0] <= span[1]), None)
        if touching:
            spans.remove(touching)
        spans.append((min(*stop, *(touching or stop)), max(*stop, *(touching or stop))))
    return spans
