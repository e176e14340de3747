"""Building a profile from each alignment of a file, or from each of several sequences."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from viterbio.errors import ViterbioError
from viterbio.formats.alignments.files import read_alignments
from viterbio.formats.file_names import name_after
from viterbio.formats.sequences.given import SequencesLike, records_in, source_of
from viterbio.formats.text import PathLike, name_input
from viterbio.profiles.build import build_profile, build_profile_from_sequence
from viterbio.profiles.building.residues import guess_alphabet
from viterbio.profiles.profile import Profile
from viterbio.runtime import parallel
from viterbio.runtime.parallel import Executor
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alignment import Alignment
from viterbio.sequences.record import Record, describe_record

# Where in the input a profile comes from, and the call that builds it.
_Job: TypeAlias = tuple[str, Callable[[], Profile]]


def build_profiles(
    alignments: PathLike | Iterable[Alignment],
    *,
    name: str | None = None,
    alphabet: str | None = None,
    hand: bool = False,
    symfrac: float = 0.5,
    fragthresh: float = 0.5,
    seed: int = 42,
    threads: int | None = None,
    executor: Executor = None,
) -> Iterator[Profile]:
    """Yield a profile for each alignment of a file or list. The options are those of `build_profile`.

    One without a name is named after the file. FASTA with one sequence is built as a single sequence.
    """
    if isinstance(alignments, str | os.PathLike):
        source, stem = name_input(alignments), name_after(os.fspath(alignments), "profile")
        alignments = read_alignments(alignments)
    else:
        source, stem = None, "profile"
        alignments = [alignments] if isinstance(alignments, Alignment) else alignments
    settings: dict[str, Any] = {"alphabet": alphabet, "seed": seed}

    def job(number: int, alignment: Alignment) -> _Job:
        require_type(alignment, Alignment, "each alignment")
        if len(alignment) == 1 and alignment.format == "fasta" and not hand:
            record = Record(alignment.names[0], alignment.descriptions[0], alignment.rows.tobytes())
            return _sequence_job(source, record, name=name, **settings)
        chosen = name or (None if alignment.name else stem + f"_{number}" * (number > 1))
        place = f"alignment {repr(alignment.name) if alignment.name else number}"
        if source:
            place = f"{source}, {place}" if alignment.name or number > 1 else source
        columns: dict[str, Any] = {"hand": hand, "symfrac": symfrac, "fragthresh": fragthresh}
        return place, partial(build_profile, alignment, name=chosen, **columns, **settings)

    return _run_all((job(*numbered) for numbered in enumerate(alignments, 1)), name, threads, executor)


def build_profiles_from_sequences(
    sequences: SequencesLike,
    *,
    name: str | None = None,
    alphabet: str | None = None,
    seed: int = 42,
    threads: int | None = None,
    executor: Executor = None,
) -> Iterator[Profile]:
    """Yield what `build_profile_from_sequence` gives for each sequence. All have one alphabet."""
    source, records = source_of(sequences), list(records_in(sequences))
    try:
        # One short protein can look like DNA.
        alphabet = alphabet or guess_alphabet(b"".join(record.sequence for record in records))
    except ViterbioError as error:
        raise ViterbioError(f"{source}: " * bool(source) + str(error)) from None
    jobs = (_sequence_job(source, record, name=name, alphabet=alphabet, seed=seed) for record in records)
    return _run_all(jobs, name, threads, executor)


def _sequence_job(source: str | None, record: Record, **settings: Any) -> _Job:
    return describe_record(source, record.name), partial(build_profile_from_sequence, record, **settings)


def _run_all(
    jobs: Iterable[_Job], name: str | None, threads: int | None, executor: Executor
) -> Iterator[Profile]:
    if name and len(jobs := list(islice(jobs, 2))) > 1:
        raise ViterbioError("--name names one profile, and this file gives several")
    return parallel.spread(_run, jobs, threads, executor)


def _run(job: _Job) -> Profile:
    place, make = job
    try:
        return make()
    except ViterbioError as error:
        raise ViterbioError(f"{place}: {error}") from None
