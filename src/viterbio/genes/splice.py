"""Splice sites on both strands, scored by a species' site models alone."""

import math
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio import parallel
from viterbio.errors import ViterbioError
from viterbio.genes.kernels.layout import ACCEPTOR, DONOR, PAD, Whole
from viterbio.genes.species import Species
from viterbio.genes.strands import Strand
from viterbio.genes.windows import Run, Task, Windows, runs_of
from viterbio.inference.encoding import SequenceLike
from viterbio.kernels.rings import Floats
from viterbio.kinds import require_kind
from viterbio.parallel import Executor

DEFAULT_MIN_SCORE = 3.0


class SpliceSites(NamedTuple):
    """In order of position. `starts` are those of the intron's two outer bases, along the plus strand.

    `scores` are log odds against any GT, GC or AG, and `probabilities` assume the training set's share of
    true sites.
    """

    starts: Whole
    is_donor: NDArray[np.bool_]
    is_minus: NDArray[np.bool_]
    scores: Floats
    probabilities: Floats


def splice_sites(
    species: Species,
    sequence: SequenceLike,
    *,
    min_score: float = DEFAULT_MIN_SCORE,
    threads: int | None = None,
    executor: Executor = None,
) -> SpliceSites:
    """Return the donors and acceptors of both strands that score at least `min_score`."""
    require_kind(species, Species, "the species")
    (run,) = runs_of([sequence])
    return sites_along(run, species, min_score, threads, executor)


def sites_along(
    run: Run, species: Species, min_score: float, threads: int | None, executor: Executor = None
) -> SpliceSites:
    """Return the sites of a run's records, with `starts` along the run."""
    if not isinstance(min_score, Real) or math.isnan(min_score):
        raise ViterbioError(f"the least score must be a number, not {min_score!r}")
    windows = Windows.of(run.records(), PAD)
    tasks = [(task, windows.cores[task.first :][: len(task.spans)]) for task in windows.tasks(run.codes)]
    nothing = SpliceSites(*(np.zeros(0, kind) for kind in (np.int64, bool, bool, float, float)))
    found = parallel.spread(partial(_scan, species, min_score), tasks, threads, executor)
    return SpliceSites(*map(np.concatenate, zip(nothing, *found, strict=True)))


def _scan(species: Species, min_score: float, task_and_cores: tuple[Task, Whole]) -> SpliceSites:
    (task, cores), sensors, parts = task_and_cores, species.sensors, []
    codes, spans = task.spaced()
    for minus in (False, True):
        strand = Strand(codes, minus)
        for kind in (DONOR, ACCEPTOR):
            signal = sensors.signals[kind]._replace(least=min(sensors.signals[kind].least, min_score))
            positions, scores = signal.find(strand.words, strand.candidates(kind, sensors.amino_acids))
            starts = positions - 2 * (kind == ACCEPTOR)
            starts = strand.length - 2 - starts if minus else starts
            window = spans[:, 0].searchsorted(starts, "right") - 1
            starts += task.spans[window, 0] - spans[window, 0]
            kept = (scores >= min_score) & (starts >= cores[window, 0]) & (starts < cores[window, 1])
            flags = np.full(kept.sum(), kind == DONOR), np.full(kept.sum(), minus)
            parts.append((starts[kept], *flags, scores[kept], 1 / (1 + np.exp(-scores[kept] - signal.prior))))
    columns = [*map(np.concatenate, zip(*parts, strict=True))]
    order = columns[0].argsort(kind="stable")
    return SpliceSites(*(column[order] for column in columns))
