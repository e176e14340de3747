"""How well predicted genes agree with a reference, by nucleotide, exon and gene."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from viterbio.errors import ViterbioError
from viterbio.genes.gene import Gene
from viterbio.genes.inputs import GenesLike, genes_in
from viterbio.training.labels.evaluation import Agreement

_Segment: TypeAlias = tuple[str, str, int, int]  # Record, strand, start and end.
_Chain: TypeAlias = frozenset[_Segment]
_Locus: TypeAlias = set[_Chain]


@dataclass(frozen=True)
class GeneAccuracy:
    """Agreement in coding bases, in distinct coding exons with both ends exact, and in whole genes."""

    nucleotide: Agreement
    exon: Agreement
    gene: Agreement


def evaluate_genes(reference: GenesLike, predicted: GenesLike) -> GeneAccuracy:
    """Compare coding exons, strand by strand, pooling the isoforms of each locus.

    Each side is genes or a file of them. A gene is found, or right, if one of its isoforms has exactly the
    exons of one on the other side.
    """
    sides = _read_sides(reference, predicted)
    circles = {gene.record: gene.circumference for genes in sides for gene in genes if gene.circumference}
    truth, guess = (_loci(genes, circles) for genes in sides)
    true_exons, guessed_exons = _exons(truth), _exons(guess)
    true_bases, guessed_bases = _covered(true_exons, circles), _covered(guessed_exons, circles)
    bases = true_bases + guessed_bases - _covered(true_exons | guessed_exons, circles)
    exact = len(true_exons & guessed_exons)
    return GeneAccuracy(
        Agreement(true_bases, guessed_bases, bases, bases),
        Agreement(len(true_exons), len(guessed_exons), exact, exact),
        Agreement(len(truth), len(guess), _confirmed(truth, guess), _confirmed(guess, truth)),
    )


def _read_sides(reference: GenesLike, predicted: GenesLike) -> tuple[list[Gene], list[Gene]]:
    (truth, true_file), (guess, guessed_file) = genes_in(reference), genes_in(predicted)
    if true_file and not truth:
        raise ViterbioError(f"{true_file} has no CDS features, so there is nothing to find")
    if true_file and guessed_file and guess and {g.record for g in truth}.isdisjoint(g.record for g in guess):
        raise ViterbioError(
            f"no record has genes in both files: {true_file} begins with {truth[0].record!r} and "
            f"{guessed_file} with {guess[0].record!r}. Make the names match"
        )
    return truth, guess


def _loci(genes: Iterable[Gene], circles: Mapping[str, int]) -> list[_Locus]:
    loci: dict[tuple[str, str | int], _Locus] = defaultdict(set)
    for number, gene in enumerate(genes):
        chain = frozenset((gene.record, gene.strand, exon.start, exon.end) for exon in gene.exons)
        if gene.record in circles:
            chain = frozenset(_in_first_round(segment, circles[gene.record]) for segment in chain)
        loci[gene.record, gene.locus or number].add(chain)
    return list(loci.values())


def _exons(loci: list[_Locus]) -> set[_Segment]:
    return {segment for locus in loci for chain in locus for segment in chain}


def _in_first_round(segment: _Segment, circumference: int) -> _Segment:
    record, strand, start, end = segment
    return record, strand, start % circumference, start % circumference + end - start


def _cut_at_origins(segments: set[_Segment], circles: Mapping[str, int]) -> Iterator[_Segment]:
    for record, strand, start, end in segments:
        length = circles.get(record, end)
        yield record, strand, start, min(end, length)
        if end > length:
            yield record, strand, 0, min(end - length, length)


def _covered(segments: set[_Segment], circles: Mapping[str, int]) -> int:
    total = 0
    reached: dict[tuple[str, str], int] = defaultdict(int)
    for record, strand, start, end in sorted(_cut_at_origins(segments, circles) if circles else segments):
        if end > (before := reached[record, strand]):
            total += end - max(start, before)
            reached[record, strand] = end
    return total


def _confirmed(loci: list[_Locus], others: list[_Locus]) -> int:
    chains = {chain for locus in others for chain in locus}
    return sum(not chains.isdisjoint(locus) for locus in loci)
