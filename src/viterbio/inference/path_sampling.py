"""Paths drawn from the posterior distribution."""

from collections.abc import Iterable

from viterbio.inference.arguments import Seed, random_streams
from viterbio.inference.batch import Batch, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.parcels import on_parcels, parcels
from viterbio.inference.state_path import StatePath
from viterbio.inference.sums import Sums
from viterbio.inference.trails import Followed, ManyPaths, check_room, empty_trails, follow_back
from viterbio.kernels.draws import Streams
from viterbio.kernels.path_sampling import draw_back
from viterbio.kernels.rings import BEST, SUM_RINGS
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor


def sample_paths(
    model: HMM,
    sequence: SequenceLike,
    n: int = 1,
    *,
    seed: Seed = None,
    labels: LabelsLike = None,
    threads: int | None = None,
    executor: Executor = None,
) -> list[StatePath]:
    """Return `n` independent paths, each drawn with probability P(path | sequence)."""
    return sample_paths_many(
        model, [sequence], n, seed=seed, labels=only(labels), threads=threads, executor=executor
    )[0]


def sample_paths_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    n: int = 1,
    *,
    seed: Seed = None,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> ManyPaths:
    """Return `n` paths drawn from the posterior of each sequence."""
    batches = list(parcels(model, sequences, labels, threads))
    n = check_room(batches, n)
    streams = random_streams(seed, sum(map(len, batches)), n)
    tasks = [(batch, streams[batch.first :][: len(batch)]) for batch in batches]
    return ManyPaths(model, list(on_parcels(draw_paths, model, tasks, threads, executor)))


def draw_paths(batch: Batch, streams: Streams) -> Followed:
    """Draw a path for each of (sequences, n) random streams."""
    trails = empty_trails(batch, streams.shape[1])
    sums = Sums(batch)
    sums.run_forward()
    sums.require_possible()
    logs = batch.tables.log_weights, batch.emitter(BEST).table
    assumed = sums.borders[0].assumed
    visits = follow_back(batch, sums.plan, assumed, trails, SUM_RINGS, draw_back, *logs, streams)
    return Followed(batch.bounds, trails, visits, batch.log_offsets)
