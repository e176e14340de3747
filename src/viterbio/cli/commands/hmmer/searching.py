"""hmmsearch, hmmscan, phmmer and nhmmer."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from viterbio.cli.commands.hmmer.grammar import Call
from viterbio.cli.commands.hmmer.reporting import reporting
from viterbio.cli.commands.hmmer.table import ALIGNED_FORMATS, SEQUENCE_FORMATS
from viterbio.errors import FormatError, ViterbioError
from viterbio.profiles.bundle import family_of
from viterbio.profiles.queries import ProfilesLike, open_profiles
from viterbio.profiles.reports import Report, Searched, scan_reports, search_reports
from viterbio.profiles.stages import EXACT, UNFILTERED, Stages
from viterbio.profiles.thresholds import Thresholds
from viterbio.profiles.tuning import USUAL, Tuning
from viterbio.runtime.cores import available_cores
from viterbio.sequences.alphabet import PROTEIN

_USUAL_THREADS = 2  # HMMER's: a pipeline that runs many searches at once counts on it.


def hmmsearch(call: Call) -> None:
    check_formats(call)
    _report_all(call, search_reports, *call.arguments)


def hmmscan(call: Call) -> None:
    library, sequences = call.arguments
    if library == "-":
        raise ViterbioError("hmmscan: the library cannot come from standard input")
    check_formats(call)
    _report_all(call, scan_reports, library, sequences)


def phmmer(call: Call) -> None:
    from viterbio.profiles.query_reading import read_queries

    check_formats(call)
    settings = call.keywords("build") | {"alphabet": "protein", "seed": choose_seed(call)}
    _report_all(
        call, search_reports, read_queries(call.arguments[0], "sequences", **settings), call.arguments[1]
    )


def nhmmer(call: Call) -> None:
    from viterbio.profiles.formats.hmmer3 import format_profile, split_profiles
    from viterbio.profiles.pipeline import compare
    from viterbio.profiles.profile import Profile
    from viterbio.profiles.query_reading import read_queries
    from viterbio.profiles.thresholds import report
    from viterbio.profiles.tuning import NUCLEOTIDE_MAX, NUCLEOTIDE_USUAL

    check_formats(call)
    (source, targets), thresholds = call.arguments, Thresholds(**call.keywords("thresholds"))
    tuning = _choose_tuning(call, NUCLEOTIDE_MAX if "--max" in call else NUCLEOTIDE_USUAL)
    kind: Any = "alignment" if call.get("--qformat") in ALIGNED_FORMATS else None
    if "--qsingle_seqs" in call or (not kind and call.get("--qformat", "hmm") != "hmm"):
        kind = "sequences"
    with reporting(call, thresholds, tuning) as reporter:
        given = read_queries(source, kind, **call.keywords("build"), seed=tuning.seed)
        queries = split_profiles(given) if isinstance(given, str | os.PathLike) else given
        profiles = [one if isinstance(one, Profile) else one.parse() for one in queries]
        if protein := next((one for one in profiles if one.alphabet == PROTEIN), None):
            raise ViterbioError(f"{source}: {protein.name!r} is a protein, and nhmmer is for DNA or RNA")
        if "--w_length" in call:
            profiles = [replace(one, max_length=call.get("--w_length")) for one in profiles]
        found = compare(
            open_profiles(profiles, thresholds),
            targets,
            stages=EXACT.tuned(tuning),
            threads=choose_threads(call),
            **call.keywords("search"),
        )
        hits, searched = defaultdict(list), Searched(found.n_targets, found.residues_searched or 0, {})
        for hit in found.hits:
            hits[hit.profile.number].append(hit)
        for number, profile in enumerate(profiles):
            reporter.add(
                Report(family_of(number, profile), report(hits[number], found.size, thresholds), searched)
            )
            if reporter.wants("--hmmout"):
                reporter.write("--hmmout", format_profile(profile).decode())


def _report_all(
    call: Call, search: Callable[..., Iterator[Report]], profiles: ProfilesLike, sequences: str
) -> None:
    thresholds, stages = Thresholds(**call.keywords("thresholds")), choose_stages(call)
    with reporting(call, thresholds, stages.tuning) as reporter:
        for report in search(
            profiles, sequences, thresholds=thresholds, stages=stages, threads=choose_threads(call)
        ):
            reporter.add(report)


def choose_stages(call: Call) -> Stages:
    if "--max" in call:
        return UNFILTERED.tuned(_choose_tuning(call, Tuning(1.0, 1.0, 1.0, bias_filter=False)))
    return EXACT.tuned(_choose_tuning(call, USUAL))


def _choose_tuning(call: Call, usual: Tuning) -> Tuning:
    return usual._replace(**call.keywords("tuning"), seed=choose_seed(call))


def choose_seed(call: Call) -> int:
    return call.get("--seed", USUAL.seed) or int.from_bytes(os.urandom(4))


def choose_threads(call: Call) -> int:
    text = os.environ.get("HMMER_NCPU", "")
    if "--cpu" not in call and text and not text.isdecimal():
        raise ViterbioError(f"HMMER_NCPU must be a whole number, not {text!r}")
    return max(1, int(call.get("--cpu", text or min(_USUAL_THREADS, available_cores()))))


def check_formats(call: Call) -> None:
    """Hold a file to the format that an option asserts. A stream can be read only once, by what it holds."""
    from viterbio.formats.recognition import read_opening
    from viterbio.formats.text import open_text

    queries = call.arguments[call.program.name == "hmmscan"]
    for option, path in (("--qformat", queries), ("--tformat", call.arguments[1])):
        asserted = call.get(option)
        if asserted in SEQUENCE_FORMATS and Path(path).is_file() and not path.startswith("/dev/"):
            with open_text(path) as stream:
                opening = read_opening(stream, path, "a file of sequences")
            if opening.text and opening.format not in SEQUENCE_FORMATS[asserted]:
                raise FormatError(f"{path}: the file is not {asserted}, as {option} says")
