"""Label FASTA: under each record's name, one character for the label of each symbol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TextIO

import numpy as np

from viterbio.errors import FormatError
from viterbio.formats.labels.annotation import ABSENT, Annotation
from viterbio.formats.labels.label_names import LabelNames
from viterbio.formats.sequences.fasta import format_fasta, read_fasta
from viterbio.runtime.arrays import Integers
from viterbio.sequences.labelling import UNKNOWN_LABEL
from viterbio.sequences.layout import Layout, Runs


def label_characters(labels: Sequence[str]) -> bytes:
    """Return the first character of each label and then `UNKNOWN_LABEL`, if they can all be told apart."""
    owners: dict[str, str] = {}
    for label in labels:
        first = label[0]
        if first in owners:
            fault = f"{owners[first]!r} and {label!r} both begin with {first!r}"
        elif first in f">;{UNKNOWN_LABEL}" or not first.isascii():
            fault = f"{label!r} begins with {first!r}, which it cannot hold"
        else:
            owners[first] = label
            continue
        raise FormatError(
            f"label FASTA shows each label by its first character, but {fault}. "
            "Rename the label, or write BED or GFF3"
        )
    return "".join([*owners, UNKNOWN_LABEL]).encode()


def format_label_fasta(
    records: Sequence[str], offsets: Integers, codes: Integers, labels: Sequence[str]
) -> Iterator[bytes]:
    """Yield each record's `codes[offsets[i] : offsets[i + 1]]`. The code `len(labels)` is unlabelled."""
    # Labels that differ in one ASCII character are few enough for a byte each.
    text = codes.astype(np.uint8, copy=False).tobytes().translate(label_characters(labels).ljust(256))
    return format_fasta(zip(records, (text[a:b] for a, b in pairwise(offsets.tolist())), strict=True))


@dataclass(eq=False, kw_only=True)
class LetterLabels(Annotation):
    """`strings` holds each record's codes, a byte each."""

    has_lengths = True

    strings: list[bytes]

    def place(self, record: str) -> str:
        return f"{self.source}, record {record!r}"

    def codes(self, layout: Layout) -> Integers:
        parts, unknown = [], self.names.index(UNKNOWN_LABEL)
        lengths = np.diff(layout.offsets).tolist()
        for record, number, length in zip(
            layout.records, self._numbers(layout).tolist(), lengths, strict=True
        ):
            if number == ABSENT:
                # A string gives every position, so one that is missing is a mistake and not background.
                if length and self.background != unknown:
                    raise self._absent_error(record, "add --background '?' to leave it unknown")
                parts.append(bytes([unknown]) * length)
            elif len(self.strings[number]) == length:
                parts.append(self.strings[number])
            else:
                raise FormatError(
                    f"{self.place(record)}: there are {len(self.strings[number]):,} labels, but the record "
                    f"has {length:,} positions. Give one for each, with '?' where it is unknown"
                )
        return np.frombuffer(b"".join(parts), np.uint8)

    def runs(self, layout: Layout) -> Runs:
        return Runs.of_codes(self.codes(layout), self.names, layout.offsets)


def read_label_fasta(
    first_line: str, rest: TextIO, source: str, labels: LabelNames, background: str | None
) -> LetterLabels:
    """Return the labels of a stream whose first line, a header, has already been read."""
    # Digits are position numbers unless a label may begin with one.
    letters = ["0"] if labels.open_ended else [label[0] for label in labels.labels]
    strings: dict[str, bytes] = {}
    found = b""
    for record in read_fasta(first_line, rest, letters):
        if record.name in strings:
            raise FormatError(f"{source}: two records are named {record.name!r}. Rename one")
        if record.sequence:
            strings[record.name] = record.sequence
        unseen = record.sequence.translate(None, found)
        while unseen:
            found, unseen = found + unseen[:1], unseen.translate(None, unseen[:1])

    def place(letter: str) -> str:
        name = next(name for name, text in strings.items() if ord(letter) in text)
        return f"{source}, record {name!r}, position {strings[name].find(ord(letter)) + 1}"

    for byte in found:
        if byte > 127:
            raise FormatError(f"{place(chr(byte))}: label FASTA holds only ASCII characters")
    matched = labels.match(list(found.decode()), place, letters=True)
    # A model may have more labels than a byte holds, but the file uses few of them.
    names = labels.names
    if len(names) > 256:
        names = tuple(dict.fromkeys([*matched, background or UNKNOWN_LABEL, UNKNOWN_LABEL]))
    table = bytes.maketrans(found, bytes(map(names.index, matched)))
    for name, text in strings.items():
        strings[name] = text.translate(table)
    return LetterLabels(
        source=source,
        names=names,
        background=None if background is None else names.index(background),
        records={name: number for number, name in enumerate(strings)},
        extents=np.array([*map(len, strings.values())], np.int64),
        strings=list(strings.values()),
    )
