"""Partial annotations: telling them from full ones, and predicting the genes that they leave out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from viterbio.genes.gene import Gene
from viterbio.genes.parse import best_exons
from viterbio.genes.predict import as_genes
from viterbio.genes.scores import FeatureWeights
from viterbio.genes.training.pieces import Piece, shifted
from viterbio.genes.training.tuning import Example

LEAST_FULL_SHARE = 0.75

_STEER = 5.0  # Nats for an annotated site, so that its gene does not swallow a neighbour.
_SURE, _LONG = 0.9, 150  # An exon of this probability and length is seldom false.
_SURE_GENE, _LONG_GENE = 0.95, 600  # The probability of its best exon, and its coding bases.
_FLANK = 2000


def annotated_share(pieces: Sequence[Piece], examples: Sequence[Example], weights: FeatureWeights) -> float:
    """Return the share of the surest predicted exons that lie in an annotated gene."""
    costs, annotated, total = weights.costs(), 1, 1
    for piece, (sites, *_) in zip(pieces, examples, strict=True):
        exons = best_exons(sites, weights.site_scores(sites), costs, posteriors=True)
        sure = exons[(exons["probability"] >= _SURE) & (exons["end"] - exons["start"] >= _LONG)]
        annotated += int(piece.in_genes()[(sure["start"] + sure["end"]) // 2].sum())
        total += len(sure)
    return annotated / total


def completed(piece: Piece, example: Example, weights: FeatureWeights) -> Piece:
    """Return the piece with the credible genes that are predicted between its own."""
    sites, taken = example.sites, piece.in_genes()
    scores = weights.site_scores(sites) + _STEER * example.truth.clip(0)
    found = as_genes(piece.genes[0].record, best_exons(sites, scores, weights.costs(), posteriors=True))
    added = [
        replace(gene, locus=f"predicted at {gene.start}")
        for gene in found
        if _is_credible(gene) and not taken[gene.start : gene.end].any()
    ]
    return piece._replace(genes=sorted(piece.genes + added, key=lambda gene: gene.start))


def _is_credible(gene: Gene) -> bool:
    """Short, doubtful genes stay intergenic DNA. Otherwise nothing would teach the model to refuse any."""
    is_long = sum(exon.end - exon.start for exon in gene.exons) >= _LONG_GENE
    is_sure = max(exon.probability for exon in gene.exons) >= _SURE_GENE
    return (is_long or is_sure) and not (gene.lacks_start or gene.lacks_stop)


def cut_out(piece: Piece) -> Iterator[Piece]:
    """Yield each set of overlapping genes alone, with flanks in which nothing is taken as known."""
    edges = np.flatnonzero(np.diff(piece.in_genes(), prepend=0, append=0))
    for start, end in edges.reshape(-1, 2).tolist():
        low = max(start - _FLANK, 0)
        genes = [shifted(gene, -low) for gene in piece.genes if start <= gene.start < end]
        yield Piece(piece.codes[low : end + _FLANK], genes, True)
