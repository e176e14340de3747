"""Sequences drawn from a model, with the paths that emitted them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.engine.batch import Batch, tables_of
from viterbio.engine.kernels.sampling import total_out_edges, wander
from viterbio.engine.out_edges import out_edges_of
from viterbio.engine.tables import ModelTables
from viterbio.errors import ImpossibleSequenceError, ModelError, ViterbioError
from viterbio.inference.ending import require_end
from viterbio.inference.many_paths import ManyPaths
from viterbio.inference.path_sampling import draw_paths
from viterbio.inference.results import Many, Part
from viterbio.inference.state_path import StatePath
from viterbio.model.emissions.symbols import Symbols
from viterbio.model.hmm import HMM
from viterbio.runtime.arguments import Seed, random_streams, whole_number
from viterbio.runtime.arrays import Codes, Floats, Streams
from viterbio.sequences.alphabet import Alphabet

MAX_SYMBOLS = 1_000_000_000
MAX_SEQUENCES = 100_000_000


class Sample(NamedTuple):
    """A sequence and its path, whose `log_prob` is ln P(sequence, path)."""

    sequence: Any  # Text, for a model of symbols.
    path: StatePath


class _DrawnPaths(NamedTuple):
    """Path i lies in `states` from `bounds[i]` to `bounds[i + 1] - 1`; `full(i)` adds its silent states."""

    states: Codes
    bounds: NDArray[np.int64]
    log_priors: Floats
    full: Callable[[int], Codes]


def sample(model: HMM, length: int | None = None, *, seed: Seed = None, threads: int | None = None) -> Sample:
    """Draw a sequence and its path.

    A model without an end needs a `length`. One with an end runs until it ends or, given a `length`, draws
    from just those paths that end after so many symbols.
    """
    return sample_many(model, 1, length, seed=seed, threads=threads)[0]


def sample_many(
    model: HMM, n: int, length: int | None = None, *, seed: Seed = None, threads: int | None = None
) -> Many[Sample]:
    """Draw `n` independent sequences and their paths. `joined()` gives the paths' states."""
    tables = tables_of(model)
    n = whole_number(n, "the number of sequences", 0, MAX_SEQUENCES)
    if length is None:
        require_end(model, MAX_SYMBOLS)
    else:
        length = whole_number(length, "the length", 0, MAX_SYMBOLS)
        _check_total(n * length)
    path_keys, symbol_streams = random_streams(seed, n, 2).T.copy()
    # Where rows need not sum to 1, a path may run into a state that it cannot leave.
    if length is not None and (model.has_end or not model.normalize):
        paths = _paths_of_length(model, length, path_keys, threads)
    else:
        paths = _free_paths(model, tables, length, path_keys)

    observations, log_emitted = model.family.sample(paths.states, paths.bounds, symbol_streams)
    log_probs = paths.log_priors + log_emitted
    if log_probs.min(initial=0.0) == -np.inf:
        raise ModelError(f"{model.name!r} came to a row of emissions that are all zero: give it a symbol")
    has_silent = bool(model.silent.any())

    def make(index: int, states: Codes) -> Sample:
        path = StatePath(model, states, float(log_probs[index]), paths.full(index) if has_silent else states)
        return Sample(model.family.decode(observations[paths.bounds[index] :][: len(states)]), path)

    return Many([Part(paths.states, paths.bounds, make)])


def _free_paths(model: HMM, tables: ModelTables, length: int | None, keys: Streams) -> _DrawnPaths:
    """Run a model until it ends or, if it has no end, for `length` symbols."""
    may_stop = model.has_end | (tables.edges.targets != tables.boundary)
    out_edges = out_edges_of(tables, np.where(may_stop, tables.log_weights, -np.inf))
    totals, most = total_out_edges(out_edges), MAX_SYMBOLS + 1 if length is None else length

    def measure(keys: Streams, with_silent: bool) -> NDArray[np.int64]:
        return wander(out_edges, totals, keys, most, with_silent, np.empty(0, tables.state_dtype))[0]

    sizes, done = np.full(len(keys), most), 0
    while length is None and done < len(keys):  # In growing numbers, so that too much is noticed early.
        sizes[done : 2 * done + 1] = measure(keys[done : 2 * done + 1], False)
        done = 2 * done + 1
        _check_total(int(sizes[:done].sum()))
    bounds = np.append(0, np.cumsum(sizes + 1))
    states = np.zeros(bounds[-1], tables.state_dtype)

    def full(index: int) -> Codes:
        key = keys[index : index + 1]
        with_silent = np.empty(measure(key, True)[0], tables.state_dtype)
        wander(out_edges, totals, key, most, True, with_silent)
        return with_silent

    return _DrawnPaths(states, bounds, wander(out_edges, totals, keys, most, False, states)[1], full)


def _paths_of_length(model: HMM, length: int, keys: Streams, threads: int | None) -> _DrawnPaths:
    """Draw from the posterior of a sequence of which only the length is known."""
    table = np.where(model.silent, 0.0, 1.0)[:, None, None]
    blind = model.replace(family=Symbols(Alphabet(("x",)), table, np.zeros(len(table), np.intp)), tied={})
    batch = Batch(blind, [b"x" * length] * len(keys), threads)
    try:
        drawn = draw_paths(batch, keys[:, None].copy())
    except ImpossibleSequenceError:
        raise ModelError(
            f"no path through {model.name!r} has a length of {length:,}: choose another length"
            + ", or none" * model.has_end
        ) from None
    paths = ManyPaths(blind, [drawn])
    return _DrawnPaths(
        drawn.tracebacks.states[0],
        batch.bounds,
        paths.log_probs[:, 0],
        lambda index: paths[index][0].full_states,
    )


def _check_total(symbols: int) -> None:
    if symbols > MAX_SYMBOLS:
        raise ViterbioError(
            f"one call draws at most {MAX_SYMBOLS:,} symbols: ask for fewer or shorter sequences"
        )
