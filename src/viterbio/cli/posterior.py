"""`viterbio posterior`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import click

from viterbio.cli import options
from viterbio.cli.results import protect_inputs, with_header, write_results
from viterbio.cli.terminal import working
from viterbio.errors import FormatError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from viterbio.cli.batches import Batch
    from viterbio.formats.rows import Intervals

FORMATS = {"tsv": (".tsv",), "bedgraph": (".bedgraph", ".bdg", ".bg"), "bigwig": (".bigwig", ".bw")}


@click.command()
@options.model
@options.sequences
@click.option(
    "--by",
    type=click.Choice(["label", "state"]),
    default="label",
    show_default=True,
    help="What a column is.",
)
@click.option(
    "--bin",
    "bin_size",
    type=click.IntRange(1, 2**40),
    default=1,
    metavar="N",
    help="Give the mean of every N positions.",
)
@options.only
@options.output_format(FORMATS)
@options.output
@options.threads
def posterior(
    model_name: str,
    seqs: str | None,
    sequence: str | None,
    by: Literal["label", "state"],
    bin_size: int,
    only: tuple[str, ...],
    format_name: str | None,
    output: str,
    threads: int | None,
) -> None:
    """Give each label's probability at each position.

    MODEL is a file or a built-in name. SEQS is FASTA, FASTQ or GenBank, or - for standard input.
    bedGraph and bigWig hold one label: name it with --only.

    \b
    Examples:
      viterbio posterior gc-toy -s GCAT
      viterbio posterior model.toml genome.fa.gz --only island --bin 100 -o island.bw
    """
    import viterbio
    from viterbio.cli.batches import read_batches
    from viterbio.cli.bins import locate_bins
    from viterbio.formats import bedgraph, bigwig, tsv

    protect_inputs(output, model_name, seqs)
    model = viterbio.load(model_name)
    format_name = options.choose_format(format_name, output, FORMATS)
    names = model.label_names if by == "label" else model.states
    columns = options.find_names(only, names, "--only") or list(range(len(names)))
    if format_name != "tsv" and len(columns) != 1:
        raise click.UsageError(f"{format_name} holds one {by}: name it with --only, as in --only {names[0]}")
    batches = read_batches(seqs, sequence, model.alphabet)
    lengths: dict[str, int] = {}

    def blocks() -> "Iterator[tuple[Intervals, NDArray[np.float64]]]":
        for batch in batches:
            if format_name == "bigwig":
                _add_lengths(batch, lengths)
            means = viterbio.iter_posteriors(
                model, batch.sequences, by=by, bin_size=bin_size, threads=threads
            )
            with batch.naming_errors():
                for intervals, table in locate_bins(batch, means, bin_size):
                    yield intervals, table[:, columns if format_name == "tsv" else columns[0]]

    with working():
        if format_name == "bigwig":
            bigwig.write_bigwig(output, blocks(), lengths)
        elif format_name == "bedgraph":
            write_results(output, (chunk for block in blocks() for chunk in bedgraph.format_bedgraph(*block)))
        else:
            header = tsv.format_line(["record", "start", "end", *(names[column] for column in columns)])
            chunks = (chunk for block in blocks() for chunk in tsv.format_probabilities(*block))
            write_results(output, with_header(header, chunks))


def _add_lengths(batch: "Batch", lengths: dict[str, int]) -> None:
    for name, symbols in zip(batch.names, batch.sequences, strict=True):
        if name in lengths:
            raise FormatError(
                f"{batch.source}: two records are named {name!r}, which bigWig forbids: rename one"
            )
        lengths[name] = len(symbols)
