"""CpG islands as BED or GFF3."""

from collections.abc import Iterable

from viterbio.annotate.cpg import LABEL, Island
from viterbio.formats import gff3

HEADERS = {"bed": b"", "gff3": gff3.HEADER}


def format_islands(records: Iterable[tuple[str, list[Island]]], format_name: str) -> bytes:
    """Return the lines of each named record's islands. One of `HEADERS` goes before them all."""
    line = _feature if format_name == "gff3" else _bed_line
    return "".join(line(name, island) for name, islands in records for island in islands).encode()


def _bed_line(record: str, island: Island) -> str:
    start, end, gc, ratio, confidence = island
    return (
        f"{record}\t{start}\t{end}\t{LABEL}\t{1000 * confidence:.0f}\t.\t"
        f"{island.length}\t{gc:.3f}\t{ratio:.3f}\t{confidence:.3f}\n"
    )


def _feature(record: str, island: Island) -> str:
    start, end, gc, ratio, confidence = island
    attributes = {"Name": LABEL, "gc": f"{gc:.3f}", "observed_over_expected": f"{ratio:.3f}"}
    return gff3.format_feature(record, "CpG_island", start, end, f"{confidence:.3f}", ".", attributes)
