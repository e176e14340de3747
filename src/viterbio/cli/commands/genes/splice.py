"""`viterbio splice`."""

import click

from viterbio.cli import options
from viterbio.cli.commands.genes import options as genes_options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import choose_format
from viterbio.runtime.parallel import Executor

_FORMATS = ("bed", "gff3")


@click.command()
@options.sequences
@genes_options.species
@click.option("--min-score", type=float, metavar="NATS", help="The least log-odds to write.  [default: 3]")
@click.option("--log-odds", is_flag=True, help="Write the log-odds as the score, not the probability.")
@options.output_format(_FORMATS)
@options.output
@options.threads
@options.scheduler
def splice(
    seqs: str | None,
    sequence: str | None,
    species_name: str,
    min_score: float | None,
    log_odds: bool,
    format_name: str | None,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Score donor and acceptor sites on both strands.

    The output is BED6 or GFF3: the intron's first two bases (GT or GC) for a donor, and its last two (AG)
    for an acceptor. Log-odds are against a random GT or AG. Missing context counts as unknown.

    \b
    Examples:
      viterbio splice gene.fa --species human
      viterbio splice -s CAGGTAAGT --species human --log-odds
      viterbio splice genome.fa.gz --species arabidopsis --min-score 5 --log-odds -o sites.gff3
    """
    import viterbio
    from viterbio.genes.output import format_splice_sites
    from viterbio.genes.splice import DEFAULT_MIN_SCORE
    from viterbio.sequences.alphabet import DNA

    check_outputs(output, seqs, species_name)
    layout = choose_format(format_name, output, _FORMATS)
    species = viterbio.load_species(species_name)
    least = DEFAULT_MIN_SCORE if min_score is None else min_score
    given = options.choose_sequences(seqs, sequence, DNA.letters)
    with working():
        write_results(output, format_splice_sites(species, given, layout, least, log_odds, threads, executor))
