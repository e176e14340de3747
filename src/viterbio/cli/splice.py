"""`viterbio splice`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from viterbio.cli import genes_options, options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.parallel import Executor

if TYPE_CHECKING:
    from viterbio.cli.batches import Batch
    from viterbio.genes.kernels.layout import Whole
    from viterbio.genes.species import Species
    from viterbio.genes.splice import SpliceSites


@click.command()
@options.sequences
@genes_options.species
@click.option("--min-score", type=float, metavar="NATS", help="The least log-odds to write.  [default: 3]")
@click.option("--log-odds", is_flag=True, help="Write the log-odds as the score, not 1000 x the probability.")
@options.output
@options.threads
@options.scheduler
def splice(
    seqs: str | None,
    sequence: str | None,
    species_name: str,
    min_score: float | None,
    log_odds: bool,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Score donor and acceptor sites on both strands.

    The output is BED6: the intron's first two bases (GT or GC) for a donor, and its last two (AG) for an
    acceptor. Log-odds are against a random GT or AG.

    \b
    Examples:
      viterbio splice gene.fa --species human
      viterbio splice genome.fa.gz --species arabidopsis --min-score 5 --log-odds -o sites.bed
    """
    import viterbio
    from viterbio.cli.batches import read_batches
    from viterbio.cli.spreading import spread_batches
    from viterbio.genes.splice import DEFAULT_MIN_SCORE
    from viterbio.model.alphabet import DNA

    check_outputs(output, seqs, species_name)
    species = viterbio.load_species(species_name)
    least = DEFAULT_MIN_SCORE if min_score is None else min_score
    work = partial(_rows, species, least, log_odds, threads)
    batches = read_batches(seqs, sequence, DNA, 1 << 20)
    with working():
        write_results(output, spread_batches(work, batches, threads, executor))


def _rows(
    species: "Species", least: float, log_odds: bool, threads: int | None, batch: "Batch"
) -> Iterator[bytes]:
    from viterbio.genes.splice import sites_along
    from viterbio.genes.windows import runs_of

    with batch.naming_errors():
        for run in runs_of(batch.sequences):
            sites = sites_along(run, species, least, threads)
            yield from _format_sites(batch.names[run.first :], run.bounds, sites, log_odds)


def _format_sites(names: list[str], bounds: "Whole", sites: "SpliceSites", log_odds: bool) -> Iterator[bytes]:
    import numpy as np

    from viterbio.formats.rows import Choices, format_rows

    values = np.round(sites.scores, 3) if log_odds else np.rint(1000 * sites.probabilities).astype(np.uint16)
    distinct, codes = np.unique(values, return_inverse=True)
    records = bounds.searchsorted(sites.starts, "right") - 1
    return format_rows(
        Choices(names, records),
        sites.starts - bounds[records],
        sites.starts - bounds[records] + 2,
        Choices(["acceptor", "donor"], sites.is_donor.astype(np.uint8)),
        Choices([f"{value:.3f}" if log_odds else str(value) for value in distinct.tolist()], codes),
        Choices(["+", "-"], sites.is_minus.astype(np.uint8)),
    )
