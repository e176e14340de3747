"""CpG islands as BED or GFF3."""

from collections.abc import Iterable

import numpy as np

from viterbio.annotate.cpg import LABEL, Island
from viterbio.formats.labels import gff3
from viterbio.formats.labels.bed import protect_records
from viterbio.formats.rows import Choices, Intervals, format_rows

HEADERS = {"bed": b"", "gff3": gff3.HEADER}


def format_islands(records: Iterable[tuple[str, list[Island]]], format_name: str) -> bytes:
    """Return the lines of each named record's islands. One of `HEADERS` goes before them all."""
    named = [(name, island) for name, islands in records for island in islands]
    if format_name == "gff3":
        return "".join(_feature(*pair) for pair in named).encode()
    rows, spans = (
        np.arange(len(named)),
        np.array([island[:2] for _, island in named], np.int64).reshape(-1, 2),
    )
    places = protect_records(Intervals(Choices([name for name, _ in named], rows), *spans.T))
    return b"".join(format_rows(*places, Choices([_bed_columns(island) for _, island in named], rows)))


def _bed_columns(island: Island) -> str:
    *_, gc, ratio, confidence = island
    return f"{LABEL}\t{1000 * confidence:.0f}\t.\t{island.length}\t{gc:.3f}\t{ratio:.3f}\t{confidence:.3f}"


def _feature(record: str, island: Island) -> str:
    start, end, gc, ratio, confidence = island
    attributes = {"Name": LABEL, "gc": f"{gc:.3f}", "observed_over_expected": f"{ratio:.3f}"}
    return gff3.format_feature(record, "CpG_island", start, end, f"{confidence:.3f}", ".", attributes)
