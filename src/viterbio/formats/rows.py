"""Turning columns of arrays into lines of text, with no Python object for each row.

Each column renders as a (rows, width) matrix of bytes, padded with zeros that are deleted at the end.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Integers

_Cells: TypeAlias = NDArray[np.uint8]

_DECIMALS = 6
_CHUNK_BYTES = 1 << 20
_TRIPLES = np.array([b"%03d" % number for number in range(1000)])


class Choices(NamedTuple):
    """A column of text: row i holds `texts[codes[i]]`."""

    texts: Sequence[str]
    codes: Integers


class Intervals(NamedTuple):
    """Stretches of sequences: the name of each one's record, and where it lies, 0-based and half-open."""

    records: Choices
    starts: Integers
    ends: Integers


def format_rows(*columns: Choices | NDArray[Any]) -> Iterator[bytes]:
    """Yield tab-separated lines.

    A column is `Choices`, an array of whole numbers from 0 up, or an array of floats, which may have
    a second axis to fill several columns.
    """
    count = len(columns[0].codes if isinstance(columns[0], Choices) else columns[0])
    if count > 1 and any(isinstance(column, Choices) and _is_lopsided(column) for column in columns):
        for half in (slice(count // 2), slice(count // 2, None)):
            yield from format_rows(
                *(c._replace(codes=c.codes[half]) if isinstance(c, Choices) else c[half] for c in columns)
            )
        return
    # Each column as an array with one entry a row, and the table of text that it indexes, if any.
    parts = [_encoded(column) if isinstance(column, Choices) else (column, None) for column in columns]
    width = sum(10 * values[:1].size if table is None else table.shape[1] for values, table in parts)
    step = max(_CHUNK_BYTES // max(width, 1), 1)
    for first in range(0, len(parts[0][0]), step):
        lines = np.hstack([_render(values[first : first + step], table) for values, table in parts])
        lines[:, -1] = ord("\n")
        yield lines.tobytes().translate(None, b"\0")


def _is_lopsided(column: Choices) -> bool:
    """Return whether padding all rows to the longest text would dwarf the text itself."""
    low = int(column.codes.min())
    lengths = [*map(len, column.texts[low : int(column.codes.max()) + 1])]
    return max(lengths) * len(lengths) > 16 * sum(lengths) + _CHUNK_BYTES


def _encoded(column: Choices) -> tuple[Integers, _Cells]:
    """Return the codes and table for only those texts within the range that the column uses."""
    low, high = (int(column.codes.min()), int(column.codes.max())) if len(column.codes) else (0, 0)
    texts = np.array([text.encode() for text in column.texts[low : high + 1]], "S")
    return column.codes - low, _with_tab(texts.view(np.uint8).reshape(len(texts), texts.itemsize))


def _render(values: NDArray[Any], table: _Cells | None) -> _Cells:
    if table is not None:
        return table.take(values, axis=0)
    if values.dtype.kind == "f":
        if not (values.min() >= 0 and values.max() < 9):  # Probabilities, with one whole digit, are quicker.
            texts = np.array([b"%.*f" % (_DECIMALS, value) for value in values.ravel().tolist()])
            return _with_tab(texts.view(np.uint8).reshape(len(texts), -1)).reshape(len(values), -1)
        digits = _digits(np.rint(values.ravel() * 10**_DECIMALS).astype(np.uint32), 1 + _DECIMALS)
        return _with_tab(np.insert(digits, 1, ord("."), axis=1)).reshape(len(values), -1)
    digits = _digits(values, width := len(str(values.max())))
    for place in range(width - len(str(values.min()))):
        digits[:, place] *= values >= 10 ** (width - 1 - place)
    return _with_tab(digits)


def _digits(values: Integers, width: int) -> _Cells:
    triples = np.empty((len(values), -(-width // 3)), _TRIPLES.dtype)
    rest: Integers = values.astype(np.uint32 if width < 10 else np.int64)
    for place in reversed(range(triples.shape[1])):
        higher = rest // 1000
        triples[:, place], rest = _TRIPLES.take(rest - higher * 1000), higher
    return triples.view(np.uint8)[:, -width:]


def _with_tab(cells: _Cells) -> _Cells:
    return np.hstack([cells, np.full((len(cells), 1), ord("\t"), np.uint8)])
