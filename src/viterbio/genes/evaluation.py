"""How well predicted genes agree with a reference, by nucleotide, exon and gene."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from viterbio.genes.gene import Gene
from viterbio.kinds import require_each
from viterbio.training.evaluation import Agreement

_Segment: TypeAlias = tuple[str, str, int, int]  # Record, strand, start and end.
_Chain: TypeAlias = frozenset[_Segment]
_Locus: TypeAlias = set[_Chain]


@dataclass(frozen=True)
class GeneAccuracy:
    """Agreement in coding bases, in distinct coding exons with both ends exact, and in whole genes."""

    nucleotide: Agreement
    exon: Agreement
    gene: Agreement


def evaluate_genes(reference: Iterable[Gene], predicted: Iterable[Gene]) -> GeneAccuracy:
    """Compare coding exons, strand by strand, pooling the isoforms of each locus.

    A gene is found, or right, if one of its isoforms has exactly the exons of one on the other side.
    """
    truth, guess = _loci(reference), _loci(predicted)
    true_exons, guessed_exons = _exons(truth), _exons(guess)
    true_bases, guessed_bases = _covered(true_exons), _covered(guessed_exons)
    bases = true_bases + guessed_bases - _covered(true_exons | guessed_exons)
    exact = len(true_exons & guessed_exons)
    return GeneAccuracy(
        Agreement(true_bases, guessed_bases, bases, bases),
        Agreement(len(true_exons), len(guessed_exons), exact, exact),
        Agreement(len(truth), len(guess), _confirmed(truth, guess), _confirmed(guess, truth)),
    )


def _loci(genes: Iterable[Gene]) -> list[_Locus]:
    loci: dict[tuple[str, str | int], _Locus] = defaultdict(set)
    for number, gene in enumerate(require_each(genes, Gene, "the genes")):
        chain = frozenset((gene.record, gene.strand, exon.start, exon.end) for exon in gene.exons)
        loci[gene.record, gene.locus or number].add(chain)
    return list(loci.values())


def _exons(loci: list[_Locus]) -> set[_Segment]:
    return {segment for locus in loci for chain in locus for segment in chain}


def _covered(segments: set[_Segment]) -> int:
    total = 0
    reached: dict[tuple[str, str], int] = defaultdict(int)
    for record, strand, start, end in sorted(segments):
        if end > (before := reached[record, strand]):
            total += end - max(start, before)
            reached[record, strand] = end
    return total


def _confirmed(loci: list[_Locus], others: list[_Locus]) -> int:
    chains = {chain for locus in others for chain in locus}
    return sum(not chains.isdisjoint(locus) for locus in loci)
