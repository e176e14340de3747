"""The table that a recursion fills in, read out of the engine."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError, ViterbioError
from viterbio.explain.document import Explanation
from viterbio.explain.notation import Notation
from viterbio.inference.batch import Batch
from viterbio.inference.best_path import as_paths, trace_batch
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.plan import SINGLE, Indices
from viterbio.inference.sums import Sums
from viterbio.inference.tables import Tables
from viterbio.kernels.columns import Steps, keep_steps
from viterbio.kernels.rings import BEST, WIDE, Floats
from viterbio.model.hmm import HMM

Kind: TypeAlias = Literal["viterbi", "forward", "backward", "posterior"]
Window: TypeAlias = tuple[int, int]

MAX_CELLS = 10_000_000  # Positions × states. Each takes about 100 bytes while it is worked out.

_LONGEST_SHOWN_WHOLE, _DEFAULT_WIDTH = 30, 20


@dataclass(frozen=True, eq=False, repr=False)
class Trellis:
    """A window of one table. Row i is position `start + i`, and a silent state follows its row's symbol.

    Attributes
    ----------
    start, length
        Where the window starts, from 0, and the length of the whole sequence.
    symbols
        The window's letters.
    logs
        (positions, states), in natural logs.
    pointers
        (positions, states): the best previous state, or -1. It is in the row before, or for a silent state in
        the same row. None unless `kind` is "viterbi".
    path
        (positions,): the emitting states of the best path. None unless `kind` is "viterbi".
    log_prob
        Of the whole sequence: with its best path for "viterbi", and over all paths otherwise.
    neighbour
        (states,): the row that the recursion enters from, before the window or for "backward" after it.
    emissions
        (positions + 1, states): the probability of each symbol, and of the one after the window, if any.
    """

    model: HMM
    kind: Kind
    start: int
    length: int
    symbols: tuple[str, ...]
    logs: Floats
    pointers: Indices | None
    path: Indices | None
    log_prob: float
    neighbour: Floats
    emissions: Floats

    @property
    def end(self) -> int:
        return self.start + len(self.symbols)

    def __repr__(self) -> str:
        return (
            f"<Trellis {self.kind} of {self.model.name!r}: {self.start:,}:{self.end:,} of {self.length:,} "
            f"symbols, {len(self.model.states):,} states, log_prob {self.log_prob:.6f}>"
        )

    def _repr_html_(self) -> str:
        from viterbio.explain.worked import table_blocks  # Which imports this module.

        return Explanation(tuple(table_blocks(self, Notation()))).render("html")


def trellis(
    model: HMM, sequence: SequenceLike, kind: Kind = "viterbi", *, window: Window | None = None
) -> Trellis:
    """Return the "viterbi", "forward", "backward" or "posterior" table of a sequence.

    `window` is (start, end), 0-based and half-open, and is cut short at the sequence's end. By default it is
    the whole sequence, or the first 20 symbols of one with over 30. The numbers are always those of the whole
    sequence. If no path emits it, only "forward" and "backward" have a table.
    """
    return bounded_trellis(model, sequence, kind, window, MAX_CELLS)


def winning_cells(table: Trellis) -> set[tuple[int, int]]:
    """Return the rows and states of the best path, with the silent ones between its symbols."""
    if table.path is None or table.pointers is None:
        return set()
    winners = set(enumerate(table.path.tolist()))
    sources = table.pointers[np.arange(1, len(table.path)), table.path[1:]].tolist()
    if table.end == table.length and table.model.has_end:
        with np.errstate(divide="ignore"):
            sources.append(int((table.logs[-1] + np.log(table.model.end)).argmax()))
    for row, source in enumerate(sources):
        state = source
        while table.model.silent[state]:
            winners.add((row, state))
            state = int(table.pointers[row, state])
    return winners


def check_size(count: int, most: int, things: str) -> None:
    if count > most:
        raise ViterbioError(
            f"this needs {count:,} {things}, and the limit is {most:,}: choose a smaller window"
        )


def bounded_trellis(
    model: HMM, sequence: SequenceLike, kind: Kind, window: Window | None, most_cells: int
) -> Trellis:
    if kind not in get_args(Kind):
        raise ViterbioError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}")
    batch = Batch(model, [sequence])
    if batch.log_scores is not None:
        raise SequenceError("a trellis needs symbols, not log emission scores", None, 0)
    length = len(batch.codes) - 1
    start, end = _choose_window(window, length)
    check_size((end - start) * len(model.states), most_cells, "cells")
    pointers = path = None
    if kind == "viterbi":
        best = as_paths(model, [trace_batch(batch)])[0]
        log_prob, path = best.log_prob, best.states[start:end].astype(np.intp)
        rows, steps = _forward(batch, BEST, start, end)
        pointers = np.where(rows[1:] > -np.inf, _pointers(batch.tables, steps), -1)
    else:
        sums = Sums(batch)
        sums.run_forward()
        log_prob = float(sums.log_likelihoods()[0])
        rows = _backward(batch, start, end) if kind == "backward" else _forward(batch, WIDE, start, end)[0]
        if kind == "posterior":
            sums.require_possible()
            rows[1:] += _backward(batch, start, end)[:-1]
            # Each row's own total is the likelihood, with the rounding errors of that row.
            rows[1:] -= np.logaddexp.reduce(rows[1:, ~model.silent], axis=1, keepdims=True)
    logs, neighbour = (rows[:-1], rows[-1]) if kind == "backward" else (rows[1:], rows[0])
    symbols = tuple(model.alphabet.letters[code] for code in batch.codes[start:end])
    emissions = _emissions(batch, start, end + 1)
    return Trellis(model, kind, start, length, symbols, logs, pointers, path, log_prob, neighbour, emissions)


def _choose_window(window: Window | None, length: int) -> Window:
    if not length:
        raise SequenceError("an empty sequence has no table", None, 0)
    if window is None:
        return 0, length if length <= _LONGEST_SHOWN_WHOLE else _DEFAULT_WIDTH
    whole = np.shape(window) == (2,) and all(isinstance(place, Integral) for place in window)
    if not whole or not 0 <= window[0] < window[1]:
        raise ViterbioError(f"window must be two whole numbers with 0 <= start < end, not {window!r}")
    if window[0] >= length:
        raise SequenceError(f"the window starts after the last of its {length:,} symbols", None, 0)
    return int(window[0]), min(int(window[1]), length)


def _forward(batch: Batch, ring: int, start: int, end: int) -> tuple[Floats, Steps]:
    """Return the rows after `start` to `end` symbols, both included, and the steps that leave them."""
    steps = _steps(batch, ring, False, start, end - start + 1)
    return _logs(batch.tables, ring, steps.current) + steps.shifts[:, None], steps


def _backward(batch: Batch, start: int, end: int) -> Floats:
    """Return the window's rows and the next, which is impossible beyond the sequence."""
    length = len(batch.codes) - 1
    first = max(length - end - 1, 0)
    steps = _steps(batch, WIDE, True, first, length - start - first)
    # Walking backwards, a state's own emission is multiplied in too; textbooks leave it out.
    silent, emitting = (_logs(batch.tables, WIDE, part) for part in (steps.current, steps.arriving))
    rows = np.where(batch.model.silent, silent, emitting)[::-1]
    return np.pad(rows, ((0, int(end == length)), (0, 0)), constant_values=-np.inf)


