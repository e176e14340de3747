"""Aligning sequences to a profile, each by maximum expected accuracy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ViterbioError
from viterbio.formats.sequences.given import SequencesLike
from viterbio.profiles.domains import Analyser
from viterbio.profiles.kernels.accuracy import Aligned, align_domain
from viterbio.profiles.kernels.layout import SUMS
from viterbio.profiles.matrix import matrix_for
from viterbio.profiles.profile import Profile
from viterbio.profiles.scoring import Scorer
from viterbio.profiles.targets import read_blocks
from viterbio.runtime import parallel
from viterbio.runtime.arrays import Bytes, Singles
from viterbio.runtime.parallel import Executor
from viterbio.runtime.shared import Shared
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alignment import DELETION, GAPS, PADDING, Alignment
from viterbio.sequences.record import Record

# For each residue: 2k + 1 at node k, 2k + 2 after it, and 0 before the first node.
Places = NDArray[np.int32]

MAX_ALIGNMENT_CELLS = 4_000_000_000

_TASK_CELLS = 4_000_000
_POSTERIOR_MARKS = np.frombuffer(b"0123456789*", np.uint8)


def align_to_profile(
    profile: Profile,
    targets: SequencesLike,
    *,
    trim: bool = False,
    threads: int | None = None,
    executor: Executor = None,
) -> Alignment:
    """Return one domain of each target, aligned. The rest lies in the flanks, unless `trim` drops those.

    Match columns are marked in the RF line. Inserts are lower case, and PP lines give the posteriors.
    """
    require_type(profile, Profile, "the profile")
    records: list[Record] = []

    def tasks() -> Iterator[list[tuple[Bytes, str]]]:
        for block in read_blocks(targets, profile.alphabet):
            taken = [block.record(index) for index in range(len(block.lengths))]
            records.extend(
                replace(record, sequence=record.sequence.translate(None, GAPS)) for record in taken
            )
            names = (f"record {record.name!r}" for record in taken)
            named = zip(np.split(block.codes, block.lengths.cumsum()[:-1]), names, strict=True)
            yield from parallel.gather(named, lambda one: len(one[0]) * len(profile), _TASK_CELLS)

    work = partial(_place_all, Shared(Scorer.of, profile))
    placed = list(chain.from_iterable(parallel.spread(work, tasks(), threads, executor)))
    if not records:
        raise ViterbioError("there are no sequences to align")
    places, posteriors = (np.concatenate(parts) for parts in zip(*placed, strict=True))
    letters = np.frombuffer(b"".join(record.sequence for record in records).upper(), np.uint8)
    rows = np.repeat(np.arange(len(records)), [len(record.sequence) for record in records])
    if trim:
        inside = (places > 0) & (places < 2 * len(profile))
        places, posteriors, letters, rows = places[inside], posteriors[inside], letters[inside], rows[inside]
    columns, is_match = lay_out(places, rows, len(profile))
    text = blank_rows(len(records), np.where(is_match, DELETION, PADDING))
    marks = blank_rows(len(records), np.full(len(is_match), PADDING))
    text[rows, columns] = np.where((places % 2 == 0) & (letters >= ord("A")), letters | 0x20, letters)
    marks[rows, columns] = posterior_marks(posteriors)
    return Alignment(
        names=[record.name for record in records],
        descriptions=[record.description for record in records],
        rows=text,
        column_notes={"RF": "".join(np.where(is_match, "x", "."))},
        residue_notes={"PP": marks},
    )


def _place_all(scorer: Shared[Scorer], named: Sequence[tuple[Bytes, str]]) -> list[tuple[Places, Singles]]:
    """Return each sequence's places and their posteriors. Flanks lie beyond the outer nodes."""
    return [_place(scorer.get(), codes, name) for codes, name in named]


def _place(scorer: Scorer, codes: Bytes, name: str) -> tuple[Places, Singles]:
    def align(start: int, end: int) -> Aligned:
        return align_domain(
            SUMS, scorer.weights, codes[start:end], len(codes), matrix_for(scorer, end - start, name)
        )

    aligned = align(0, len(codes))
    places, posteriors = aligned.places, aligned.posteriors
    if not aligned.in_range:  # Several strong domains span more than single precision: take the best.
        domains = Analyser(scorer, codes, name).run(0.0).domains
        if best := max(domains, key=lambda domain: domain.score_bits + domain.bias_bits, default=None):
            envelope, aligned = (
                slice(best.envelope_start, best.envelope_end),
                align(best.envelope_start, best.envelope_end),
            )
            places[:], posteriors[:] = -1, 1.0
            places[envelope], posteriors[envelope] = aligned.places, aligned.posteriors
    first = int((places >= 0).argmax()) if len(places) else 0
    places[:first] = 0
    places[places < 0] = 2 * scorer.n_nodes
    return places, posteriors


def lay_out(
    places: Places, rows: NDArray[np.intp], n_nodes: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return the column of each residue, and which columns are nodes.

    An insert is split between its two neighbours, and a flank lies next to the node that it touches.
    """
    firsts = np.flatnonzero((np.diff(places, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0))
    run_places, run_lengths = places[firsts], np.diff(firsts, append=len(places))
    widths = np.arange(2 * n_nodes + 1) % 2
    np.maximum.at(widths, run_places, run_lengths)
    on_the_left = np.select([run_places == 0, run_places == 2 * n_nodes], [0, run_lengths], run_lengths // 2)
    ranks = np.arange(len(places)) - firsts.repeat(run_lengths)
    skipped = (widths[run_places] - run_lengths).repeat(run_lengths) * (
        ranks >= on_the_left.repeat(run_lengths)
    )
    return (widths.cumsum() - widths)[places] + ranks + skipped, (np.arange(len(widths)) % 2 == 1).repeat(
        widths
    )


def blank_rows(count: int, row: NDArray[np.int64]) -> Bytes:
    if count * len(row) > MAX_ALIGNMENT_CELLS:
        raise ViterbioError(
            f"{count:,} rows of {len(row):,} columns are over the limit of {MAX_ALIGNMENT_CELLS:,} cells. "
            "Align fewer sequences, or cut away what lies outside the family"
        )
    return np.tile(row.astype(np.uint8), (count, 1))


def posterior_marks(posteriors: Singles) -> Bytes:
    """Return HMMER's digit for each posterior: tenths, and * from 0.95 up."""
    tenths: NDArray[np.intp] = (np.nan_to_num(posteriors).clip(0, 1) * 10 + 0.5).astype(np.intp)
    return _POSTERIOR_MARKS[tenths]
