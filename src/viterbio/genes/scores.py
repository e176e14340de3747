"""The weights that join sites, content and lengths into the score of a parse."""

from typing import NamedTuple

import numpy as np

from viterbio.genes.kernels.layout import BETWEEN_GENES, TABLE, Costs, Lattice
from viterbio.runtime.arrays import Floats

SHORTEST_INTRON = 15

# Length scores are given at these lengths, and joined by straight lines.
KNOTS = np.geomspace(3, TABLE - 1, 64)
_BENDS = (0.0, 4.0)  # Where the line from a site's log odds to its score may bend.


class FeatureWeights(NamedTuple):
    site_biases: Floats  # (kinds, GC classes)
    site_slopes: Floats  # (kinds, 3): of the log odds, and of their excess over each bend
    exon_lengths: Floats  # (exon types, knots)
    coding: Floats  # the same: the weight of content
    intron_lengths: Floats  # (knots,)
    intergenic_lengths: Floats  # (knots,): the last counts as zero
    intron_phases: Floats  # (3,)
    intron_content: Floats  # (1,)
    slopes: Floats  # (2,): a base's score in an exon, and in an intron, beyond the last knot

    def site_scores(self, sites: Lattice) -> Floats:
        scores: Floats = self.site_biases.take(sites.kinds * self.site_biases.shape[1] + sites.gc_classes)
        for slopes, term in zip(self.site_slopes.T, signal_terms(sites.signals), strict=True):
            scores += slopes.take(sites.kinds) * term
        return scores

    def costs(self) -> Costs:
        def table(scores: Floats) -> Floats:
            return np.interp(np.arange(TABLE), KNOTS, scores)

        gaps = np.array(
            [table(self.intron_lengths)] * 2 + [table(self.intergenic_lengths - self.intergenic_lengths[-1])]
        )
        gaps[:BETWEEN_GENES, :SHORTEST_INTRON] = -np.inf
        exon_slope, intron_slope = self.slopes.tolist()
        exons, coding = (np.array([*map(table, rows)]) for rows in (self.exon_lengths, self.coding))
        return Costs(
            exons,
            coding,
            exon_slope,
            gaps,
            intron_slope,
            float(self.intron_content[0]),
            self.intron_phases.copy(),  # Read-only or not, so that the recursion is compiled once.
        )


def signal_terms(signals: Floats) -> list[Floats]:
    return [signals, *(np.maximum(signals - bend, 0) for bend in _BENDS)]