def _steps(batch: Batch, ring: int, reverse: bool, first: int, count: int) -> Steps:
    # Both directions set out from the boundary alone. The engine's backward start is off by a factor.
    graph, boundary = batch.tables.graph(ring, reverse), batch.tables.borders(0, ring).assumed
    emitter = batch.emitter(ring)
    if reverse:
        emitter = emitter._replace(codes=batch.codes[:-1])
    return keep_steps(SINGLE[ring], graph, emitter, reverse, boundary, first, count)


def _logs(tables: Tables, ring: int, columns: Floats) -> Floats:
    slots = tables.state_slots[:-1].astype(np.intp)
    if ring == BEST:
        return columns[:, slots]
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(columns[:, 2 * slots]) + columns[:, 2 * slots + 1] * np.log(2)
    return logs


def _pointers(tables: Tables, steps: Steps) -> NDArray[np.intp]:
    graph, slots = tables.graph(BEST), tables.state_slots[:-1]
    ranks = np.where(slots > tables.boundary, steps.ranks[1:, slots], steps.ranks[:-1, slots])
    # A slot with no edges into it has no rank, and is impossible.
    sources = graph.sources.take(graph.first_edge[slots] + ranks, mode="clip")
    return np.where(sources == tables.boundary, -1, tables.slot_states[sources].astype(np.intp))


def _emissions(batch: Batch, start: int, end: int) -> Floats:
    tables, rows, context = batch.tables, [], 0
    for code in batch.codes[max(0, start - tables.order) : end].tolist():
        rows.append(context + code)
        context = int(tables.next_context[rows[-1]])
    emissions = np.zeros((end - start, len(batch.model.states)))
    emissions[:, ~batch.model.silent] = tables.emission_probabilities[rows[start - end :], : tables.boundary]
    return emissions
