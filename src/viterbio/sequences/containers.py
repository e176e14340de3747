"""Telling one sequence from several, in the containers that callers hold them in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.sequences.record import unwrap


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def named_cells(given: Any) -> list[tuple[str, Any]] | None:
    """Return the rows of a pandas column with their names, if they have names."""
    if not is_pandas(given) or given.shape[1:] not in ((), (1,)) or not len(given):
        return None
    has_names = all(isinstance(name, str) for name in given.index)
    return list(zip(given.index, np.asarray(given).ravel(), strict=True)) if has_names else None


def named_sequences(given: Any) -> Iterable[tuple[Any, Any]] | None:
    """Return the names and sequences of a mapping, or of a pandas column of them whose rows have names."""
    if isinstance(given, Mapping):
        return given.items()
    cells = named_cells(given)
    return cells if cells and any(hasattr(cell, "__len__") and len(cell) != 1 for _, cell in cells) else None


def as_mapping(given: Any, *, of_sequences: bool = True) -> Any:
    """Return a pandas column whose rows have names as a mapping from them, and anything else as it is."""
    if not is_pandas(given) or (cells := (named_sequences if of_sequences else named_cells)(given)) is None:
        return given
    for name in given.index[given.index.duplicated()]:
        raise ViterbioError(f"two rows are named {name!r}: rename one, or pass the values as a list")
    return dict(cells)


def in_order_of(table: Any, *names: Sequence[str] | None) -> Any:
    """Return a pandas object with each axis in the order of its `names`, if those are its labels."""
    for axis, given in enumerate(names if is_pandas(table) else ()):
        if given is None or axis >= table.ndim or table.shape[axis] != len(given):
            continue
        labels = [str(label) for label in table.axes[axis]]
        same_case = len({*map(str.lower, given)}) < len(given)
        labels, wanted = ([name if same_case else name.lower() for name in part] for part in (labels, given))
        if sorted(labels) == sorted(wanted):
            table = table.take([*map(labels.index, wanted)], axis=axis)
        elif any(
            isinstance(label, str) and text in wanted and text != name
            for label, text, name in zip(table.axes[axis], labels, wanted, strict=True)
        ):
            raise ViterbioError(
                f"the table has {', '.join(map(str, table.axes[axis][:10]))} where "
                f"{', '.join(given[:10])} belong: give it exactly those names, or pass its values"
            )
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
