"""Tied and frozen parameters: what training must keep equal, and what it must leave alone."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from viterbio.errors import ModelError, suggest
from viterbio.model import checks
from viterbio.model.edges import Edges, ways_out
from viterbio.runtime.arrays import Floats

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


def check_tied_transitions(edges: Edges, end: Floats, states: Sequence[str], groups: list[list[int]]) -> None:
    leaving = np.append(edges.probabilities, end) if groups else end

    def row(state: int) -> tuple[tuple[int, ...], Floats]:
        ways = ways_out(edges, end, state)
        loops = state in edges.targets[ways[ways < len(edges.targets)][:1]]
        return (len(ways), loops, bool(end[state])), leaving[ways]

    for first, *others in groups:
        shape, values = row(first)
        for other in others:
            other_shape, other_values = row(other)
            if shape != other_shape or not checks.are_tied(values, other_values):
                raise checks.broken_tie("next", states[other], states[first])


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
