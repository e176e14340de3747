"""HMMER's index of a file of profiles (SSI): sorted names with their offsets, and accessions with names."""

import struct
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from viterbio.errors import FormatError

_MAGIC = 0xD3D3C9B3
# Magic, flags and an offset's size; the counts of files, names and accessions; for each of those three tables
# the width of its key; its records' size; its offset.
_HEADER = struct.Struct(">3IH2Q3I3I3Q")
_PLACE = struct.Struct(">H3Q")  # The file's number, the profile's offset, and two fields for sequences.


class Key(NamedTuple):
    name: str
    accession: str
    offset: int


def format_index(keys: Sequence[Key], source: str) -> bytes:
    names = sorted((key.name.encode(), key.offset) for key in keys)
    aliases = sorted((key.accession.encode(), key.name.encode()) for key in keys if key.accession)
    for what, words in (("name", [name for name, _ in names]), ("accession", [one for one, _ in aliases])):
        if repeated := [word for word, count in Counter(words).items() if count > 1]:
            raise FormatError(f"{source}: two profiles have the {what} {repeated[0].decode()!r}: change one")
    file = Path(source).name.encode(errors="replace") + b"\0"
    name_width = max(len(name) for name, _ in names) + 1
    alias_width = max((len(alias) + 1 for alias, _ in aliases), default=0)
    tables = [
        file + bytes(16),
        b"".join(name.ljust(name_width, b"\0") + _PLACE.pack(0, offset, 0, 0) for name, offset in names),
        b"".join(alias.ljust(alias_width, b"\0") + name.ljust(name_width, b"\0") for alias, name in aliases),
    ]
    header = _HEADER.pack(
        *(_MAGIC, 0, 8, 1, len(names), len(aliases), len(file), name_width, alias_width),
        *(len(tables[0]), name_width + _PLACE.size, alias_width + name_width),
        *(_HEADER.size + sum(map(len, tables[:number])) for number in range(3)),
    )
    return b"".join([header, *tables])


def count_names(path: str) -> int:
    """Return how many profiles an index lists, or 0 if it cannot be read."""
    with suppress(OSError, struct.error), Path(path).open("rb") as file:
        magic, _, _, _, names, *_ = _HEADER.unpack(file.read(_HEADER.size))
        return int(names) if magic == _MAGIC else 0
    return 0
