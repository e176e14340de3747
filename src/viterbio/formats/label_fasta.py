"""Label FASTA: under each record's name, one character for the label of each symbol."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from viterbio.errors import FormatError
from viterbio.formats.fasta import format_fasta
from viterbio.formats.rows import Integers

UNLABELLED = "?"


def label_characters(labels: Sequence[str]) -> bytes:
    """Return the first character of each label and then `UNLABELLED`, if they can all be told apart."""
    owners: dict[str, str] = {}
    for label in labels:
        first = label[0]
        if first in owners:
            fault = f"{owners[first]!r} and {label!r} both begin with {first!r}"
        elif first in f">;{UNLABELLED}" or not first.isascii():
            fault = f"{label!r} begins with {first!r}, which it cannot hold"
        else:
            owners[first] = label
            continue
        raise FormatError(
            f"label FASTA shows each label by its first character, but {fault}. "
            "Rename the label, or write BED or GFF3"
        )
    return "".join([*owners, UNLABELLED]).encode()


def format_label_fasta(
    records: Sequence[str], offsets: Integers, codes: Integers, labels: Sequence[str]
) -> Iterator[bytes]:
    """Yield each record's `codes[offsets[i] : offsets[i + 1]]`. The code `len(labels)` is unlabelled."""
    # Labels that differ in one ASCII character are few enough for a byte each.
    text = codes.astype(np.uint8, copy=False).tobytes().translate(label_characters(labels).ljust(256))
    return format_fasta(zip(records, (text[a:b] for a, b in pairwise(offsets.tolist())), strict=True))
