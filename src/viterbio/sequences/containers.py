"""Telling one sequence from several, in the containers that callers hold them in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.sequences.record import unwrap


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def as_mapping(given: Any) -> Any:
    """Return a pandas column whose rows have names as a mapping from them, and anything else as it is."""
    if not is_pandas(given) or given.shape[1:] not in ((), (1,)) or not given.index.is_unique:
        return given
    cells = np.asarray(given).ravel()
    has_names = len(cells) and all(isinstance(name, str) for name in given.index)
    holds_sequences = any(hasattr(cell, "__len__") and len(cell) != 1 for cell in cells)
    return dict(zip(given.index, cells, strict=True)) if has_names and holds_sequences else given


def in_order_of(table: Any, *names: Sequence[str] | None) -> Any:
    """Return a pandas object with each axis in the order of its `names`, if those are its labels."""
    for axis, wanted in enumerate(names if is_pandas(table) else ()):
        if wanted is not None and axis < table.ndim:
            places = {str(label).lower(): place for place, label in enumerate(table.axes[axis])}
            if table.shape[axis] == len(wanted) and sorted(places) == sorted(map(str.lower, wanted)):
                table = table.take([places[name.lower()] for name in wanted], axis=axis)
    return table


def several(
    sequences: Iterable[Any], what: str = "sequences", is_symbol: Callable[[str], bool] | None = None
) -> Iterable[Any]:
    """Return an iterable of whole sequences, and refuse what would pass for many of one symbol each.

    A table of floats, or a column of single symbols, is one sequence, as it is for a function that takes one.
    """
    if type(sequences) is list:
        if len(sequences) > 1 and all(map(_is_cell, sequences)):
            raise ViterbioError(
                f"{what} is a list of lists of one number. For one sequence, make it a NumPy array. "
                "For many, make each a NumPy array"
            )
        return sequences
    if isinstance(sequences, Mapping):
        raise ViterbioError(f"{what} must be a list, not a mapping: pass its values()")
    if is_pandas(sequences) or isinstance(sequences, np.ndarray):
        return _in_table(sequences, what, is_symbol or (lambda _: False))
    is_biopython = hasattr(unwrap(sequences), "transcribe")
    if isinstance(sequences, str | bytes) or is_biopython or not isinstance(sequences, Iterable):
        raise _single(what)
    return sequences


def _in_table(table: Any, what: str, is_symbol: Callable[[str], bool]) -> Iterable[Any]:
    values = np.asanyarray(table)
    is_numeric = values.dtype.kind in "iubf"
    if values.ndim == 2 and values.shape[1] != 1:
        if is_pandas(table) and not is_numeric:
            columns = ", ".join(map(str, table.columns[:10]))
            raise ViterbioError(f"{what} is a table with the columns {columns}: pass one of them")
        return [table] if values.dtype.kind == "f" else list(values)
    if values.ndim > 2:
        return list(values)
    cells = values.ravel()
    if is_numeric or (len(cells) > 1 and all(_is_single(cell, is_symbol) for cell in cells)):
        if values.ndim == 2:
            return [table]
        if len(cells):
            raise _single(what)
    return list(cells)


def _is_single(cell: object, is_symbol: Callable[[str], bool]) -> bool:
    return is_symbol(cell) if isinstance(cell, str) else not hasattr(cell, "__len__") and cell is not None


def _is_cell(item: object) -> bool:
    return type(item) is list and len(item) == 1 and isinstance(item[0], int | np.integer)


def _single(what: str) -> ViterbioError:
    return ViterbioError(f"{what} must be a list or other iterable; put a single one in [ ]")
