"""Choosing the annotated genes that are fit to learn from."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice, pairwise

from viterbio.errors import ViterbioError
from viterbio.genes.gene import Gene, phased_exons
from viterbio.genes.scores import SHORTEST_INTRON
from viterbio.genes.translation import coding_sequence
from viterbio.runtime.type_checks import require_each
from viterbio.sequences.genetic_code import STOP, translate_codons

MIN_LOCI = 50


def usable_genes(
    genes: Iterable[Gene], sequences: Mapping[str, bytes], amino_acids: str
) -> tuple[list[Gene], dict[str, int]]:
    """Return the complete, well-formed transcripts, and how many others there are for each reason.

    Each has its stop codon in its last exon, wherever the annotation had it, and a `locus`. They come once
    each, by record name and position.
    """
    genes = require_each(genes, Gene, "the genes")
    genes.sort(key=lambda gene: (gene.locus, gene.name))  # The same duplicate always stays.
    _check_names({gene.record for gene in genes}, sequences)
    usable: dict[tuple[str, tuple[tuple[int, int], ...], str], Gene] = {}
    skipped: Counter[str] = Counter()
    for gene in genes:
        checked = _checked(gene, sequences, amino_acids)
        if isinstance(checked, str):
            skipped[checked] += 1
        elif usable.setdefault((gene.record, _spans(checked), gene.strand), checked) is not checked:
            skipped["the same coding exons as another"] += 1
    reasons = dict(sorted(skipped.items(), key=lambda item: (-item[1], item[0])))
    if (loci := len({(gene.record, gene.locus) for gene in usable.values()})) < MIN_LOCI:
        listed = ", ".join(f"{reason} ({count:,})" for reason, count in reasons.items())
        advice = f". Skipped: {listed}. Check that the assembly and the genetic code are the annotation's"
        raise ViterbioError(
            f"too few genes to train on: {loci} usable, and at least {MIN_LOCI} are needed"
            + (advice if reasons else "")
        )
    return [usable[key] for key in sorted(usable)], reasons


def _check_names(records: Collection[str], sequences: Collection[str]) -> None:
    if records and not any(record in sequences for record in records):
        annotated, given = (", ".join(map(repr, islice(names, 3))) for names in (sorted(records), sequences))
        raise ViterbioError(
            f"no record name of the annotation ({annotated}) is among those of the sequences ({given}). "
            "Make the names match"
        )


def _checked(gene: Gene, sequences: Mapping[str, bytes], amino_acids: str) -> Gene | str:
    """Return the gene in its standard form, or the reason to skip it."""
    if (sequence := sequences.get(gene.record)) is None:
        return "on a record that is not among the sequences"
    if gene.lacks_start or gene.lacks_stop:
        return "partial"
    if gene.end > gene.circumference == len(sequence):
        return "across the origin of a circular record"
    if gene.end > len(sequence):
        return "beyond the end of its record"
    if any(right.start - left.end < SHORTEST_INTRON for left, right in pairwise(gene.exons)):
        return f"an intron under {SHORTEST_INTRON} bases"
    coding = coding_sequence(gene, sequence)
    if not coding.startswith(b"ATG"):
        return "no ATG at the start"
    if len(coding) % 3:
        return "not whole codons"
    protein, spans = translate_codons(coding, amino_acids), list(_spans(gene))
    if STOP in protein[:-1]:
        return "a stop codon inside"
    if not protein.endswith(STOP):
        if gene.strand == "+":
            spans[-1] = (spans[-1][0], min(gene.end + 3, len(sequence)))
        else:
            spans[0] = (max(gene.start - 3, 0), spans[0][1])
        longer = Gene(gene.record, gene.strand, phased_exons(spans, gene.strand))
        if translate_codons(coding_sequence(longer, sequence)[len(coding) :], amino_acids) != STOP:
            return "no stop codon"
    locus = gene.locus or gene.name or f"{spans[0][0]}-{spans[-1][1]}{gene.strand}"
    return Gene(gene.record, gene.strand, phased_exons(spans, gene.strand), name=gene.name, locus=locus)


def _spans(gene: Gene) -> tuple[tuple[int, int], ...]:
    return tuple((exon.start, exon.end) for exon in gene.exons)
