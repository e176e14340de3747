"""Profiles in HMMER3's binary format: the .h3m of hmmpress, and the output of hmmconvert -b.

A profile is four words (format, flags, nodes, alphabet), its probabilities in single precision, and then its
annotation, with a flag for each optional part. All is little-endian.
"""

import math
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NoReturn

import numpy as np

from viterbio.errors import FormatError, ModelError
from viterbio.profiles.profile import MAX_NODES, Profile
from viterbio.sequences.alphabet import DNA, PROTEIN
from viterbio.sequences.cutoffs import Cutoffs

MAGIC = b"\xed\xed\xe8"  # After one byte for the version.

_VERSIONS = {0xB7: "b", 0xB8: "c", 0xB9: "d", 0xB0: "e", 0xBA: "f"}
_RNA, _DNA, _AMINO = 1, 2, 3
_TEXTS = {"accession": 1 << 9, "description": 1 << 1}
_MARKS = {"reference": 1 << 2, "mask": 1 << 17, "consensus": 1 << 16, "structure": 1 << 3}
_CUTOFFS = {"GA": 1 << 10, "TC": 1 << 11, "NC": 1 << 12}
_CALIBRATED, _MAPPED, _ACCESSIBILITY, _COMPOSITION, _CHECKSUM = (1 << bit for bit in (7, 8, 13, 14, 15))
_MOST_TEXT_BYTES = 1 << 20


class Entry:
    """One profile's bytes, in `data`. Its annotation is in `values`, and `parse` checks the numbers."""

    def __init__(self, opening: bytes, stream: BinaryIO, place: str) -> None:
        self.values: dict[str, Any] = {}
        self._place, self._parts = place, [opening]
        if len(opening) < 4:
            self._refuse("the file is cut short")
        if opening[1:] != MAGIC or opening[0] not in _VERSIONS:
            self._refuse("the file is damaged here, or not in the binary formats HMMER3/b to HMMER3/f")
        flags, self.nodes, kind = self._numbers(stream, "<Iii")
        if not 0 < self.nodes <= MAX_NODES or kind not in (_RNA, _DNA, _AMINO):
            self._refuse(
                f"the file is damaged, or this is not protein, DNA or RNA of 1 to {MAX_NODES:,} nodes"
            )
        self.values.update(alphabet=PROTEIN if kind == _AMINO else DNA, rna=kind == _RNA)
        self._take(stream, 4 * sum(map(math.prod, self._shapes().values())))
        self._read_annotation(stream, flags, _VERSIONS[opening[0]])
        self.data = b"".join(self._parts)
        self._parts.clear()

    def parse(self) -> Profile:
        arrays, at = dict[str, Any](), 16
        for field, shape in self._shapes().items():
            arrays[field] = np.frombuffer(self.data, "<f4", math.prod(shape), at).reshape(shape)
            at += arrays[field].nbytes
        try:
            with np.errstate(invalid="ignore"):
                return Profile(**(self.values | arrays))
        except ModelError as error:
            raise FormatError(f"{self._place}: the file is damaged ({error})") from None

    def _shapes(self) -> dict[str, tuple[int, int]]:
        nodes, symbols = self.nodes, len(self.values["alphabet"])
        return {"match": (nodes, symbols), "insert": (nodes + 1, symbols), "transitions": (nodes + 1, 7)}

    def _read_annotation(self, stream: BinaryIO, flags: int, version: str) -> None:
        values = self.values
        values["name"] = self._text(stream)
        values.update({field: self._text(stream) for field, flag in _TEXTS.items() if flags & flag})
        for field, flag in _MARKS.items():
            if flags & flag:
                values[field] = self._take(stream, self.nodes + 2)[1:-1].decode(errors="replace")
        if flags & _ACCESSIBILITY:
            self._take(stream, self.nodes + 2)
        commands = self._text(stream).splitlines()
        rows, effective = self._numbers(stream, "<if")
        (longest,) = self._numbers(stream, "<i") if version > "b" else (-1,)
        notes = [("DATE", date) for date in self._text(stream).splitlines()]
        values.update(
            notes=(*notes, *(("COM", f"[{number}] {line}") for number, line in enumerate(commands, 1))),
            sequence_count=rows if rows > 0 else None,
            effective_count=effective if effective >= 0 else None,
            max_length=longest if longest > 0 else None,
        )
        if flags & _MAPPED:
            columns = np.frombuffer(self._take(stream, 4 * self.nodes + 4), "<i4")[1:].astype(np.int64) - 1
            values["columns"] = columns if columns.min() >= 0 else None
        checksum, *scores = self._numbers(stream, "<I12f")
        # The shortest decimals are those of the text: a cutoff of 22.9 must not become 22.8999996.
        decimals = [float(str(score)) for score in np.array(scores, np.float32)]
        pairs = list(zip(decimals[::2], decimals[1::2], strict=True))
        cutoffs = {
            tag: pair for (tag, flag), pair in zip(_CUTOFFS.items(), pairs[3:], strict=True) if flags & flag
        }
        values.update(
            checksum=checksum if flags & _CHECKSUM else None,
            calibration=pairs[:3] if flags & _CALIBRATED else None,
            cutoffs=Cutoffs(cutoffs),
        )
        if flags & _COMPOSITION:
            values["composition"] = self._numbers(stream, f"<{len(values['alphabet'])}f")

    def _take(self, stream: BinaryIO, size: int) -> bytes:
        self._parts.append(part := stream.read(size))
        if len(part) < size:
            self._refuse("the file is cut short")
        return part

    def _numbers(self, stream: BinaryIO, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._take(stream, struct.calcsize(layout)))

    def _text(self, stream: BinaryIO) -> str:
        (size,) = self._numbers(stream, "<I")
        if size > _MOST_TEXT_BYTES or (text := self._take(stream, size)).find(b"\0") != size - 1:
            self._refuse("the file is damaged")
        return text[:-1].decode(errors="replace")

    def _refuse(self, reason: str) -> NoReturn:
        raise FormatError(f"{self._place}: {reason}")


