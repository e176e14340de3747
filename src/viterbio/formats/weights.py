"""Sequence weights: on each line a record's name and a number."""

import math

from viterbio.errors import FormatError
from viterbio.formats.text import BYTE_ORDER_MARK, PathLike, name_input, open_text

MAX_WEIGHT = 1e100  # Sums of weighted counts, and their squares, stay finite.


def read_weights(path: PathLike) -> dict[str, float]:
    """Return each record's weight. A tab, spaces, a comma or a semicolon comes before it."""
    weights: dict[str, float] = {}
    with open_text(path) as stream:
        lines = [
            (number, line.removeprefix(BYTE_ORDER_MARK).strip()) for number, line in enumerate(stream, 1)
        ]
    for row, (number, line) in enumerate(pair for pair in lines if pair[1].lstrip(",;")[:1] not in ("", "#")):
        place = f"{name_input(path)}, line {number}"
        separator = None if len(line.split()) > 1 else ";" if ";" in line else ","
        name, *rest = (field.rstrip(",;").strip('"') for field in line.split(separator))
        try:
            (weight,) = map(float, rest)
        except ValueError:
            if row == 0 and rest and all(map(str.isidentifier, rest)):
                continue  # A header.
            weight = math.nan
        if not 0 <= weight <= MAX_WEIGHT:
            raise FormatError(
                f"{place}: expected a name and a weight from 0 to {MAX_WEIGHT:g}, such as 'chr1 0.5', "
                f"not {line[:60]!r}"
            )
        if weights.setdefault(name, weight) != weight:
            raise FormatError(f"{place}: record {name!r} has two weights")
    return weights
