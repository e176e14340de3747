"""The exons of the best parse of a lattice, and their posteriors."""

import numpy as np
from numpy.typing import NDArray

from viterbio.genes.kernels.layout import (
    ACCEPTOR,
    DONOR,
    EXON_IN,
    INTRON_IN,
    INTRON_OUT,
    LAST_KIND,
    Costs,
    Lattice,
)
from viterbio.genes.kernels.parse import BEST, SUM, link_scores, recurse, trace
from viterbio.genes.lattice import mirrored
from viterbio.runtime.arrays import Floats, Longs

# `left` and `right` are the roles of an exon's sites. `log_step` is the log of its probability given the
# gene's exon to its left, if there is one. `follows` says that there is. `window` is for the caller.
EXON = np.dtype(
    [
        *[("start", "i8"), ("end", "i8"), ("minus", "u1"), ("left", "u1"), ("right", "u1"), ("phase", "u1")],
        *[("probability", "f8"), ("log_step", "f8"), ("follows", "?"), ("window", "i8")],
    ]
)


def best_nodes(sites: Lattice, site_scores: Floats, costs: Costs) -> Longs:
    parses = recurse(BEST, sites, site_scores, costs)
    return trace(parses.last, parses.previous)


def roles_of(sites: Lattice, nodes: Longs) -> NDArray[np.uint8]:
    kinds = sites.kinds[nodes // 3]
    return np.where(sites.minus[nodes // 3], LAST_KIND - kinds, kinds)


def best_exons(
    sites: Lattice, site_scores: Floats, costs: Costs, posteriors: bool = False
) -> NDArray[np.void]:
    best = recurse(BEST, sites, site_scores, costs)
    nodes = trace(best.last, best.previous)
    roles = roles_of(sites, nodes)
    opening = np.flatnonzero((roles >= EXON_IN) & (roles <= ACCEPTOR))
    lefts, rights = nodes[opening], nodes[opening + 1]
    exons = np.zeros(len(lefts), EXON)
    exons["start"], exons["end"] = sites.positions[lefts // 3], sites.positions[rights // 3]
    exons["minus"] = sites.minus[lefts // 3]
    exons["left"], exons["right"] = roles[opening], roles[opening + 1]
    exons["phase"] = -np.where(exons["minus"], rights, lefts) % 3
    exons["follows"] = (exons["left"] == ACCEPTOR) & (roles[opening - 1] == DONOR)
    exons["probability"] = exons["log_step"] = np.nan
    if posteriors and len(exons):
        forward = recurse(SUM, sites, site_scores, costs)
        turned = Lattice(*map(np.ascontiguousarray, mirrored(sites, int(sites.positions[-1]))))
        backward = recurse(SUM, turned, site_scores[::-1].copy(), costs).values.reshape(-1, 3)[::-1].ravel()
        own, intron = link_scores(sites, costs, lefts, rights)
        marginal = forward.values[lefts] + own + backward[rights] - forward.total
        rest = backward[rights] - site_scores[rights // 3]
        given = intron + site_scores[lefts // 3] + own + backward[rights] - np.roll(rest, 1)
        exons["probability"] = np.exp(marginal).clip(max=1)
        exons["log_step"] = np.where(exons["follows"], given, marginal)
        # A gene that runs off an edge in an intron has no further exon on that side.
        before, after = np.roll(nodes, 1)[opening], np.roll(nodes, -2)[opening]
        lead_in = best.values[lefts] - best.values[before] - (forward.values[lefts] - forward.values[before])
        lead_out = best.values[after] - best.values[rights] + backward[after] - site_scores[after // 3] - rest
        runs_in = (exons["left"] == ACCEPTOR) & (roles_of(sites, before) == INTRON_IN)
        runs_out = (exons["right"] == DONOR) & (roles_of(sites, after) == INTRON_OUT)
        exons["log_step"] += np.where(runs_in, lead_in, 0.0) + np.where(runs_out, lead_out, 0.0)
    return exons