def split_entries(stream: BinaryIO, source: str) -> Iterator[Entry]:
    at = 0
    while opening := stream.read(4):
        entry = Entry(opening, stream, f"{source}, in the binary profile at byte {at:,}")
        at += len(entry.data)
        yield entry


def format_binary(profile: Profile) -> bytes:
    """Return a profile in the binary format HMMER3/f."""
    fields = (_TEXTS | _MARKS).items()
    flags = _COMPOSITION + sum(flag for field, flag in fields if getattr(profile, field))
    flags += sum(_CUTOFFS[tag] for tag in profile.cutoffs)
    optional = {_CALIBRATED: profile.calibration, _MAPPED: profile.columns, _CHECKSUM: profile.checksum}
    flags += sum(flag for flag, value in optional.items() if value is not None)
    kind = _AMINO if profile.alphabet == PROTEIN else _RNA if profile.rna else _DNA
    unset = (-99999.0, -99999.0)
    pairs = [*(profile.calibration or [unset] * 3), *(profile.cutoffs.get(tag, unset) for tag in _CUTOFFS)]
    commands = (text.partition("] ")[2] or text for tag, text in profile.notes if tag == "COM")
    effective = -1 if profile.effective_count is None else profile.effective_count
    try:
        parts = [
            b"\xba" + MAGIC + struct.pack("<Iii", flags, len(profile), kind),
            *(rows.astype("<f4").tobytes() for rows in (profile.match, profile.insert, profile.transitions)),
            *(_pack_text(text) for field in ("name", *_TEXTS) if (text := getattr(profile, field))),
            *(f" {marks}\0".encode() for field in _MARKS if (marks := getattr(profile, field))),
            _pack_text("\n".join(commands)),
            struct.pack("<ifi", profile.sequence_count or -1, effective, profile.max_length or -1),
            _pack_text(dict(profile.notes).get("DATE", "")),
            b"" if profile.columns is None else np.append(0, profile.columns + 1).astype("<i4").tobytes(),
            struct.pack("<I12f", (profile.checksum or 0) % 2**32, *(x for pair in pairs for x in pair)),
            profile.composition.astype("<f4").tobytes(),
        ]
    except (struct.error, OverflowError):
        raise ModelError(f"profile {profile.name!r}: a number in its header is too large to press") from None
    return b"".join(parts)


def _pack_text(text: str) -> bytes:
    ended = text.encode() + b"\0" * bool(text)
    return struct.pack("<I", len(ended)) + ended
