"""hmmfetch, hmmpress, hmmemit and hmmstat."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from viterbio.cli.commands.hmmer.grammar import Call
from viterbio.cli.commands.hmmer.outputs import open_outputs
from viterbio.cli.results import write_results
from viterbio.errors import ViterbioError
from viterbio.formats.alignments.files import HMMER_WRITERS
from viterbio.formats.sequences.fasta import format_fasta
from viterbio.profiles.fetch import fetch_profiles, read_keys
from viterbio.profiles.formats.hmmer3 import format_profile, read_profiles
from viterbio.profiles.formats.hmmer_banner import banner
from viterbio.profiles.formats.ssi import Key
from viterbio.profiles.press import index_profiles, press_profiles
from viterbio.profiles.summary import summarize_profile


def write_output(path: str, chunks: Iterable[bytes], library: str, *others: str | None) -> None:
    """Write whole lines to `path`, unless it is `library`, its pressed copy or another input."""
    with open_outputs({"-o": path}, [library, f"{library}.h3m", *filter(None, others)]) as writers:
        for chunk in chunks:
            if writers:
                writers["-o"](chunk.decode(errors="surrogateescape"))


def hmmfetch(call: Call) -> None:
    library, *rest = call.arguments
    if ("--index" in call) == bool(rest):
        raise ViterbioError("hmmfetch takes <hmmfile> and a key, or --index and <hmmfile> alone")
    if not rest:
        counts = _count(index_profiles(library))
        _print(f"Working...    done.\nIndexed {counts}.\nSSI index written to file {library}.ssi\n")
        return
    key, many = rest[0], "-f" in call
    output = key if "-O" in call else call.get("-o", "-")
    # HMMER goes by the keys if it has an index, and otherwise through the library.
    scanning = many and not any(Path(library + ending).exists() for ending in (".ssi", ".h3i"))
    keys = read_keys(key) if many else key
    profiles = fetch_profiles(library, keys, file_order=scanning, skip_missing=scanning)
    write_output(output, map(format_profile, profiles), library, key if many else None)
    if output != "-":
        _print(f"\nRetrieved {len(profiles)} HMMs.\n" if many else f"\n\nRetrieved HMM {key}.\n")


def hmmpress(call: Call) -> None:
    (library,) = call.arguments
    counts = _count(press_profiles(library, **call.keywords("press")))
    _print(
        f"Working...    done.\nPressed and indexed {counts}.\n"
        f"Models pressed into binary file:   {library}.h3m\n"
        f"SSI index for binary model file:   {library}.h3i\n"
        f"Stand-in for the MSV part:         {library}.h3f\n"
        f"Stand-in for the remainder:        {library}.h3p\n"
    )


def _count(keys: list[Key]) -> str:
    accessions = sum(bool(key.accession) for key in keys)
    return f"{len(keys)} HMMs ({len(keys)} names{f' and {accessions} accessions' * bool(accessions)})"


def _print(text: str) -> None:
    write_results("-", [text.encode(errors="surrogateescape")])


def hmmemit(call: Call) -> None:
    write_output(call.get("-o", "-"), _emitted(call), *call.arguments)


def _emitted(call: Call) -> Iterator[bytes]:
    from viterbio.profiles import emit  # The other programs here need no sampler.

    count, random = call.get("-N", 1), np.random.default_rng(call.get("--seed") or None)
    length = call.get("-L", 400) if "-p" in call else None
    for profile in read_profiles(call.arguments[0]):
        seed = int(random.integers(2**63))
        if "-a" in call:
            yield from HMMER_WRITERS["stockholm"](emit.emit_alignment(profile, count, seed=seed))
            continue
        if "-c" in call or "-C" in call:
            records = [emit.consensus_sequence(profile, **call.keywords("consensus"))]
        else:
            records = emit.emit_sequences(profile, count, target_length=length, seed=seed)
        yield from format_fasta((record.name, record.sequence) for record in records)


def hmmstat(call: Call) -> None:
    lines = [
        banner("hmmstat") + "#",
        "# idx  name                 accession        nseq eff_nseq      M relent   info p relE compKL",
        "# ---- -------------------- ------------ -------- -------- ------ ------ ------ ------ ------",
    ]
    for number, profile in enumerate(read_profiles(call.arguments[0]), 1):
        figures = " ".join(f"{figure:6.2f}" for figure in summarize_profile(profile))
        lines.append(
            f"{number:<6} {profile.name:<20} {profile.accession or '-':<12} "
            f"{profile.sequence_count or -1:8} {profile.effective_count or -1:8.2f} "
            f"{len(profile):6} {figures}"
        )
    _print("\n".join([*lines, ""]))
