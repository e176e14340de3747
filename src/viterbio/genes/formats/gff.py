"""The coding genes among the features of GFF3 or GTF, which differ only in their ninth column."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import nan
from urllib.parse import unquote

from viterbio.errors import FormatError
from viterbio.genes.formats.gff_features import CodingLine, Features, Key, Transcript, span_of
from viterbio.genes.formats.gff_proteins import Proteins, gene_around
from viterbio.genes.formats.parts import Span, unrolled, warn_of_left_out
from viterbio.genes.gene import Gene, phased_exons

_MOST_GENERATIONS = 4  # Between a CDS and its gene. Parents may form a loop.


@contextmanager
def _without_collection() -> Iterator[None]:
    """Spare the garbage collector from searching, again and again, objects that form no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def parse_gff_genes(lines: Iterable[tuple[int, str]], source: str) -> list[Gene]:
    """Return a gene for each CDS of each transcript, less pseudogenes. `stop_codon` features join the CDS."""
    features = Features(lines, source)
    split = Proteins(features).of
    coding = [(key, split(key, one)) for key, one in features.transcripts.items() if one.segments]
    every = [protein for _, proteins in coding for protein in proteins]
    # Where codons are features as a rule, a transcript without one is partial. AUGUSTUS writes all or none.
    by_augustus = _listed_codons([protein for protein in every if protein.segments[0].tags.by_augustus])
    is_rule = 2 * sum(bool(protein.starts or protein.stops) for protein in every) > len(every)
    by_others = _listed_codons(every if is_rule else [])
    genes, left_out = [], []
    for key, proteins in coding:
        record = key[0]
        for protein in proteins:
            first = protein.segments[0]
            name, locus = _names(features, key, first, len(proteins) > 1)
            lacks_start, lacks_stop, is_pseudo = _marks(protein.segments)
            if is_pseudo or key in features.pseudogenes or (record, "", locus) in features.pseudogenes:
                continue
            seqid = record
            if first.tags.is_gff3 and "%" in record + name + locus:  # Only GFF3 has escapes.
                seqid, name, locus = map(unquote, (record, name, locus))
            if not (placed := _placed(features, key, protein)):
                left_out.append(f"{name!r} on line {first.line}")
                continue
            spans, phase, circumference = placed
            exons = phased_exons(spans, strand := first.strand, phase)
            lists_starts, lists_stops = by_augustus if first.tags.by_augustus else by_others
            lacks_start |= phase > 0 or (lists_starts and not protein.starts)
            lacks_stop |= lists_stops and not protein.stops
            genes.append(Gene(seqid, strand, exons, lacks_start, lacks_stop, nan, name, locus, circumference))
    warn_of_left_out(left_out, source)
    return genes


def _listed_codons(proteins: list[Transcript]) -> tuple[bool, bool]:
    """Return whether any has a `start_codon`, and whether any has a `stop_codon`."""
    return any(protein.starts for protein in proteins), any(protein.stops for protein in proteins)


def _names(features: Features, key: Key, first: CodingLine, has_siblings: bool) -> tuple[str, str]:
    """Return the name of a protein's transcript, or its own if that has others, and the name of its gene."""
    record, gtf_gene, parent = key
    name = parent
    if has_siblings:
        name = first.tags.id or (f"{parent}.{first.tags.product}" if first.tags.product else parent)
        if first.tags.locus:
            return name, first.tags.locus
    if gtf_gene:
        return name, gtf_gene
    locus, declared = parent, features.declared.get(key)
    if declared and declared.kind == "operon":
        return name, name
    for _ in range(_MOST_GENERATIONS):
        if not (declared and declared.parents) or declared.kind == "gene":
            break
        above = declared.parents
        if "," in above:
            above = first.tags.locus or gene_around(features, record, declared, first) or above
        if (declared := features.declared.get((record, "", above))) and declared.kind == "operon":
            return name, name
        locus = above
    return name, locus


def _marks(segments: list[CodingLine]) -> tuple[bool, bool, bool]:
    """Return whether any line marks a lacking start, a lacking stop, and a pseudogene."""
    lacks_start = lacks_stop = is_pseudo = False
    is_plus, tags = segments[0].strand == "+", None
    for segment in segments:
        if segment.tags is not tags:
            tags = segment.tags
            lacks_start |= tags.lacks_start or (tags.open_left if is_plus else tags.open_right)
            lacks_stop |= tags.lacks_stop or (tags.open_right if is_plus else tags.open_left)
            is_pseudo |= tags.is_pseudo
    return lacks_start, lacks_stop, is_pseudo


def _placed(features: Features, key: Key, protein: Transcript) -> tuple[list[Span], int, int] | None:
    """Return the exons, the first one's phase and `Gene.circumference`, or None if it is trans-spliced."""
    segments, circle = protein.segments, features.circles.get(key[0], 0)
    strand, tags = segments[0].strand, segments[0].tags
    for segment in segments:
        if segment.strand != strand:
            return None
    is_trans_spliced = "trans-splic" in tags.exception
    if tags.part:
        ordered = sorted(segments, key=lambda segment: segment.tags.part)
        if is_trans_spliced and ordered[-1].tags.part > len(ordered):  # The rest is on another record.
            return None
    elif is_trans_spliced:
        return None
    else:
        ordered = _from_origin(features, key, segments, circle) if circle else segments
        ordered = ordered if strand == "+" else ordered[::-1]
    spans: list[Span] | None = [*map(span_of, ordered)]
    if spans and (tags.part or circle):
        spans = unrolled(spans, strand, 0 if is_trans_spliced else circle)
    if not spans:
        return None
    if not (circle or protein.stops):
        return spans, ordered[0].phase, 0
    stops = [(stop.start, stop.end) for stop in protein.stops if stop.strand == strand]
    if not circle:
        return _with_stops(spans, stops), ordered[0].phase, 0
    # A stop codon belongs to the round of the circle that is nearest to the end of the CDS.
    last = spans[-1][1] if strand == "+" else spans[0][0]
    shifts = [round((last - start) / circle) * circle for start, _ in stops]
    spans = _with_stops(spans, [(a + by, b + by) for (a, b), by in zip(stops, shifts, strict=True)])
    by = min(spans)[0] // circle * circle
    spans = [(start - by, end - by) for start, end in spans]
    if (end := max(spans)[1]) > 2 * circle:
        raise FormatError(
            f"{features.source}, line {segments[-1].line}: this CDS ends at {end + by:,}, on a circle of "
            f"only {circle:,} bases"
        )
    return spans, ordered[0].phase, circle if end > circle else 0


def _from_origin(features: Features, key: Key, segments: list[CodingLine], circle: int) -> list[CodingLine]:
    """Return ascending segments with those last that a file has put back to the start of a circle."""
    turn, parent = 0, features.declared.get(key)
    if segments[-1].end > circle:
        return segments
    if parent and parent.end > circle:
        turn = sum(segment.start < parent.start for segment in segments)
    elif len(segments) > 1 and segments[0].start == 0 and segments[-1].end == circle:
        gaps = [right.start - left.end for left, right in pairwise(segments)]
        turn = 1 + gaps.index(max(gaps))
    return segments[turn:] + segments[:turn]


def _with_stops(spans: list[Span], stops: list[Span]) -> list[Span]:
    """Return the coding segments, with each piece of the stop codon in the one that it touches, or alone."""
    for stop in stops:
        touching = next((span for span in spans if span[0] <= stop[1] and stop[0] <= span[1]), None)
        if touching:
            spans.remove(touching)
        spans.append((min(*stop, *(touching or stop)), max(*stop, *(touching or stop))))
    return spans
