"""Paths drawn from the posterior distribution."""

from collections.abc import Iterable

from viterbio.inference.arguments import Seed, random_streams
from viterbio.inference.batch import Batch, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.state_path import StatePath
from viterbio.inference.sums import Sums
from viterbio.inference.trails import ManyPaths, empty_trails, follow_back
from viterbio.kernels.draws import Streams
from viterbio.kernels.path_sampling import draw_back
from viterbio.kernels.rings import BEST, SUM_RINGS
from viterbio.kernels.trails import Trails
from viterbio.model.hmm import HMM


def sample_paths(
    model: HMM,
    sequence: SequenceLike,
    n: int = 1,
    *,
    seed: Seed = None,
    labels: LabelsLike = None,
    threads: int | None = None,
) -> list[StatePath]:
    """Return `n` independent paths, each drawn with probability P(path | sequence)."""
    return sample_paths_many(model, [sequence], n, seed=seed, labels=only(labels), threads=threads)[0]


def sample_paths_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    n: int = 1,
    *,
    seed: Seed = None,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
) -> ManyPaths:
    """Return `n` paths drawn from the posterior of each sequence."""
    batch = Batch(model, sequences, threads, labels)
    return draw_paths(batch, empty_trails(batch, n), random_streams(seed, len(batch), n))


def draw_paths(batch: Batch, trails: Trails, streams: Streams) -> ManyPaths:
    """Fill empty trails, from (sequences, n) random streams."""
    sums = Sums(batch)
    sums.run_forward()
    sums.require_possible()
    logs = batch.tables.log_weights, batch.emitter(BEST).table
    assumed = sums.borders[0].assumed
    visits = follow_back(batch, sums.plan, assumed, trails, SUM_RINGS, draw_back, *logs, streams)
    return ManyPaths(batch, trails, visits, batch.log_offsets)
