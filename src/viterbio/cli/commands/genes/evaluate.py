"""`viterbio genes evaluate`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_results
from viterbio.errors import ViterbioError
from viterbio.formats.file_names import check_ending

if TYPE_CHECKING:
    from viterbio.genes.evaluation import GeneAccuracy


@click.command()
@click.argument("reference")
@click.argument("predicted")
@options.output
def evaluate(reference: str, predicted: str, output: str) -> None:
    """Compare predicted genes with a reference.

    Each file is GFF3, GTF, GenBank or EMBL. Only coding exons count, strand by strand, with all isoforms
    pooled. An exon is right if both its ends are, and a gene if one of its isoforms has exactly the right
    exons.

    \b
    Example:
      viterbio genes evaluate annotation.gff3.gz genes.gff3
    """
    import viterbio
    from viterbio.formats.text import name_input
    from viterbio.formats.tsv import format_line

    if reference == predicted == "-":
        raise click.UsageError("only one file can be standard input")
    check_outputs(output, reference, predicted)
    check_ending(output, "tsv")
    truth, guess = viterbio.read_genes(reference), viterbio.read_genes(predicted)
    if not truth:
        raise ViterbioError(f"{name_input(reference)} has no CDS features, so there is nothing to find")
    if guess and {gene.record for gene in truth}.isdisjoint(gene.record for gene in guess):
        raise ViterbioError(
            f"no record has genes in both files: {name_input(reference)} begins with {truth[0].record!r} and "
            f"{name_input(predicted)} with {guess[0].record!r}. Make the names match"
        )
    write_results(output, map(format_line, accuracy_rows(viterbio.evaluate_genes(truth, guess))))


def accuracy_rows(accuracy: "GeneAccuracy") -> Iterator[list[str]]:
    from viterbio.training.labels.evaluation_tables import format_number

    yield ["level", "sensitivity", "precision", "f1", "reference", "found", "predicted", "right"]
    for level, row in vars(accuracy).items():
        values = (row.recall, row.precision, row.f1, row.true, row.found, row.predicted, row.right)
        yield [level, *map(format_number, values)]
