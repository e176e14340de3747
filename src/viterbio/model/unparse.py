"""From a model to the text of its file."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError
from viterbio.model.hmm import HMM
from viterbio.model.schema import FORMAT
from viterbio.model.toml_text import toml_key, toml_pairs, toml_value
from viterbio.sequences.alphabet import BUILT_IN, Alphabet

_LONGEST_INLINE_ROW = 110  # Characters. A longer row gets a table of its own, with an entry on each line.


def unparse_model(model: HMM) -> Iterator[str]:
    """Yield TOML, a state at a time, that `parse_model` reads back as exactly `model`."""
    top = {"format": FORMAT, "name": model.name, "description": model.description or None}
    top |= _alphabet_keys(model.alphabet)
    top |= {"method": model.method, "normalize": None if model.normalize else False}
    yield _lines(top)
    tables: dict[str, Mapping[str, object]]
    tables = {"training": model.training, "tied": model.tied, "frozen": model.frozen}
    yield from (_table(title, keys) for title, keys in tables.items() if keys)
    followers = {name for group in model.tied.get("emit", ()) for name in group[1:]}
    contexts = [model.alphabet.separator.join(run) for run in model.alphabet.contexts(model.order)]
    suffixes = model.alphabet.context_suffixes(model.order)
    bounds = np.searchsorted(model.edges.sources, np.arange(len(model.states) + 1))
    for state, name in enumerate(model.states):
        emissions, edges = model.emission_table[state], slice(bounds[state], bounds[state + 1])
        targets = [model.states[target] for target in model.edges.targets[edges].tolist()]
        own_emissions = not model.silent[state] and name not in followers
        keys = {
            "label": None if model.labels[state] == name else model.labels[state],
            "start": model.start[state] or None,
            "emit": _row(model.alphabet.symbols, emissions[0]) if own_emissions else None,
            "next": _row(targets, model.edges.probabilities[edges]) or None,
            "end": model.end[state] or None,
        }
        after = {
            contexts[context]: _row(model.alphabet.symbols, emissions[context])
            for context in _contexts_to_write(model, state, suffixes)
            if own_emissions
        }
        yield _state(f"states.{toml_key(name)}", keys, after)


def _alphabet_keys(alphabet: Alphabet) -> dict[str, object]:
    if alphabet == BUILT_IN.get(alphabet.name):
        return {"alphabet": alphabet.name}
    if alphabet != Alphabet.of(alphabet.symbols, alphabet.missing):
        raise ModelError("a model file cannot hold this alphabet: make it with Alphabet.of(symbols, missing)")
    return {"alphabet": alphabet.symbols, "missing": alphabet.missing}


def _contexts_to_write(model: HMM, state: int, suffixes: NDArray[np.intp]) -> list[int]:
    """Return the contexts that differ from their suffix, and at least one that shows the state's order."""
    order, rows = int(model.orders[state]), model.emission_table[state]
    if order == 0:
        return []
    needed = np.any(rows != rows[suffixes], axis=1)
    longest = model.alphabet.count_contexts(order - 1)
    needed[longest] |= not needed[longest:].any()
    return np.flatnonzero(needed).tolist()


def _row(names: Sequence[str], probabilities: NDArray[np.float64]) -> dict[str, float]:
    return {name: value for name, value in zip(names, probabilities.tolist(), strict=True) if value}


def _state(title: str, keys: Mapping[str, object], after: Mapping[str, object]) -> str:
    tables: dict[str, Mapping[str, object]] = {
        key: row
        for key, row in keys.items()
        if isinstance(row, dict) and len(toml_value(row)) > _LONGEST_INLINE_ROW
    }
    tables |= {"emit_after": after} if after else {}
    text = _table(title, {key: value for key, value in keys.items() if key not in tables})
    return text + "".join(_table(f"{title}.{key}", table) for key, table in tables.items())


def _table(title: str, keys: Mapping[str, object]) -> str:
    return f"\n[{title}]\n{_lines(keys)}"


def _lines(keys: Mapping[str, object]) -> str:
    given = {key: value for key, value in keys.items() if value is not None}
    return "".join(f"{pair}\n" for pair in toml_pairs(given))
