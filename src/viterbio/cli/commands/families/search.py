"""`viterbio profile search`."""

from typing import Any

import click

from viterbio.cli import options
from viterbio.cli.commands.families.options import SearchOptions, searching
from viterbio.cli.terminal import working
from viterbio.formats.file_names import HIT_FORMATS


@click.command()
@searching
@options.output_format(HIT_FORMATS)
def search(format_name: str | None, **given: Any) -> None:
    """For each profile, find the sequences that resemble it.

    This does the work of hmmsearch, and E-values count the sequences. PROFILES is a file of HMMER3 profiles,
    compressed or not, or a folder of .hmm files. The output has a row for each reported domain, with
    positions counted from 1.

    \b
    Examples:
      viterbio profile search family.hmm proteins.fa.gz -E 1e-5
      viterbio profile search family.hmm proteins.fa.gz --format alignments
      viterbio profile search repeats.hmm genome.fa.gz -o repeats.gff3
      viterbio profile search Pfam-A.hmm.gz proteins.fa --cut_ga --domtblout hits.txt -o hits.tsv
    """
    job = SearchOptions.of(format_name, given)

    from viterbio.profiles.search import search_profiles

    with working():
        hits = search_profiles(
            job.profiles,
            job.targets,
            thresholds=job.thresholds,
            filters=job.filters,
            fast=job.fast,
            threads=job.threads,
            executor=job.executor,
        )
        job.write(hits, scan=False)
