"""Predicting genes: long sequences are parsed in overlapping windows, and joined where those agree."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, islice, pairwise
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from viterbio import progress
from viterbio.errors import SymbolError
from viterbio.formats.sequences.batches import RecordBatch, name_record
from viterbio.formats.sequences.given import SequencesLike
from viterbio.genes.gene import Exon, Gene
from viterbio.genes.inputs import named_batches
from viterbio.genes.kernels.layout import ACCEPTOR, DONOR, START, STOP
from viterbio.genes.lattice import LatticeBuilder, check_mask_penalty
from viterbio.genes.parse import best_exons
from viterbio.genes.repeats import WithoutTandemRepeats
from viterbio.genes.scores import FeatureWeights
from viterbio.genes.species import Species
from viterbio.genes.strands import gaps_in
from viterbio.genes.windows import OverlappingWindows, Run, WindowGroup, equal_stretches, runs_of
from viterbio.runtime import parallel
from viterbio.runtime.arrays import Bytes
from viterbio.runtime.parallel import Executor
from viterbio.runtime.type_checks import require_type

USUAL_MASK_PENALTY = math.log(1.15)

_MARGIN = 50_000
_IMPASSABLE_GAP = 50_000

Exons: TypeAlias = NDArray[np.void]


class _Parsed(NamedTuple):
    """A window's parse, which takes over from that of the window before at `holds_from`."""

    start: int
    end: int
    exons: Exons
    holds_from: int


def predict_genes(
    species: Species,
    sequences: SequencesLike,
    *,
    mask_penalty: float | None = None,
    posteriors: bool = False,
    threads: int | None = None,
    executor: Executor = None,
) -> list[Gene]:
    """Return the genes of the best parse of each sequence, in order.

    `mask_penalty` is taken off for each coding base in lower case; by default it is the species'.
    `posteriors` adds the probability of each exon and gene.
    """
    batches = named_batches(sequences)
    found = genes_by_record(batches, species, mask_penalty, posteriors, threads, executor)
    return [gene for genes, _ in found for gene in genes]


def genes_by_record(
    batches: Iterable[RecordBatch],
    species: Species,
    mask_penalty: float | None,
    posteriors: bool,
    threads: int | None,
    executor: Executor,
) -> Iterator[tuple[list[Gene], bytes]]:
    """Yield the genes of records, among them all that have any, with the sequence of each."""
    held = deque[RecordBatch]()  # Those that have been read, and may still have genes to come.

    def texts() -> Iterator[bytes]:
        for batch in batches:
            held.append(batch)
            yield from cast("list[bytes]", batch.sequences)

    try:
        for number, exons in _exons_by_record(species, texts(), mask_penalty, posteriors, threads, executor):
            while number >= held[0].first + len(held[0].names):
                held.popleft()
            name, dna = held[0].names[number - held[0].first], held[0].sequences[number - held[0].first]
            yield list(as_genes(name, exons)), cast(bytes, dna)
    except SymbolError as error:
        for batch in held:
            if 0 <= (place := (error.index or 0) - batch.first) < len(batch.names):
                error.record = name_record(batch.source, batch.names[place])
        raise


def _exons_by_record(
    species: Species,
    texts: Iterable[bytes],
    mask_penalty: float | None,
    posteriors: bool,
    threads: int | None,
    executor: Executor,
) -> Iterator[tuple[int, Exons]]:
    """Yield the number and the exons of each record that has any. Records are read as they are needed.

    Where none has for long, one comes without, so that the caller can let go of those before it.
    """
    require_type(species, Species, "the species")
    penalty = species.mask_penalty if mask_penalty is None else check_mask_penalty(mask_penalty)
    sensors = species.sensors.builder()
    sensors = sensors._replace(content=WithoutTandemRepeats(sensors.content))
    work = partial(_parse, sensors, species.weights, penalty, posteriors)
    waiting = deque[tuple[Run, OverlappingWindows, int]]()  # Each with its number of tasks.

    def tasks() -> Iterator[WindowGroup]:
        for run in runs_of(texts):
            windows = OverlappingWindows.of(run.contigs(_IMPASSABLE_GAP), _MARGIN)
            if own := windows.tasks(run.codes):
                waiting.append((run, windows, len(own)))
                yield from own

    results = parallel.spread(work, tasks(), threads, executor)
    for first in results:
        (run, windows, count), parts = waiting.popleft(), [first]
        for part in islice(results, count - 1):
            parts.append(part)
            progress.report(len(parts) / count)
        exons = _merged(np.concatenate(parts), windows, run.codes, work)
        records = run.bounds.searchsorted(exons["start"], "right") - 1
        exons["start"] -= run.bounds[records]
        exons["end"] -= run.bounds[records]
        if not len(exons):
            yield run.first, exons
        for low, high in equal_stretches(records):
            yield run.first + int(records[low]), exons[low:high]


