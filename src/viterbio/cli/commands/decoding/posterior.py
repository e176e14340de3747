"""`viterbio posterior`."""

from typing import Literal

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import choose_format
from viterbio.formats.tracks import TRACK_FORMATS
from viterbio.runtime.parallel import Executor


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
@options.output_format(TRACK_FORMATS)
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
    from viterbio.formats.tracks.writing import format_track

    check_outputs(output, model_name, seqs)
    format_name = choose_format(format_name, output, TRACK_FORMATS)
    model = viterbio.load(model_name)
    given = options.choose_sequences(seqs, sequence, model.alphabet.letters)
    track = viterbio.posterior_records(
        model, given, by=by, bin_size=bin_size, threads=threads, executor=executor
    )
    if len(options.find_names(only, track.columns, "--only")) != 1 and format_name != "tsv":
        raise click.UsageError(
            f"{format_name} holds one {by}: name it with --only, as in --only {track.columns[0]}"
        )
    with working():
        if format_name == "bigwig":
            viterbio.write_track(track, output, format_name, only=only)
        else:
            write_results(output, format_track(track, format_name, only))
