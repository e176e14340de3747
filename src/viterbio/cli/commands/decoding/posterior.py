"""`viterbio posterior`."""

from functools import partial
from typing import TYPE_CHECKING, Literal

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, with_header, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import choose_format
from viterbio.runtime.parallel import Executor

if TYPE_CHECKING:
    from viterbio.formats.sequences.batches import RecordBatch

FORMATS = ("tsv", "bedgraph", "bigwig")


@click.command()
@options.model
@options.sequences
@options.by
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
@options.scheduler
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
    executor: Executor,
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
    from viterbio.cli.options import read_batches
    from viterbio.cli.bins import Binner
    from viterbio.inference.spreading import batch_size, spread_batches
    from viterbio.formats import tsv
    from viterbio.formats.tracks import bigwig

    check_outputs(output, model_name, seqs)
    format_name = choose_format(format_name, output, FORMATS)
    model = viterbio.load(model_name)
    names = model.label_names if by == "label" else model.states
    columns = options.find_names(only, names, "--only") or list(range(len(names)))
    if format_name != "tsv" and len(columns) != 1:
        raise click.UsageError(f"{format_name} holds one {by}: name it with --only, as in --only {names[0]}")
    binner = Binner(model, by, bin_size, columns, threads)
    wordiness = (30 + 9 * len(columns)) / bin_size
    batches = read_batches(seqs, sequence, model.alphabet, batch_size(model, wordiness))
    with working():
        if format_name == "bigwig":
            lengths: dict[str, int] = {}
            batches = map(partial(_measured, lengths), batches)
            bigwig.write_bigwig(
                output, spread_batches(binner.track, batches, threads, executor, wordiness), lengths
            )
        elif format_name == "bedgraph":
            write_results(output, spread_batches(binner.bedgraph, batches, threads, executor, wordiness))
        else:
            header = tsv.format_line(["record", "start", "end", *(names[column] for column in columns)])
            write_results(
                output, with_header(header, spread_batches(binner.tsv, batches, threads, executor, wordiness))
            )


def _measured(lengths: dict[str, int], batch: "RecordBatch") -> "RecordBatch":
    lengths.update(zip(batch.names, map(len, batch.sequences), strict=True))
    return batch
