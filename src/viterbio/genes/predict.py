"""Predicting genes: long sequences are parsed in overlapping windows, and joined where those agree."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio import parallel
from viterbio.errors import ViterbioError
from viterbio.formats.gaps import find_gaps
from viterbio.genes.gene import Exon, Gene
from viterbio.genes.kernels.layout import START, STOP
from viterbio.genes.parse import best_exons
from viterbio.genes.species import Species
from viterbio.genes.strands import as_bytes, encode
from viterbio.inference.encoding import SequenceLike

USUAL_MASK_PENALTY = math.log(1.15)

_WINDOW, _MARGIN = 1_000_000, 50_000


class _Window(NamedTuple):
    """Part of a contig: the stretch of a record between assembly gaps that starts at `contig`."""

    record: int
    contig: int
    start: int
    end: int


def predict_genes(
    species: Species,
    sequences: Mapping[str, SequenceLike] | Iterable[tuple[str, SequenceLike]],
    *,
    mask_penalty: float | None = None,
    posteriors: bool = False,
    threads: int | None = None,
) -> list[Gene]:
    """Return the genes of the best parse of each named sequence, in order.

    `mask_penalty` is taken off for each coding base in lower case; by default it is the species'.
    `posteriors` adds the probability of each exon and gene.
    """
    if not isinstance(species, Species):
        raise ViterbioError(
            f"the species must be a Species, not {type(species).__name__}: use `load_species`"
        )
    penalty = species.mask_penalty if mask_penalty is None else mask_penalty
    if not 0 <= penalty < math.inf:
        raise ViterbioError(f"mask_penalty must be a number from 0 up, not {penalty}")
    names, records, windows, costs = [], [], list[_Window](), species.weights.costs()
    for index, pair in enumerate(sequences.items() if isinstance(sequences, Mapping) else sequences):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ViterbioError("sequences must be a mapping from names to sequences, or pairs of the two")
        names.append(pair[0])
        records.append(encode(text := as_bytes(pair[1], index), index))
        windows += _cut(index, text)

    def parse(window: _Window) -> NDArray[np.void]:
        sites = species.sensors.lattice(records[window.record][window.start : window.end], penalty)
        exons = best_exons(sites, species.weights.site_scores(sites), costs, posteriors)
        exons["start"] += window.start
        exons["end"] += window.start
        return exons

    genes: list[Gene] = []
    parsed = zip(windows, parallel.spread(parse, windows, threads), strict=True)
    for (record, _), contig in groupby(parsed, lambda pair: pair[0][:2]):
        kept: list[tuple[_Window, NDArray[np.void], int]] = []  # With the position from which each holds.
        for window, exons in contig:
            while kept and (cut := _agreement(kept[-1][1], exons, (window.start + kept[-1][0].end) // 2)) < 0:
                window = window._replace(start=kept.pop()[0].start)
                exons = parse(window)
            kept.append((window, exons, cut if kept else 0))
        cuts = pairwise([*(cut for *_, cut in kept), math.inf])
        parts = [
            part[(part["start"] >= low) & (part["start"] < high)]
            for (_, part, _), (low, high) in zip(kept, cuts, strict=True)
        ]
        genes += as_genes(names[record], np.concatenate(parts))
    return genes


def as_genes(record: str, exons: NDArray[np.void]) -> Iterator[Gene]:
    firsts = np.flatnonzero((exons["left"] <= START) | (np.arange(len(exons)) == 0)).tolist()
    rows = exons.tolist()
    for first, last in pairwise([*firsts, len(rows)]):
        starts, ends, minus, lefts, rights, phases, shares, steps = zip(*rows[first:last], strict=True)
        lacks = (lefts[0] != START, rights[-1] != STOP)[:: -1 if minus[0] else 1]
        parts = tuple(map(Exon, starts, ends, phases, shares))
        yield Gene(record, "+-"[minus[0]], parts, lacks[0], lacks[1], math.exp(min(sum(steps), 0.0)))


def _cut(record: int, text: bytes) -> Iterator[_Window]:
    for start, end in np.concatenate([[0], find_gaps(text).ravel(), [len(text)]]).reshape(-1, 2).tolist():
        count = -(-(end - start) // _WINDOW)
        for low, high in pairwise(
            start + (end - start) * number // count for number in range(count + 1) if count
        ):
            yield _Window(record, start, max(low - _MARGIN, start), min(high + _MARGIN, end))


def _agreement(left: NDArray[np.void], right: NDArray[np.void], middle: int) -> int:
    """Return a position near `middle` where one parse can take over from the other, or -1."""
    if _is_between_genes(left, middle) and _is_between_genes(right, middle):
        return middle
    near = (exons[np.abs(exons["end"] - middle) < _MARGIN].tolist() for exons in (left, right))
    common = set.intersection(*({exon[:6] for exon in exons} for exons in near))
    return min((end for _, end, *_ in common), key=lambda end: (abs(end - middle), end), default=-1)


def _is_between_genes(exons: NDArray[np.void], position: int) -> bool:
    before = int(exons["start"].searchsorted(position))
    if before:
        return bool(exons["end"][before - 1] <= position and exons["right"][before - 1] == STOP)
    return not len(exons) or bool(exons["left"][0] == START)
