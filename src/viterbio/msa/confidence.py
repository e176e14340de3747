"""The confidence of an alignment's columns, as TSV."""

from collections.abc import Iterator

import numpy as np

from viterbio.formats.file_names import check_ending
from viterbio.formats.output import write_file
from viterbio.formats.rows import format_rows
from viterbio.formats.text import PathLike
from viterbio.formats.tsv import format_line
from viterbio.msa.align import FamilyAlignment
from viterbio.runtime.type_checks import require_type


def write_column_confidence(result: FamilyAlignment, path: PathLike) -> None:
    """Write the confidence of each column of what `align` returns, as TSV. Columns count from 1."""
    check_ending(path, "tsv")
    write_file(path, format_column_confidence(require_type(result, FamilyAlignment, "the result")))


def format_column_confidence(result: FamilyAlignment) -> Iterator[bytes]:
    yield format_line(["column", "confidence"])
    yield from format_rows(np.arange(len(result.confidence)) + 1, result.confidence)
