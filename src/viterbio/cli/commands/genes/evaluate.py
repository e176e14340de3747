"""`viterbio genes evaluate`."""

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_results
from viterbio.formats.file_names import check_ending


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
    from viterbio.formats.tsv import format_line
    from viterbio.genes.formats.accuracy import accuracy_rows

    if reference == predicted == "-":
        raise click.UsageError("only one file can be standard input")
    check_outputs(output, reference, predicted)
    check_ending(output, "tsv")
    write_results(output, map(format_line, accuracy_rows(viterbio.evaluate_genes(reference, predicted))))
