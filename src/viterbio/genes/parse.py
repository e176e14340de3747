"""The exons of the best parse of a lattice, and their posteriors."""

import numpy as np
from numpy.typing import NDArray

from viterbio.genes.kernels.layout import ACCEPTOR, DONOR, EXON_IN, INTRON_IN, LAST_KIND, Costs, Lattice
from viterbio.genes.kernels.parse import BEST, SUM, link_scores, recurse, trace
from viterbio.genes.lattice import mirrored
from viterbio.runtime.arrays import Floats, Longs

# `left` and `right` are the roles of an exon's sites. `log_step` is the log of its probability given the
# gene's exon to its left, if there is one. `contig` counts from 0.
EXON = np.dtype(
    [
        *[("start", "i8"), ("end", "i8"), ("minus", "u1"), ("left", "u1"), ("right", "u1"), ("phase", "u1")],
        *[("probability", "f8"), ("log_step", "f8"), ("contig", "i8")],
    ]
)


def best_nodes(sites: Lattice, site_scores: Floats, costs: Costs) -> Longs:
    parses = recurse(BEST, sites, site_scores, costs)
    return trace(parses.last, parses.previous)


def roles_of(sites: Lattice, nodes: Longs) -> NDArray[np.uint8]:
    kinds = sites.kinds[nodes // 3]
    return np.where(sites.minus[nodes // 3], LAST_KIND - kinds, kinds)


def _exon_nodes(sites: Lattice, nodes: Longs) -> tuple[Longs, Longs]:
    roles = roles_of(sites, nodes)
    opening = np.flatnonzero((roles >= EXON_IN) & (roles <= ACCEPTOR))
    return nodes[opening], nodes[opening + 1]


def best_exons(
    sites: Lattice, site_scores: Floats, costs: Costs, posteriors: bool = False
) -> NDArray[np.void]:
    best = recurse(BEST, sites, site_scores, costs)
    lefts, rights = _exon_nodes(sites, trace(best.last, best.previous))
    exons = np.empty(len(lefts), EXON)
    exons["start"], exons["end"] = sites.positions[lefts // 3], sites.positions[rights // 3]
    exons["minus"] = sites.minus[lefts // 3]
    exons["left"], exons["right"] = roles_of(sites, lefts), roles_of(sites, rights)
    exons["phase"] = -np.where(exons["minus"], rights, lefts) % 3
    edges = np.flatnonzero((sites.kinds == INTRON_IN) & (sites.minus == 0))  # Each contig's first site.
    exons["contig"] = edges.searchsorted(lefts // 3, "right") - 1
    exons["probability"] = exons["log_step"] = np.nan
    if posteriors and len(exons):
        forward = recurse(SUM, sites, site_scores, costs)
        turned = Lattice(*map(np.ascontiguousarray, mirrored(sites, int(sites.positions[-1]))))
        backward = recurse(SUM, turned, site_scores[::-1].copy(), costs).values.reshape(-1, 3)[::-1].ravel()
        own, intron = link_scores(sites, costs, lefts, rights)
        marginal = forward.values[lefts] + own + backward[rights] - forward.total
        rest = backward[rights] - site_scores[rights // 3]
        given = intron + site_scores[lefts // 3] + own + backward[rights] - np.roll(rest, 1)
        contigs = exons["contig"]
        is_first, is_last = np.diff(contigs, prepend=-1) != 0, np.diff(contigs, append=-1) != 0
        follows = (exons["left"] == ACCEPTOR) & ~is_first
        exons["probability"] = np.exp(marginal).clip(max=1)
        exons["log_step"] = np.where(follows, given, marginal)
        # A gene that runs off an edge in an intron has no further exon on that side.
        best_before, sum_before = (
            np.append(parses.values[3 * edges] - site_scores[edges], parses.total)
            for parses in (best, forward)
        )
        lead_in = (best.values[lefts] - best_before[contigs]) - (forward.values[lefts] - sum_before[contigs])
        lead_out = (best_before[contigs + 1] - best.values[rights]) - (
            rest - forward.total + sum_before[contigs + 1]
        )
        exons["log_step"] += np.where(is_first & (exons["left"] == ACCEPTOR), lead_in, 0.0)
        exons["log_step"] += np.where(is_last & (exons["right"] == DONOR), lead_out, 0.0)
    return exons
