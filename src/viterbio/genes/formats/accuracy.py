"""The accuracy of predicted genes, as a table."""

from collections.abc import Iterator

from viterbio.formats.file_names import check_ending
from viterbio.formats.output import write_file
from viterbio.formats.text import PathLike
from viterbio.formats.tsv import format_line
from viterbio.genes.evaluation import GeneAccuracy
from viterbio.runtime.type_checks import require_type
from viterbio.training.labels.evaluation_tables import format_number


def write_gene_accuracy(accuracy: GeneAccuracy, path: PathLike) -> None:
    """Write the result of `evaluate_genes` as the table of `genes evaluate`."""
    check_ending(path, "tsv")
    write_file(path, map(format_line, accuracy_rows(require_type(accuracy, GeneAccuracy, "the accuracy"))))


def accuracy_rows(accuracy: GeneAccuracy) -> Iterator[list[str]]:
    yield ["level", "sensitivity", "precision", "f1", "reference", "found", "predicted", "right"]
    for level, row in vars(accuracy).items():
        values = (row.recall, row.precision, row.f1, row.true, row.found, row.predicted, row.right)
        yield [level, *map(format_number, values)]
