"""Building a profile from an alignment, as hmmbuild does, or from one sequence, as phmmer does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError, SymbolError, ViterbioError
from viterbio.profiles.building import columns, estimation, residues
from viterbio.profiles.building.calibration import calibrate
from viterbio.profiles.building.counts import count_paths
from viterbio.profiles.building.max_length import find_max_length
from viterbio.profiles.building.priors import NUCLEOTIDE_PRIOR, PROTEIN_PRIOR
from viterbio.profiles.building.substitution import check_gaps, substitute
from viterbio.profiles.profile import MAX_NODES, Profile, background, spell_consensus
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alignment import GAPS, Alignment
from viterbio.sequences.alphabet import PROTEIN
from viterbio.sequences.encoding import SequenceLike
from viterbio.sequences.record import as_record, name_of

_COLUMN_NOTES = {"RF": "reference", "MM": "mask", "SS_cons": "structure"}


def build_profile(
    alignment: Alignment,
    *,
    name: str | None = None,
    alphabet: str | None = None,
    hand: bool = False,
    symfrac: float = 0.5,
    fragthresh: float = 0.5,
    weigh: bool = True,
    effective_count: float | None = None,
    least_bits: float | None = None,
    seed: int = 42,
) -> Profile:
    """Return a calibrated profile of an alignment's family.

    Parameters
    ----------
    name
        By default the alignment's, or else "profile".
    alphabet
        "protein", "dna" or "rna". By default the letters decide, unless they could be either kind.
    hand
        Take the match columns from the RF line, or from the case of an A2M file.
    symfrac
        Otherwise, the least weighted share of residues in a match column.
    fragthresh
        A row with residues in at most this share of the columns is a fragment: its end gaps do not count.
    weigh
        Give the rows position-based weights, or else equal ones.
    effective_count, least_bits
        How many sequences the rows count for. By default, as many as leave `least_bits` in a match state.
    seed
        For the random sequences of the calibration.
    """
    require_type(alignment, Alignment, "the alignment")
    if not (0 <= symfrac <= 1 and 0 <= fragthresh <= 1):
        raise ViterbioError("symfrac and fragthresh must be from 0 to 1")
    if not all(given is None or 0 < given < np.inf for given in (effective_count, least_bits)):
        raise ViterbioError("the effective count and the least bits must be above 0")
    is_match = alignment.reference_columns() if hand else None
    if hand and is_match is None:
        raise ViterbioError("--hand needs the match columns marked: by a #=GC RF line, or by case in A2M")
    coding = residues.coding(alphabet or residues.guess_alphabet(alignment.rows.tobytes()))
    try:
        codes = coding.encode(alignment.rows)
    except SymbolError as error:
        raise ViterbioError(error.describe(f"row {alignment.names[error.index or 0]!r}")) from None

    extents = columns.measure_rows(codes, coding)
    weights = columns.weigh_rows(codes, coding, extents, is_match) if weigh else np.ones(len(codes))
    spans = extents.spans(extents.residues <= fragthresh * alignment.width)
    if is_match is None:
        is_match = columns.find_match_columns(codes, coding, weights, spans, symfrac)
    if not is_match.any():
        raise ModelError(
            "the RF line marks no match column" if hand else "no column has enough residues. Lower --symfrac"
        )
    _check_length(int(is_match.sum()))
    marks = {
        field: "".join(np.array(list(alignment.column_notes[tag]))[is_match])
        for tag, field in _COLUMN_NOTES.items()
        if tag in alignment.column_notes
    }
    masked = np.array(list(alignment.column_notes.get("MM", "." * alignment.width))) == "m"

    prior = PROTEIN_PRIOR if coding.alphabet == PROTEIN else NUCLEOTIDE_PRIOR
    prior = prior._replace(least_bits=least_bits or prior.least_bits)
    null = background(coding.alphabet)
    counts = count_paths(coding.hide(codes, masked), coding, weights, spans, is_match)
    effective = effective_count or estimation.find_effective_count(counts, len(codes), prior, null)
    arrays = estimation.estimate(counts, effective / len(codes), prior)
    arrays["match"][masked[is_match]] = null
    return _finish(
        coding,
        seed,
        name=name or "_".join(alignment.name.split()) or "profile",
        accession="_".join(alignment.accession.split()),
        description=alignment.description,
        cutoffs=alignment.cutoffs,
        columns=np.flatnonzero(is_match),
        sequence_count=len(codes),
        effective_count=effective,
        checksum=residues.checksum(codes),
        **marks,
        **arrays,
    )


def build_profile_from_sequence(
    sequence: SequenceLike,
    *,
    name: str | None = None,
    alphabet: str | None = None,
    popen: float | None = None,
    pextend: float | None = None,
    seed: int = 42,
) -> Profile:
    """Return a calibrated profile with a node for each residue, scored by BLOSUM62 if it is a protein.

    `sequence` is text, a Biopython `Seq` or `SeqRecord`, or a record from `read_sequences`, whose name is the
    default. Gaps and a final * are dropped. `popen` and `pextend` are the chances of opening and of extending
    a gap: by default 0.02 and 0.4, or 1/32 and 0.75 for nucleotides. The rest is as for `build_profile`.
    """
    check_gaps(popen, pextend)
    record = as_record(sequence, 0, name or name_of(sequence) or "sequence")
    text = record.sequence.translate(None, GAPS).rstrip(b"*")
    coding = residues.coding(alphabet or residues.guess_alphabet(text))
    _check_length(len(text))
    try:
        codes = coding.encode(np.frombuffer(text, np.uint8)[None])[0]
    except SymbolError as error:
        raise SymbolError(error.reason, error.position) from None
    arrays = substitute(codes, coding, popen, pextend)
    return _finish(
        coding,
        seed,
        name=record.name,
        description=record.description,
        consensus=_own_consensus(codes, coding, arrays["match"]),
        sequence_count=1,
        **arrays,
    )


def _own_consensus(codes: NDArray[np.uint8], coding: residues.Coding, match: NDArray[np.float64]) -> str:
    shares = (match * coding.shares[codes]).sum(axis=1)
    return spell_consensus(np.array(list(coding.letters))[codes], shares, coding.alphabet)


def _check_length(nodes: int) -> None:
    if not 0 < nodes <= MAX_NODES:
        raise ModelError(f"a profile has 1 to {MAX_NODES:,} nodes, and this one would have {nodes:,}")


def _finish(coding: residues.Coding, seed: int, **values: Any) -> Profile:
    if not isinstance(seed, int | np.integer):
        raise ViterbioError(f"the seed must be a whole number, not {seed!r}")
    profile = Profile(alphabet=coding.alphabet, rna=coding.name == "rna", **values)
    max_length = None if coding.alphabet == PROTEIN else find_max_length(profile.transitions)
    fitted = {"calibration": calibrate(profile, int(seed)), "max_length": max_length}
    return Profile.unchecked(vars(profile) | fitted)
