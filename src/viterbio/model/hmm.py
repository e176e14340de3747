"""The immutable hidden Markov model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viterbio.errors import ModelError, suggest
from viterbio.model import checks, constraints
from viterbio.model.alphabet import Alphabet, AlphabetLike
from viterbio.model.read_only import ReadOnlyDict, read_only

Method: TypeAlias = Literal["viterbi", "posterior", "posterior-viterbi"]
METHODS: tuple[Method, ...] = get_args(Method)


class Edges(NamedTuple):
    """Transitions as three arrays of one length. A model keeps the nonzero ones, by source then target."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    probabilities: NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HMM:
    """A hidden Markov model. Make one with `HMM.from_arrays` or `viterbio.load`.

    Attributes
    ----------
    states, labels
        Each state's name, and the label that it gives to the symbols it emits.
    start, end
        (states,). If `end` is all zero, a path may stop after any symbol.
    edges
        The transitions; `transitions` gives them as a matrix.
    emission_table
        (states, contexts, symbols), with a row for each of `alphabet.contexts(order)`. A silent state's
        rows are zero.
    orders
        (states,): on how many previous symbols each state's emissions depend.
    method
        The decoder that the model asks for, if any.
    normalize
        False if the rows are kept as given, whatever they sum to.
    tied
        For "emit" and "next", groups of states whose rows training keeps equal.
    frozen
        For "start", "emit" and "next", the states whose probabilities training leaves alone.
    training
        How the model was trained, as plain values.
    """

    alphabet: Alphabet
    states: tuple[str, ...]
    labels: tuple[str, ...]
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    edges: Edges
    emission_table: NDArray[np.float64]
    orders: NDArray[np.intp]
    name: str = "model"
    description: str = ""
    method: Method | None = None
    normalize: bool = True
    tied: constraints.Tied = field(default_factory=dict)
    frozen: constraints.Frozen = field(default_factory=dict)
    training: Mapping[str, str | int | float | bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._set(
            alphabet=Alphabet.of(self.alphabet),
            states=tuple(self.states),
            labels=tuple(self.labels),
            orders=checks.as_whole_numbers(self.orders, "orders"),
            training=ReadOnlyDict(self.training),
        )
        n = len(self.states)
        checks.check_size(n, self.alphabet, self.order)
        checks.check_names(self.states, self.labels)
        if self.orders.shape != (n,) or self.orders.min() < 0:
            raise ModelError(f"orders must be {n} whole numbers, none negative")
        if self.method not in (None, *METHODS):
            raise ModelError(f"unknown method {self.method!r}: use one of {', '.join(METHODS)}")
        table_shape = (n, self.alphabet.count_contexts(self.order), len(self.alphabet))
        self._set(
            start=checks.as_array(self.start, "start", (n,)),
            end=checks.as_array(self.end, "end", (n,)),
            edges=_nonzero_in_order(self.edges, n),
            emission_table=checks.as_array(self.emission_table, "emissions", table_shape),
        )
        self._inherit_unused_contexts()
        if self.silent.all():
            raise ModelError("no state emits anything: give at least one state emissions")
        self.orders[self.silent] = 0
        if self.orders.max() < self.order:
            raise ModelError(f"only silent states have order {self.order}: give them order 0")
        if self.normalize:
            self._rescale_rows()
        self._set(
            tied=ReadOnlyDict(constraints.read_tied(self.tied, self.state_numbers)),
            frozen=ReadOnlyDict(constraints.read_frozen(self.frozen, self.state_numbers)),
        )
        constraints.check_tied_rows(self)
        # To the last bit, since a file holds only the first.
        for first, *others in constraints.tied_states(self, "emit"):
            self.emission_table[others] = self.emission_table[first]
        _ = self.silent_order  # Refuses a cycle now rather than at first use.
        for array in (self.start, self.end, self.emission_table, self.orders, *self.edges):
            read_only(array)

    @classmethod
    def from_arrays(
        cls,
        start: ArrayLike,
        transitions: Any,
        emissions: ArrayLike | Sequence[ArrayLike],
        alphabet: AlphabetLike = "dna",
        states: Sequence[str] | None = None,
        labels: Sequence[str] | None = None,
        end: ArrayLike | None = None,
        *,
        missing: str | None = None,
        name: str = "model",
        method: Method | None = None,
        normalize: bool = True,
    ) -> "HMM":
        """Make a model from arrays of probabilities.

        `transitions` is (states, states), dense or a SciPy sparse array. `emissions` is (states, symbols),
        with a row of zeros for a silent state. For order k it has k more axes in the middle, oldest symbol
        first; where fewer than k symbols are known, the mean over the unknown ones is used.
        States are named "0", "1", ... unless `states` is given, and are their own labels unless `labels` is.
        """
        alphabet = Alphabet.of(alphabet, missing)
        start = checks.as_array(start, "start")
        n = start.size
        emission_fields = _emission_fields(emissions, n, alphabet)
        names = tuple(map(str, range(n) if states is None else states))
        if len(names) != n:
            raise ModelError(f"start has {n} states, but {len(names)} are named")
        return cls(
            alphabet=alphabet,
            states=names,
            labels=names if labels is None else tuple(map(str, labels)),
            start=start,
            end=np.zeros(n) if end is None else checks.as_array(end, "end"),
            edges=_edges_of(transitions, n),
            **emission_fields,
            name=name,
            method=method,
            normalize=normalize,
        )

    def replace(self, **changes: Any) -> "HMM":
        """Return a copy with some attributes changed, checked as any new model is.

        `transitions` and `emissions` are given as for `from_arrays`.
        """
        for key in changes.keys() - (known := [*self.__getstate__(), "transitions", "emissions"]):
            raise ModelError(f"a model has no {key!r} to replace. {suggest(key, known)}")
        for matrix, stored in (("transitions", "edges"), ("emissions", "emission_table")):
            if matrix in changes and stored in changes:
                raise ModelError(f"give {matrix} or {stored}, not both")
        n = len(changes.get("states", self.states))
        if "transitions" in changes:
            changes["edges"] = _edges_of(changes.pop("transitions"), n)
        if "emissions" in changes:
            alphabet = Alphabet.of(changes.get("alphabet", self.alphabet))
            changes = _emission_fields(changes.pop("emissions"), n, alphabet) | changes
        return replace(self, **changes)

    @cached_property
    def transitions(self) -> NDArray[np.float64]:
        """(states, states): the probability of moving from the row's state to the column's."""
        matrix = np.zeros((len(self.states), len(self.states)))
        matrix[self.edges.sources, self.edges.targets] = self.edges.probabilities
        return read_only(matrix)

    @cached_property
    def emissions(self) -> NDArray[np.float64]:
        """(states, symbols), with one more axis in the middle for each previous symbol that counts."""
        longest = self.emission_table[:, self.alphabet.count_contexts(self.order - 1) :]
        return read_only(longest.reshape(len(self.states), *[len(self.alphabet)] * (self.order + 1)))

    @cached_property
    def state_numbers(self) -> Mapping[str, int]:
        """Each state's place in `states`, by name."""
        return ReadOnlyDict({name: number for number, name in enumerate(self.states)})

    @cached_property
    def order(self) -> int:
        """The most previous symbols on which any state's emissions depend."""
        return int(self.orders.max(initial=0))

    @cached_property
    def has_end(self) -> bool:
        return bool(self.end.any())

    @cached_property
    def silent(self) -> NDArray[np.bool_]:
        """(states,): true for a state that emits nothing."""
        return read_only(np.asarray(~self.emission_table.any(axis=(1, 2))))

    @cached_property
    def silent_order(self) -> NDArray[np.intp]:
        """The silent states, each after those that lead to it."""
        return read_only(checks.order_silent_states(self.states, self.silent, *self.edges[:2]))

    @cached_property
    def label_names(self) -> tuple[str, ...]:
        """The distinct labels of the emitting states, in order of first use."""
        return tuple(dict.fromkeys(self.labels[state] for state in np.flatnonzero(~self.silent)))

    @cached_property
    def label_codes(self) -> NDArray[np.intp]:
        """(states,): each state's place in `label_names`, or -1 if it is silent."""
        codes = {label: code for code, label in enumerate(self.label_names)}
        return read_only(np.where(self.silent, -1, [codes.get(label, -1) for label in self.labels]))

    @cached_property
    def default_method(self) -> Method:
        """How `decode` works unless told: with shared labels the best single path can be a poor guide."""
        labels_shared = len(self.label_names) < np.count_nonzero(~self.silent)
        return self.method or ("posterior-viterbi" if labels_shared else "viterbi")

    def context_sources(self, order: int) -> NDArray[np.intp]:
        """Return, for each context, the one that a state of `order` uses for it: its last symbols."""
        count, size = self.alphabet.count_contexts, len(self.alphabet)
        kept = [min(length, order) for length in range(self.order + 1)]
        return np.concatenate([count(k - 1) + np.arange(size**n) % size**k for n, k in enumerate(kept)])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HMM):
            return NotImplemented
        mine, theirs = self.__getstate__(), other.__getstate__()
        return all(
            np.array_equal(value, theirs[key])
            if isinstance(value, np.ndarray | Edges)
            else value == theirs[key]
            for key, value in mine.items()
        )

    def __hash__(self) -> int:
        return hash((self.name, self.states))

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)
        self.__post_init__()

    def __repr__(self) -> str:
        return f"<HMM {self.name!r}: {len(self.states)} states, {self.alphabet}, order {self.order}>"

    def _set(self, **values: Any) -> None:
        self.__dict__.update(values)

    def _inherit_unused_contexts(self) -> None:
        for order in np.unique(self.orders[self.orders < self.order]):
            lower = self.orders == order
            self.emission_table[lower] = self.emission_table[lower][:, self.context_sources(order)]

    def _rescale_rows(self) -> None:
        table, (sources, _, probabilities) = self.emission_table, self.edges

        def name_emissions(row: int) -> str:
            state, context = divmod(row, table.shape[1])
            run = self.alphabet.contexts(self.order)[context]
            after = f" after {self.alphabet.separator.join(run)}" if run else ""
            return f"the emissions of state {self.states[state]!r}{after}"

        def name_transitions(state: int) -> str:
            return f"the transitions{' and end' * self.has_end} of state {self.states[state]!r}"

        self.start[:] /= checks.row_divisors(
            self.start.sum(keepdims=True), lambda _: "the start probabilities"
        )
        leaving = np.bincount(sources, probabilities, len(self.states)) + self.end
        divisors = checks.row_divisors(leaving, name_transitions)
        probabilities /= divisors[sources]
        self.end[:] /= divisors
        emitted = np.where(self.silent[:, None], 1.0, table.sum(axis=2))
        table /= checks.row_divisors(emitted.ravel(), name_emissions).reshape(*emitted.shape, 1)


