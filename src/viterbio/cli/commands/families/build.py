"""`viterbio profile build`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

import click
from click.core import ParameterSource

from viterbio.cli import options
from viterbio.cli.commands.families import options as profile_options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.errors import ViterbioError
from viterbio.formats.file_names import check_ending, name_after
from viterbio.runtime import parallel

if TYPE_CHECKING:
    from viterbio.profiles.profile import Profile
    from viterbio.sequences.record import Record

# Where in the input a profile comes from, and the call that builds it.
_Job: TypeAlias = tuple[str, Callable[[], "Profile"]]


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
def build(
    msa: str, single: bool, output: str, threads: int | None, executor: parallel.Executor, **settings: Any
) -> None:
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
    given = [key for key in ("hand", "symfrac", "fragthresh") if source(key) is not ParameterSource.DEFAULT]
    if single and given:
        raise click.UsageError(f"--{given[0]} is for alignments, and does not go with --single")
    if {"hand", "symfrac"} <= set(given):
        raise click.UsageError("--hand and --symfrac both choose the match columns: give one")
    jobs = _sequence_jobs(msa, settings) if single else _alignment_jobs(msa, settings)
    with working():
        write_results(
            output, parallel.spread(_run, _only(jobs) if settings["name"] else jobs, threads, executor)
        )


def _alignment_jobs(path: str, settings: dict[str, Any]) -> Iterator[_Job]:
    from viterbio.formats.alignments.files import read_alignments
    from viterbio.formats.text import name_input
    from viterbio.profiles.build import build_profile
    from viterbio.sequences.record import Record

    for number, alignment in enumerate(read_alignments(path), 1):
        if len(alignment) == 1 and alignment.format == "fasta" and not settings["hand"]:
            record = Record(alignment.names[0], alignment.descriptions[0], alignment.rows.tobytes())
            yield _sequence_job(path, record, settings)
            continue
        fallback = name_after(path, "profile") + (f"_{number}" if number > 1 else "")
        name = settings["name"] or (None if alignment.name else fallback)
        label = repr(alignment.name) if alignment.name else number
        place = name_input(path) + (f", alignment {label}" if alignment.name or number > 1 else "")
        named: dict[str, Any] = settings | {"name": name}
        yield place, partial(build_profile, alignment, **named)


def _sequence_jobs(path: str, settings: dict[str, Any]) -> Iterator[_Job]:
    from viterbio.formats.sequences.reading import read_sequences
    from viterbio.formats.text import name_input
    from viterbio.profiles.building.residues import guess_alphabet

    records = list(read_sequences(path))
    try:
        # The whole file decides, as one short protein can look like DNA.
        alphabet = settings["alphabet"] or guess_alphabet(b"".join(record.sequence for record in records))
    except ViterbioError as error:
        raise ViterbioError(f"{name_input(path)}: {error}") from None
    for record in records:
        yield _sequence_job(path, record, settings | {"alphabet": alphabet})


def _sequence_job(path: str, record: "Record", settings: dict[str, Any]) -> _Job:
    from viterbio.formats.text import name_input
    from viterbio.profiles.build import build_profile_from_sequence

    chosen = {key: settings[key] for key in ("name", "alphabet", "seed")}
    return f"{name_input(path)}, record {record.name!r}", partial(
        build_profile_from_sequence, record, **chosen
    )


def _only(jobs: Iterator[_Job]) -> list[_Job]:
    if len(first := list(islice(jobs, 2))) > 1:
        raise ViterbioError("--name names one profile, and this file gives several")
    return first


def _run(job: _Job) -> bytes:
    from viterbio.profiles.formats.hmmer3 import format_profile

    place, make = job
    try:
        return format_profile(make())
    except ViterbioError as error:
        raise ViterbioError(f"{place}: {error}") from None
