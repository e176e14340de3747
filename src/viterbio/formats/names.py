"""The names of records, labels and columns that a writer is given."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from viterbio.errors import FormatError, ViterbioError, suggest


def places_of(only: str | Iterable[str], names: Sequence[str], owner: str = "the results have") -> list[int]:
    """Return the place in `names` of each that is asked for, or of all if none is."""
    wanted = [only] if isinstance(only, str) else list(only)
    for name in wanted:
        if name not in names:
            raise ViterbioError(f"{owner} no {name!r}. {suggest(str(name), names)}")
    return [names.index(name) for name in wanted] or list(range(len(names)))


def named_results(results: Any, what: str) -> list[tuple[str, Any]]:
    """Return a mapping from records' names, or pairs of a name and a result, as pairs."""
    pairs = results.items() if isinstance(results, Mapping) else results
    listed = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if not all(type(pair) is tuple and len(pair) == 2 for pair in listed):
        raise ViterbioError(f"the {what} need the names of their records: pass a dict, as in {{'chr1': ...}}")
    require_words([str(name) for name, _ in listed])
    return [(str(name), result) for name, result in listed]


def require_words(names: Iterable[str]) -> None:
    """Refuse the name of a record that a file could not give back."""
    for name in names:
        if name.split() != [name] or "\0" in name:
            raise FormatError(f"{name!r} cannot name a record in a file: a name is one word")