def _emission_fields(emissions: Any, n: int, alphabet: Alphabet) -> dict[str, Any]:
    longest = checks.as_array(emissions, "emissions")
    checks.check_size(n, alphabet, order := max(longest.ndim - 2, 0))
    if longest.shape != (expected := (n, *[len(alphabet)] * (order + 1))):
        raise ModelError(f"emissions must have shape {expected} for {alphabet}, not {longest.shape}")
    tables = [longest.mean(axis=tuple(range(1, 1 + unknown))) for unknown in range(order, -1, -1)]
    return {
        "emission_table": np.concatenate([table.reshape(n, -1, len(alphabet)) for table in tables], axis=1),
        "orders": np.where(longest.reshape(n, -1).any(axis=1), order, 0),
    }


def _edges_of(transitions: Any, n: int) -> Edges:
    if hasattr(transitions, "tocoo"):
        if transitions.shape != (n, n):
            raise ModelError(f"transitions must have shape {(n, n)}, not {transitions.shape}")
        sparse = transitions.tocoo(copy=True)
        sparse.sum_duplicates()
        return Edges(sparse.row, sparse.col, sparse.data)
    matrix = checks.as_array(transitions, "transitions", (n, n))
    sources, targets = np.nonzero(matrix)
    return Edges(sources.astype(np.int32), targets.astype(np.int32), matrix[sources, targets])


def _nonzero_in_order(edges: Edges, n: int) -> Edges:
    if not isinstance(edges, tuple | list) or len(edges) != len(Edges._fields):
        raise ModelError("edges must be (sources, targets, probabilities). For a matrix, use HMM.from_arrays")
    sources, targets = (checks.as_whole_numbers(ends, "the ends of the edges") for ends in edges[:2])
    probabilities = checks.as_array(edges[2], "transitions", (sources.size,))
    if sources.shape != targets.shape or any(((ends < 0) | (ends >= n)).any() for ends in (sources, targets)):
        raise ModelError(f"each edge needs a source and a target from 0 to {n - 1}")
    keys, kept = np.unique(sources * n + targets, return_index=True)
    if len(keys) < len(sources):
        raise ModelError("an edge is given twice")
    kept = kept[probabilities[kept] > 0]
    return Edges(sources[kept].astype(np.int32), targets[kept].astype(np.int32), probabilities[kept])
