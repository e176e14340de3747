"""GFF3: 1-based, closed intervals, with reserved characters percent-encoded."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from viterbio.formats.rows import Choices, Intervals, format_rows

HEADER = b"##gff-version 3\n"

_RESERVED_IN_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_RESERVED_IN_VALUE = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def format_gff3(
    intervals: Intervals,
    names: Choices,
    probabilities: NDArray[np.float64] | None = None,
    attributes: Choices | None = None,
) -> Iterator[bytes]:
    """Yield a `region` feature for each interval. `HEADER` goes once before them all.

    `probabilities` become scores. Each text of `attributes` is ready to follow the name, as in ";path=1".
    """
    records, starts, ends = intervals
    before = [f"{_escape(record, _RESERVED_IN_SEQID)}\tviterbio\tregion" for record in records.texts]
    no_score, scores = (".\t", []) if probabilities is None else ("", [probabilities])
    after = [f"{no_score}.\t.\tName={_escape(name, _RESERVED_IN_VALUE)}" for name in names.texts]
    columns = (Choices(before, records.codes), starts + 1, ends, *scores, Choices(after, names.codes))
    if attributes is None:
        return format_rows(*columns)
    return (chunk.replace(b"\t;", b";") for chunk in format_rows(*columns, attributes))


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    # quote() never encodes a tilde, which a seqid may not hold.
    return reserved.sub(lambda match: quote(match[0], safe="").replace("~", "%7E"), text)
