"""A model in the form that the kernels read; see `kernels.layout`."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.inference.encoding import symbol_encoder
from viterbio.kernels.layout import FIRST_CUT, LANES, Borders, Graph
from viterbio.kernels.rings import BEST, BEST_RINGS, TAGGED, WIDE, ZERO_EXPONENT, Floats, factors
from viterbio.kernels.vector import TILE
from viterbio.model.hmm import HMM, Edges

_DENSE_SHARE = 0.4  # With more of the possible edges than this, the dense step is the faster.
_COARSEST_GRID_BITS = 36
_KEY = "_tables"


class Tables:
    """Each part is built when first needed. Get a model's tables with `Tables.of`."""

    def __init__(self, model: HMM) -> None:
        emitting, n = np.flatnonzero(~model.silent), len(model.states)
        self.boundary = len(emitting)
        self.n_emitting, self.n_slots = self.boundary + 1, n + 1
        self.row_size = -(-self.n_emitting // TILE) * TILE
        # State n stands for the boundary.
        self.slot_states = np.concatenate([emitting, [n], model.silent_order]).astype(np.uint32)
        self.state_slots = np.argsort(self.slot_states).astype(np.uint32)
        self.slot_labels = np.append(model.label_codes[emitting], len(model.label_names)).astype(np.uint32)
        self.label_marks = self.slot_labels.astype(np.float64)
        self.state_dtype = np.min_scalar_type(n)

        # Without end probabilities a path stops, at no cost, after any symbol or before the first.
        end = np.append(model.end, 0.0) if model.has_end else np.append(~model.silent, 1.0)
        starts, ends = np.flatnonzero(model.start), np.flatnonzero(end)
        self._edges = Edges(
            self.state_slots[np.concatenate([model.edges.sources, np.full_like(starts, n), ends])],
            self.state_slots[np.concatenate([model.edges.targets, starts, np.full_like(ends, n)])],
            np.concatenate([model.edges.probabilities, model.start[starts], end[ends]]),
        )
        self.n_edges = len(self._edges.sources)
        self.dense = self.n_slots == self.n_emitting and self.n_edges >= _DENSE_SHARE * self.n_slots**2

        self.alphabet, self.order = model.alphabet, model.order
        self.encoder = symbol_encoder(model.alphabet)
        self.terminator = self.encoder.terminator
        self._emission_table = model.emission_table
        self._built: dict[tuple[Any, ...], Any] = {}

    @staticmethod
    def of(model: HMM) -> "Tables":
        stored: dict[str, Tables] = vars(model)  # Beside its cached properties, so that they go when it does.
        if _KEY not in stored:
            stored[_KEY] = Tables(model)
        return stored[_KEY]

    @cached_property
    def edges(self) -> Edges:
        """All edges between slots, in the forward graph's order."""
        return self._ordered(self._edges)

    @cached_property
    def log_weights(self) -> Floats:
        return factors(BEST, self.edges.probabilities)

    def by_model_edge(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Turn a value for each of `edges` into those for the model's edges, starts and ends."""
        sources, targets, _ = self._edges
        if self.dense:
            given = values[targets.astype(np.intp) * self.n_slots + sources]
        else:
            given = np.empty_like(values)
            given[np.lexsort((self.slot_states[sources], targets))] = values
        leaves, enters, n = sources == self.boundary, targets == self.boundary, self.n_slots - 1
        starts = np.bincount(self.slot_states[targets[leaves]], given[leaves], n + 1)[:n]
        ends = np.bincount(self.slot_states[sources[enters]], given[enters], n + 1)[:n]
        return given[~(leaves | enters)], starts.astype(float), ends.astype(float)

    def graph(self, ring: int, reverse: bool = False, legal_only: bool = False) -> Graph:
        """Return the graph for a ring. `legal_only` gives every possible edge a probability of 1."""
        key = ("graph", ring, reverse, legal_only)
        if key not in self._built:
            self._built[key] = self._build_graph(ring, reverse, legal_only)
        graph: Graph = self._built[key]
        return graph

    def emissions(self, ring: int) -> Floats:
        ring = BEST if ring == TAGGED else ring
        if ("emissions", ring) not in self._built:
            self._built["emissions", ring] = factors(ring, self.emission_probabilities)
        table: Floats = self._built["emissions", ring]
        return table

    @cached_property
    def emission_probabilities(self) -> Floats:
        """(contexts × codes + 1, row size), as `Emitter.table` is laid out."""
        by_symbol = self._emission_table[self.slot_states[: self.boundary]].transpose(1, 2, 0)
        n_contexts, n_symbols, _ = by_symbol.shape
        table = np.zeros((n_contexts * (self.terminator + 1) + 1, self.row_size))
        by_context = table[:-1].reshape(n_contexts, -1, self.row_size)
        by_context[:, :n_symbols, : self.boundary] = by_symbol
        by_context[:, n_symbols:-1, : self.boundary] = self.alphabet.members @ by_symbol
        by_context[:, -1, self.boundary] = 1.0
        return table

    @cached_property
    def next_context(self) -> NDArray[np.uint32]:
        """For each table row, the first row of the next context. Ambiguity and the terminator reset it."""
        size, first_full = len(self.alphabet), self.alphabet.count_contexts(self.order - 1)
        # Contexts are numbered shortest first, so appending a symbol is appending a digit.
        longer = np.arange(self._emission_table.shape[1])[:, None] * size + np.arange(1, size + 1)
        trimmed = first_full + (longer - self._emission_table.shape[1]) % size**self.order
        following = np.zeros((len(longer), self.terminator + 1), np.uint32)
        following[:, :size] = np.concatenate([longer[:first_full], trimmed[first_full:]]) * (
            self.terminator + 1
        )
        return following.ravel()

    def borders(self, n_cuts: int, ring: int, reverse: bool = False) -> Borders:
        """Return borders that assume nothing, except that a sequence starts in the boundary."""
        key = ("borders", ring in BEST_RINGS, reverse)
        if not n_cuts and key in self._built:  # Without cuts, nothing writes to them.
            shared: Borders = self._built[key]
            return shared
        assumed = np.zeros((FIRST_CUT + n_cuts, self.n_emitting, 2))
        assumed[:, :, 0] = 1.0
        if not reverse:
            assumed[0, : self.boundary] = 0.0, ZERO_EXPONENT
        borders = Borders(assumed, assumed.copy())
        if not n_cuts:
            self._built[key] = borders
        return borders

    @cached_property
    def longest_stay(self) -> float:
        """The mean number of symbols spent in the stickiest state."""
        sources, targets, probabilities = self._edges
        loops = probabilities[(sources == targets) & (sources != self.boundary)]
        return 1 / max(1 - float(loops.max(initial=0.0)), 1e-9)

    def _ordered(self, edges: Edges) -> Edges:
        sources, targets, probabilities = edges
        if not self.dense:
            order = np.lexsort((self.slot_states[sources], targets))
            return Edges(sources[order], targets[order], probabilities[order])
        matrix = np.zeros((self.n_slots, self.n_slots))
        matrix[targets, sources] = probabilities
        targets, sources = np.indices(matrix.shape, np.int32).reshape(2, -1)
        return Edges(sources, targets, matrix.ravel())

    def _build_graph(self, ring: int, reverse: bool, legal_only: bool) -> Graph:
        turned = Edges(self._edges.targets, self._edges.sources, self._edges.probabilities)
        sources, targets, probabilities = self._ordered(turned) if reverse else self.edges
        n = self.n_slots
        first_edge = np.searchsorted(targets, np.arange(n + 1))
        # Of a double's 53 bits, 8 hold whole nats and the rest the grid and, below it, the rank.
        rank_bits = int(np.diff(first_edge).max()).bit_length() + 1
        grid = 2.0 ** -max(45 - rank_bits, _COARSEST_GRID_BITS)
        rounder, rank_unit = 1.5 * 2.0**52 * grid, grid / 2**rank_bits

        weights = np.sign(probabilities) if legal_only else probabilities
        weights = weights if ring == WIDE else factors(ring, weights)
        if ring in BEST_RINGS:
            weights = weights + rounder - rounder
        if ring == TAGGED:
            weights -= (np.arange(len(targets)) - first_edge[targets]) * rank_unit
        by_source = np.zeros((0, 0))
        if self.dense:
            nothing = -np.inf if ring in BEST_RINGS else 0.0
            by_source = np.full((n, -(-n // LANES) * LANES), nothing)
            by_source[:, :n] = weights.reshape(n, n).T
            weights = np.append(weights, np.full(n, nothing))
        silent = np.arange(self.n_emitting, n, dtype=np.uint32)[:: -1 if reverse else 1].copy()
        indices = first_edge.astype(np.uint32), sources.astype(np.uint32)
        return Graph(*indices, weights, silent, by_source, self.n_emitting, rounder, rank_unit)
