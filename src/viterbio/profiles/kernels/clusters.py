"""From sampled domains to envelopes: the clusters that many paths agree on."""

import math

import numpy as np

from viterbio.profiles.kernels.ensemble import FIRST_NODE, N_SAMPLES, SAMPLE, START, STOP, STOP_NODE
from viterbio.runtime.arrays import Longs
from viterbio.runtime.jit import allocating, inline, kernel

_OVERLAP, _DIAGONALS = 0.8, 4
_DIGITS = np.array([1 << 20, 1 << 10, 1])
_SUPPORT, _END_SUPPORT = 0.25, 0.02


def cluster_envelopes(domains: Longs) -> list[tuple[int, int]]:
    """Return the start and end of each envelope, in order."""
    # By start. The rest of the key only brings equal domains together.
    keys = domains[:, START] << 30 | domains[:, STOP : STOP_NODE + 1] @ _DIGITS & (1 << 30) - 1
    domains = domains.take(keys.argsort(), axis=0)
    found = sorted(map(tuple, _supported_clusters(domains).tolist()))
    outdone = set()
    for number, (start, end, support) in enumerate(found):
        for other, (other_start, other_end, other_support) in enumerate(found[number + 1 :], number + 1):
            if other_start >= end:
                break
            if min(end, other_end) - other_start >= _OVERLAP * min(end - start, other_end - other_start):
                outdone.add(other if support > other_support else number)
    return [(start, end) for number, (start, end, _) in enumerate(found) if number not in outdone]


@kernel
def _supported_clusters(domains: Longs) -> Longs:
    """Return the widest common start and end of each cluster, and how many paths have it."""
    leaders, members = _link(domains), np.empty(len(domains), np.int64)
    seen_in, found, n_found = np.full(N_SAMPLES, -1), np.empty((len(domains), 3), np.int64), 0
    for leader in range(len(domains)):
        count = support = 0
        for domain in range(len(domains) if leaders[leader] == leader else 0):
            if leaders[domain] == leader:
                support += seen_in[domains[domain, SAMPLE]] != leader
                members[count], seen_in[domains[domain, SAMPLE]], count = domain, leader, count + 1
        if support >= _SUPPORT * N_SAMPLES:
            enough = math.ceil(support * _END_SUPPORT)
            start = _outermost(domains, members[:count], START, enough, -1)
            end = _outermost(domains, members[:count], STOP, enough, 1)
            found[n_found, 0], found[n_found, 1], found[n_found, 2] = start, end, support
            n_found += start < end
    return found[:n_found]


@allocating
def _outermost(domains: Longs, members: Longs, field: int, enough: int, direction: int) -> int:
    """Return the furthest value that `enough` members have, or else the commonest."""
    low = high = domains[members[0], field]
    for member in members:
        low, high = min(low, domains[member, field]), max(high, domains[member, field])
    counts, commonest = np.zeros(high - low + 1, np.int64), 0
    for member in members:
        counts[domains[member, field] - low] += 1
    for step in range(len(counts)):
        place = step if direction < 0 else len(counts) - 1 - step
        if counts[place] >= enough:
            return int(low + place)
        commonest = place if counts[place] > counts[commonest] else commonest
    return int(low + commonest)


@allocating
def _link(domains: Longs) -> Longs:
    """Return a number for each domain's cluster, by single linkage. The domains are in order of start."""
    leaders = np.arange(len(domains))
    for first in range(len(domains)):
        leader = _leader(leaders, first)
        if first and _leader(leaders, first - 1) == leader and _same(domains[first - 1], domains[first]):
            continue  # Most paths agree.
        for second in range(first + 1, len(domains)):
            if domains[second, START] >= domains[first, STOP]:
                break
            if leaders[second] != leader and _alike(domains[first], domains[second]):
                leaders[_leader(leaders, second)] = leaders[second] = leader
    for domain in range(len(domains)):
        leaders[domain] = _leader(leaders, domain)
    return leaders


@inline
def _leader(leaders: Longs, member: int) -> int:
    while leaders[member] != member:
        leaders[member] = leaders[leaders[member]]
        member = leaders[member]
    return member


@inline
def _same(one: Longs, other: Longs) -> bool:
    same_residues = one[START] == other[START] and one[STOP] == other[STOP]
    return bool(same_residues and one[FIRST_NODE] == other[FIRST_NODE] and one[STOP_NODE] == other[STOP_NODE])


@inline
def _alike(one: Longs, other: Longs) -> bool:
    residues = min(one[STOP], other[STOP]) - max(one[START], other[START])
    nodes = min(one[STOP_NODE], other[STOP_NODE]) - max(one[FIRST_NODE], other[FIRST_NODE]) - 1
    if residues < _OVERLAP * min(one[STOP] - one[START], other[STOP] - other[START]):
        return False
    if nodes < _OVERLAP * min(one[STOP_NODE] - one[FIRST_NODE], other[STOP_NODE] - other[FIRST_NODE]):
        return False
    starts_apart = abs(one[START] - one[FIRST_NODE] - other[START] + other[FIRST_NODE])
    return bool(
        min(starts_apart, abs(one[STOP] - one[STOP_NODE] - other[STOP] + other[STOP_NODE])) <= _DIAGONALS
    )
