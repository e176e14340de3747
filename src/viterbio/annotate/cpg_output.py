"""CpG islands as BED or GFF3."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from viterbio.annotate import ISLAND_FORMATS
from viterbio.annotate.cpg import LABEL, Island
from viterbio.formats.file_names import choose_format
from viterbio.formats.labels import gff3
from viterbio.formats.labels.bed import protect_records
from viterbio.formats.names import named_results
from viterbio.formats.rows import Choices, Intervals, format_rows
from viterbio.formats.streamed import with_header
from viterbio.formats.text import PathLike
from viterbio.runtime.parallel import gather

_CHUNK_ISLANDS = 4096


def write_islands(
    islands: Mapping[str, list[Island]] | Iterable[tuple[str, list[Island]]],
    path: PathLike,
    format: str | None = None,
) -> None:
    """Write "bed" or "gff3": by default what the name suggests, else BED.

    `islands` is what `cpg_records` yields, or a mapping from the names of records to their islands.
    """
    from viterbio.formats.output import write_file

    format = choose_format(format, path, ISLAND_FORMATS)
    write_file(path, format_islands(named_results(islands, "islands"), format))


def format_islands(records: Iterable[tuple[str, list[Island]]], format_name: str) -> Iterator[bytes]:
    groups = gather(records, lambda record: len(record[1]), _CHUNK_ISLANDS)
    header = gff3.HEADER if format_name == "gff3" else b""
    return with_header(header, (_lines(group, format_name) for group in groups))


def _lines(records: Iterable[tuple[str, list[Island]]], format_name: str) -> bytes:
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