def _parse(
    sensors: LatticeBuilder, weights: FeatureWeights, penalty: float, posteriors: bool, task: WindowGroup
) -> Exons:
    """Return exons along the task's run, each with the number of its window."""
    codes, spans = task.spaced()
    sites = sensors.lattice(codes, penalty, spans, gaps_in(codes))
    exons = best_exons(sites, weights.site_scores(sites), weights.costs(), posteriors)
    exons["window"] = spans[:, 0].searchsorted(exons["start"], "right") - 1
    shifts = (task.spans[:, 0] - spans[:, 0])[exons["window"]]
    exons["start"] += shifts
    exons["end"] += shifts
    exons["window"] += task.first
    return exons


def _merged(
    exons: Exons, windows: OverlappingWindows, codes: Bytes, parse: Callable[[WindowGroup], Exons]
) -> Exons:
    """Return one parse of each contig, given those of its windows."""
    owners = windows.owners
    is_cut = np.bincount(owners)[owners] > 1
    parts = [exons[~is_cut[exons["window"]]]]
    edges = exons["window"].searchsorted(np.arange(len(owners) + 1))
    for _, numbers in groupby(np.flatnonzero(is_cut).tolist(), owners.__getitem__):
        kept: list[_Parsed] = []
        for number in numbers:
            (start, end), own = windows.spans[number].tolist(), exons[edges[number] : edges[number + 1]]
            while kept and (cut := _agreement(kept[-1].exons, own, (start + kept[-1].end) // 2)) < 0:
                start = kept.pop().start
                own = parse(WindowGroup(number, np.array([[start, end]]), codes[start:end]))
            kept.append(_Parsed(start, end, own, cut if kept else 0))
        for one, until in zip(kept, [*(one.holds_from for one in kept[1:]), math.inf], strict=True):
            parts.append(one.exons[(one.exons["start"] >= one.holds_from) & (one.exons["start"] < until)])
    merged = np.concatenate(parts)
    return merged[merged["start"].argsort(kind="stable")]


def as_genes(record: str, exons: Exons) -> Iterator[Gene]:
    firsts = np.flatnonzero(~exons["follows"]).tolist()
    rows = exons.tolist()
    for first, last in pairwise([*firsts, len(rows)]):
        starts, ends, minus, lefts, rights, phases, shares, steps, *_ = zip(*rows[first:last], strict=True)
        lacks = (lefts[0] != START, rights[-1] != STOP)[:: -1 if minus[0] else 1]
        parts = tuple(map(Exon, starts, ends, phases, shares))
        yield Gene(record, "+-"[minus[0]], parts, lacks[0], lacks[1], math.exp(min(sum(steps), 0.0)))


def _agreement(left: Exons, right: Exons, middle: int) -> int:
    """Return a position near `middle` where one parse can take over from the other, or -1."""
    if _is_between_genes(left, middle) and _is_between_genes(right, middle):
        return middle
    near = (exons[np.abs(exons["end"] - middle) < _MARGIN].tolist() for exons in (left, right))
    common = set.intersection(*({exon[:6] for exon in exons} for exons in near))
    return min((end for _, end, *_ in common), key=lambda end: (abs(end - middle), end), default=-1)


def _is_between_genes(exons: Exons, position: int) -> bool:
    before = int(exons["start"].searchsorted(position))
    if not before:
        return not len(exons) or bool(exons["left"][0] != ACCEPTOR)
    goes_on = exons["follows"][before] if before < len(exons) else exons["right"][-1] == DONOR
    return bool(exons["end"][before - 1] <= position and not goes_on)
