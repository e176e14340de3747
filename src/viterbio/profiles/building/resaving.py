"""An alignment marked with what a build made of it, as hmmbuild -O saves it."""

from dataclasses import replace

import numpy as np

from viterbio.profiles.building import columns, residues
from viterbio.profiles.profile import Profile
from viterbio.sequences.alignment import DELETION, IS_GAP, PADDING, Alignment
from viterbio.sequences.alphabet import PROTEIN


def mark_alignment(
    alignment: Alignment, profile: Profile, *, hand: bool = False, fragthresh: float = 0.5
) -> tuple[Alignment, list[float]]:
    """Return the alignment with an RF line, inserts in lower case and ~ around fragments, and its weights.

    The options are those with which `profile` was built from it.
    """
    coding = residues.coding("protein" if profile.alphabet == PROTEIN else "dna")
    codes, numbers = coding.encode(alignment.rows), np.arange(alignment.width)
    is_match = ~IS_GAP[alignment.rows[0]] if profile.columns is None else np.isin(numbers, profile.columns)
    extents = columns.measure_rows(codes, coding)
    spans = extents.spans(extents.residues <= fragthresh * alignment.width)
    upper = np.frombuffer(alignment.rows.tobytes().upper(), np.uint8).reshape(codes.shape)
    rows = np.where(is_match, upper, upper | 0x20)
    rows = np.where(IS_GAP[upper], np.where(is_match, DELETION, PADDING).astype(np.uint8), rows)
    rows[(numbers < spans[:, :1]) | (numbers >= spans[:, 1:])] = ord("~")
    notes = {**alignment.column_notes, "RF": "".join(np.where(is_match, "x", "."))}
    weights = columns.weigh_rows(codes, coding, extents, is_match if hand else None)
    return replace(alignment, name=profile.name, rows=rows, column_notes=notes), weights.tolist()
