"""Tied and frozen parameters: what training must keep equal, and what it must leave alone."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError, suggest

if TYPE_CHECKING:
    from viterbio.model.hmm import HMM

Tied: TypeAlias = Mapping[str, tuple[tuple[str, ...], ...]]
Frozen: TypeAlias = Mapping[str, tuple[str, ...]]

TIED_KINDS = ("emit", "next")
FROZEN_KINDS = ("start", "emit", "next")


def read_tied(tied: Mapping[str, Iterable[Iterable[str]]], states: Mapping[str, Any]) -> Tied:
    """Return the groups of each kind as tuples, checked against the names of the states."""
    result = {}
    for kind, groups in _known_kinds("tied", tied, TIED_KINDS):
        result[kind] = tuple(_names(f"tied.{kind}", group, states) for group in groups)
        seen: set[str] = set()
        for group in result[kind]:
            if len(group) < 2:
                raise ModelError(f"tied.{kind}: a group needs two or more states, not {list(group)}")
            for name in group:
                if name in seen:
                    raise ModelError(f"tied.{kind}: {name!r} is given twice. Merge its groups")
                seen.add(name)
    return result


def read_frozen(frozen: Mapping[str, Iterable[str]], states: Mapping[str, Any]) -> Frozen:
    return {
        kind: _names(f"frozen.{kind}", names, states)
        for kind, names in _known_kinds("frozen", frozen, FROZEN_KINDS)
    }


def tied_states(model: "HMM", kind: str) -> list[list[int]]:
    """Return the groups that are tied in "emit" or "next", as numbers of states."""
    return [[model.state_numbers[name] for name in group] for group in model.tied.get(kind, ())]


def exits(model: "HMM", state: int) -> NDArray[np.intp]:
    """Return a state's ways out as ties match them: itself, the other states in order, then the end.

    Each is an index into `model.edges`, or `len(edges) + state` for the end.
    """
    sources, targets, _ = model.edges
    edges = np.arange(*np.searchsorted(sources, np.array([state, state + 1], sources.dtype)))
    edges = edges[np.argsort(targets[edges] != state, kind="stable")]
    return np.append(edges, len(sources) + state) if model.end[state] else edges


def check_tied_rows(model: "HMM") -> None:
    """Refuse ties between rows that differ: training would have to change them before its first round."""
    leaving = np.append(model.edges.probabilities, model.end) if "next" in model.tied else model.end

    def row(kind: str, state: int) -> tuple[tuple[int, ...], NDArray[np.float64]]:
        if kind == "emit":
            return (model.orders[state],), model.emission_table[state]
        ways = exits(model, state)
        loops = state in model.edges.targets[ways[ways < len(model.edges.targets)][:1]]
        return (len(ways), loops, bool(model.end[state])), leaving[ways]

    for kind in model.tied:
        for first, *others in tied_states(model, kind):
            shape, values = row(kind, first)
            for other in others:
                other_shape, other_values = row(kind, other)
                if shape != other_shape or not np.allclose(values, other_values, rtol=1e-9, atol=0):
                    how = " (to itself, to the other states in order, to the end)" * (kind == "next")
                    raise ModelError(
                        f"tied.{kind}: {model.states[other]!r} must have the same probabilities as "
                        f"{model.states[first]!r}{how}"
                    )


def _known_kinds(table: str, given: Mapping[str, Any], kinds: tuple[str, ...]) -> list[tuple[str, Any]]:
    for kind in given:
        if kind not in kinds:
            raise ModelError(f"{table}.{kind}: unknown key. {suggest(kind, kinds)}")
    return [(kind, given[kind]) for kind in kinds if len(given.get(kind, ()))]


def _names(key: str, names: Iterable[str], states: Mapping[str, Any]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise ModelError(f"{key}: give a list of states, not {names!r}")
    names = tuple(map(str, names))
    for name in names:
        if name not in states:
            raise ModelError(f"{key}: there is no state {name!r}. {suggest(name, states)}")
    return names
