"""`viterbio profile align`."""

import click

from viterbio.cli import options
from viterbio.cli.commands.families import options as profile_options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import choose_format
from viterbio.runtime.parallel import Executor

_HMMER_NAMES = {"afa": "fasta", "pfam": "stockholm"}


@click.command()
@click.argument("profile")
@options.sequences
@click.option("--name", metavar="NAME", help="Which profile to use, if the file has several.")
@click.option("--trim", is_flag=True, help="Leave out the residues before and after the aligned part.")
@click.option(
    "--format",
    "--outformat",
    "format_name",
    type=options.choice("stockholm", "a2m", "fasta", "clustal", *_HMMER_NAMES),
    help="[default: what the name of -o suggests, else stockholm]. afa is fasta with dots around inserts.",
)
@options.output
@profile_options.threads
@options.scheduler
def align(
    profile: str,
    seqs: str | None,
    sequence: str | None,
    name: str | None,
    trim: bool,
    format_name: str | None,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Align sequences to a profile.

    This does the work of hmmalign: each sequence is aligned once, by maximum expected accuracy. Residues in
    match states are in upper case, and the others in lower case.

    \b
    Examples:
      viterbio profile align family.hmm members.fa -o members.sto
      viterbio profile align Pfam-A.hmm.gz members.fa --name Pkinase --trim --format a2m
    """
    from viterbio.formats.alignments.files import ALIGNMENT_FORMATS, HMMER_WRITERS, format_alignment
    from viterbio.profiles.align import align_to_profile
    from viterbio.profiles.formats.hmmer3 import read_profile

    targets = profile_options.choose_targets(profile, seqs, sequence)
    check_outputs(output, profile, seqs)
    as_hmmer = HMMER_WRITERS[format_name] if format_name in _HMMER_NAMES else None
    plain_name = _HMMER_NAMES.get(format_name or "", format_name)
    format_name = choose_format(plain_name, output, ALIGNMENT_FORMATS)
    with working():
        alignment = align_to_profile(
            read_profile(profile, name), targets, trim=trim, threads=threads, executor=executor
        )
        write_results(output, as_hmmer(alignment) if as_hmmer else format_alignment(alignment, format_name))
