"""An evaluation as TSV."""

import math
from collections.abc import Iterator
from typing import Literal

from viterbio.errors import ViterbioError
from viterbio.formats.file_names import check_ending
from viterbio.formats.output import write_file
from viterbio.formats.text import PathLike
from viterbio.formats.tsv import format_line
from viterbio.runtime.type_checks import require_type
from viterbio.training.labels.evaluation import Evaluation

_MEASURES = ("true", "predicted", "precision", "recall", "f1")


def write_evaluation(
    result: Evaluation, path: PathLike, table: Literal["accuracy", "confusion"] | None = None
) -> None:
    """Write the table of accuracy and the confusion matrix as TSV, or only the one `table`."""
    check_ending(path, "tsv")
    write_file(path, format_evaluation(require_type(result, Evaluation, "the result"), table))


def format_evaluation(result: Evaluation, table: str | None = None) -> Iterator[bytes]:
    accuracy, confusion = list(_accuracy_rows(result)), list(_confusion_rows(result))
    tables = {"accuracy": accuracy, "confusion": confusion, None: [*accuracy, [], *confusion]}
    if table not in tables:
        raise ViterbioError(f"unknown table {table!r}: use accuracy or confusion")
    return map(format_line, tables[table])


def _accuracy_rows(result: Evaluation) -> Iterator[list[str]]:
    yield ["label", *_MEASURES, *(f"segment_{measure}" for measure in _MEASURES), "sov"]
    for label, scores in (*result.by_label.items(), ("(all)", result.overall)):
        values = [getattr(level, key) for level in (scores.positions, scores.segments) for key in _MEASURES]
        yield [label, *map(format_number, [*values, scores.sov])]


def _confusion_rows(result: Evaluation) -> Iterator[list[str]]:
    columns = [*result.by_label, *(["?"] if result.confusion[:, -1].any() else [])]
    yield ["true/predicted", *columns]
    for label, counts in zip(result.by_label, result.confusion.tolist(), strict=True):
        yield [label, *map(str, counts[: len(columns)])]


def format_number(value: float) -> str:
    return str(value) if isinstance(value, int) else "NA" if math.isnan(value) else f"{value:.4f}"
