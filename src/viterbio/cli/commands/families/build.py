"""`viterbio profile build`."""

from typing import Any

import click
from click.core import ParameterSource

from viterbio.cli import options
from viterbio.cli.commands.families import options as profile_options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import check_ending
from viterbio.runtime import parallel

_FOR_ALIGNMENTS = ("hand", "symfrac", "fragthresh")


@click.command()
@click.argument("msa")
@click.option("-n", "--name", metavar="NAME", help="[default: the alignment's ID, else the file's name]")
@options.alphabet
@click.option("--single", is_flag=True, help="Build one profile from each sequence of an unaligned file.")
@click.option("--hand", is_flag=True, help="Take the match columns from the RF line, or from case in A2M.")
@options.setting("--symfrac", click.FloatRange(0, 1), "SHARE", "Of residues, in a match column.", 0.5)
@options.setting(
    "--fragthresh", click.FloatRange(0, 1), "SHARE", "Of the columns that a fragment fills.", 0.5
)
@options.setting("--seed", click.IntRange(1, 2**32 - 1), "N", "For the E-value calibration.", 42)
@options.output
@profile_options.threads
@options.scheduler
def build(msa: str, single: bool, output: str, **settings: Any) -> None:
    """Build a profile from each alignment, as hmmbuild does.

    MSA is Stockholm, A2M, aligned FASTA or Clustal. A FASTA file of one sequence gives the profile that
    phmmer searches with. The output is HMMER3 text.

    \b
    Examples:
      viterbio profile build family.sto -o family.hmm
      viterbio profile build --single queries.fa -o queries.hmm
    """
    check_outputs(output, msa)
    check_ending(output, "hmmer3")
    source = click.get_current_context().get_parameter_source
    given = [key for key in _FOR_ALIGNMENTS if source(key) is not ParameterSource.DEFAULT]
    if single and given:
        raise click.UsageError(f"--{given[0]} is for alignments, and does not go with --single")
    if {"hand", "symfrac"} <= set(given):
        raise click.UsageError("--hand and --symfrac both choose the match columns: give one")

    import viterbio
    from viterbio.profiles.formats.hmmer3 import format_profile

    with working():
        if single:
            settings = {key: value for key, value in settings.items() if key not in _FOR_ALIGNMENTS}
            profiles = viterbio.build_profiles_from_sequences(msa, **settings)
        else:
            profiles = viterbio.build_profiles(msa, **settings)
        # Formatting is a ninth of the work and holds the GIL, so only a cluster can share it.
        write_results(output, parallel.spread(format_profile, profiles, 1, settings["executor"]))
