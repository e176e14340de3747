"""GFF3: 1-based, closed intervals, with reserved characters percent-encoded."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from viterbio.formats.rows import Choices, Intervals, format_rows

HEADER = b"##gff-version 3\n"

_RESERVED_IN_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_RESERVED_IN_VALUE = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def format_gff3(intervals: Intervals, names: Choices) -> Iterator[bytes]:
    """Yield a `region` feature for each interval. `HEADER` goes once before them all."""
    records, starts, ends = intervals
    before = [f"{_escape(record, _RESERVED_IN_SEQID)}\tviterbio\tregion" for record in records.texts]
    after = [f".\t.\t.\tName={_escape(name, _RESERVED_IN_VALUE)}" for name in names.texts]
    return format_rows(Choices(before, records.codes), starts + 1, ends, Choices(after, names.codes))


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    # quote() never encodes a tilde, which a seqid may not hold.
    return reserved.sub(lambda match: quote(match[0], safe="").replace("~", "%7E"), text)
