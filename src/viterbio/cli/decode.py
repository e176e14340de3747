"""`viterbio decode`."""

from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.results import protect_inputs, write_results
from viterbio.cli.terminal import working

if TYPE_CHECKING:
    from viterbio.model.hmm import Method


@click.command()
@options.model
@options.sequences
@click.option(
    "--method",
    type=click.Choice(["viterbi", "posterior", "posterior-viterbi"]),
    help="The best path, the best label at each position, or the best labels along a legal path.  "
    "[default: the model's choice]",
)
@options.only
@options.output_format(options.LABEL_FORMATS)
@options.output
@options.threads
def decode(
    model_name: str,
    seqs: str | None,
    sequence: str | None,
    method: "Method | None",
    only: tuple[str, ...],
    format_name: str | None,
    output: str,
    threads: int | None,
) -> None:
    """Label each position of each sequence.

    MODEL is a file or a built-in name. SEQS is FASTA, FASTQ or GenBank, or - for standard input.

    \b
    Examples:
      viterbio decode gc-toy -s GCAT
      viterbio decode model.toml genome.fa.gz --only island -o islands.gff3
    """
    import viterbio
    from viterbio.cli.batches import read_batches
    from viterbio.cli.labelled import format_labelled

    protect_inputs(output, model_name, seqs)
    model = viterbio.load(model_name)
    chunks = format_labelled(
        read_batches(seqs, sequence, model.alphabet),
        lambda batch: viterbio.decode_many(model, batch.sequences, method=method, threads=threads).joined(),
        model.label_names,
        options.choose_format(format_name, output, options.LABEL_FORMATS),
        only,
    )
    with working():
        write_results(output, chunks)
