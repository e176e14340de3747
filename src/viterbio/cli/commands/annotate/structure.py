"""`viterbio structure`."""

import click

from viterbio.annotate import STRUCTURE_FORMATS
from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import choose_format
from viterbio.runtime.parallel import Executor


@click.command()
@options.sequences
@click.option("--confidence", is_flag=True, help="Write a row for each residue: the same as --format tsv.")
@click.option(
    "--model",
    "model_names",
    multiple=True,
    metavar="MODEL",
    help="Use another with labels H, E and C. May be repeated, to average several.",
)
@options.output_format(STRUCTURE_FORMATS)
@options.output
@options.threads
@options.scheduler
def structure(
    seqs: str | None,
    sequence: str | None,
    confidence: bool,
    model_names: tuple[str, ...],
    format_name: str | None,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Predict helix (H), strand (E) and coil (C) in proteins.

    \b
    Examples:
      viterbio structure proteins.fa -o structure.fa
      viterbio structure -s MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIF --confidence
    """
    import viterbio
    from viterbio.annotate.structure_records import format_structures
    from viterbio.sequences.alphabet import PROTEIN

    if confidence and format_name not in (None, "tsv"):
        raise click.UsageError("--confidence writes TSV: leave out --format")
    format_name = choose_format("tsv" if confidence else format_name, output, STRUCTURE_FORMATS)
    check_outputs(output, seqs, *model_names)
    models = [viterbio.load(name) for name in model_names] or None
    given = options.choose_sequences(seqs, sequence, PROTEIN.letters)
    with working():
        structures = viterbio.structure_records(given, models=models, threads=threads, executor=executor)
        write_results(output, format_structures(structures, format_name))
