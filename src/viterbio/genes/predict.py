"""Predicting genes: long sequences are parsed in overlapping windows, and joined where those agree."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio import parallel
from viterbio.errors import ViterbioError
from viterbio.formats.gaps import find_gaps
from viterbio.genes.gene import Exon, Gene
from viterbio.genes.kernels.layout import START, STOP, Bytes
from viterbio.genes.lattice import check_mask_penalty
from viterbio.genes.parse import best_exons
from viterbio.genes.species import Species
from viterbio.genes.strands import as_bytes, encode
from viterbio.inference.encoding import SequenceLike
from viterbio.kinds import require_kind
from viterbio.parallel import Executor

USUAL_MASK_PENALTY = math.log(1.15)

_WINDOW, _MARGIN = 1_000_000, 50_000
_SET_UP = 2000  # What a window costs however short it is, in bases.


class _Window(NamedTuple):
    """Part of a contig, which is the stretch of a record between assembly gaps."""

    start: int
    end: int


class _Contig(NamedTuple):
    record: int
    codes: Bytes  # of the whole record
    windows: list[_Window]


def predict_genes(
    species: Species,
    sequences: Mapping[str, SequenceLike] | Iterable[tuple[str, SequenceLike]],
    *,
    mask_penalty: float | None = None,
    posteriors: bool = False,
    threads: int | None = None,
    executor: Executor = None,
) -> list[Gene]:
    """Return the genes of the best parse of each named sequence, in order.

    `mask_penalty` is taken off for each coding base in lower case; by default it is the species'.
    `posteriors` adds the probability of each exon and gene.
    """
    names: list[str] = []

    def texts() -> Iterator[SequenceLike]:
        for pair in sequences.items() if isinstance(sequences, Mapping) else sequences:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ViterbioError(
                    "sequences must be a mapping from names to sequences, or pairs of the two"
                )
            names.append(pair[0])
            yield pair[1]

    found = iter_exons(species, texts(), mask_penalty, posteriors, threads, executor)
    return [gene for record, exons in found for gene in as_genes(names[record], exons)]


def iter_exons(
    species: Species,
    sequences: Iterable[SequenceLike],
    mask_penalty: float | None,
    posteriors: bool,
    threads: int | None,
    executor: Executor,
) -> Iterator[tuple[int, NDArray[np.void]]]:
    """Yield, for each contig, the number of its record and its exons. Records are read as they are needed."""
    require_kind(species, Species, "the species")
    penalty = species.mask_penalty if mask_penalty is None else check_mask_penalty(mask_penalty)
    work, waiting = partial(_parse, species, penalty, posteriors), deque[_Contig]()

    def stretches() -> Iterator[tuple[int, Bytes]]:
        for record, sequence in enumerate(sequences):
            codes = encode(text := as_bytes(sequence, record), record)
            for windows in _cut(text):
                waiting.append(_Contig(record, codes, windows))
                yield from ((start, codes[start:end]) for start, end in windows)

    tasks = parallel.gather(stretches(), lambda stretch: len(stretch[1]) + _SET_UP, _WINDOW // 2)
    parsed = chain.from_iterable(parallel.spread(work, tasks, threads, executor))
    for first in parsed:
        record, codes, windows = waiting.popleft()
        kept: list[tuple[_Window, NDArray[np.void], int]] = []  # With the position from which each holds.
        for window, exons in zip(windows, chain([first], parsed), strict=False):
            while kept and (cut := _agreement(kept[-1][1], exons, (window.start + kept[-1][0].end) // 2)) < 0:
                window = window._replace(start=kept.pop()[0].start)
                (exons,) = work([(window.start, codes[window.start : window.end])])
            kept.append((window, exons, cut if kept else 0))
        cuts = pairwise([*(cut for *_, cut in kept), math.inf])
        parts = [
            part[(part["start"] >= low) & (part["start"] < high)]
            for (_, part, _), (low, high) in zip(kept, cuts, strict=True)
        ]
        yield record, np.concatenate(parts)


def _parse(
    species: Species, penalty: float, posteriors: bool, stretches: list[tuple[int, Bytes]]
) -> list[NDArray[np.void]]:
    """Return the exons in stretches, each given as its start and its codes."""
    costs, found = species.weights.costs(), []
    for start, codes in stretches:
        sites = species.sensors.lattice(codes, penalty)
        found.append(exons := best_exons(sites, species.weights.site_scores(sites), costs, posteriors))
        exons["start"] += start
        exons["end"] += start
    return found


def as_genes(record: str, exons: NDArray[np.void]) -> Iterator[Gene]:
    firsts = np.flatnonzero((exons["left"] <= START) | (np.arange(len(exons)) == 0)).tolist()
    rows = exons.tolist()
    for first, last in pairwise([*firsts, len(rows)]):
        starts, ends, minus, lefts, rights, phases, shares, steps = zip(*rows[first:last], strict=True)
        lacks = (lefts[0] != START, rights[-1] != STOP)[:: -1 if minus[0] else 1]
        parts = tuple(map(Exon, starts, ends, phases, shares))
        yield Gene(record, "+-"[minus[0]], parts, lacks[0], lacks[1], math.exp(min(sum(steps), 0.0)))


def _cut(text: bytes) -> Iterator[list[_Window]]:
    """Yield the windows of each contig."""
    for start, end in np.concatenate([[0], find_gaps(text).ravel(), [len(text)]]).reshape(-1, 2).tolist():
        if count := -(-(end - start) // _WINDOW):
            edges = (start + (end - start) * number // count for number in range(count + 1))
            yield [
                _Window(max(low - _MARGIN, start), min(high + _MARGIN, end)) for low, high in pairwise(edges)
            ]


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
