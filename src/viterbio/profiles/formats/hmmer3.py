"""Profiles in HMMER3 text, many to a file. The numbers are negative natural logs, with * for zero.

Every file of profiles is opened here, and those in HMMER2 text or in binary are passed on.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BufferedReader
from itertools import islice
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import FormatError, ViterbioError, suggest
from viterbio.formats.file_names import check_ending
from viterbio.formats.output import write_file
from viterbio.formats.text import PathLike, name_input, open_bytes
from viterbio.profiles.formats import binary, hmmer2, ssi
from viterbio.profiles.formats import hmmer3_nodes as nodes
from viterbio.profiles.formats.folders import profile_files
from viterbio.profiles.formats.hmmer3_header import MARKS, Header, check_version, format_header
from viterbio.profiles.profile import MAX_NODES, Profile
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alphabet import Alphabet

_BLOCK_BYTES = 1 << 20
_MOST_BYTES = 1000 * MAX_NODES  # Of one profile: twice what HMMER would write.
_NEWLINE = ord("\n")
_FILLER = re.compile(rb"(?:\s+|\xef\xbb\xbf|#(?! STOCKHOLM).*\n)*")
_COLUMN_TITLES = re.compile(rb"\n[ \t]*+HMM[ \t](.*+)\s++m->m.*\n")
_FAULTS = {
    nodes.BAD_NUMBER: "expected a number that is not negative, or *, but found {found}",
    nodes.BAD_SUM: "the probabilities do not sum to 1",
    nodes.BAD_NODE: "expected the line of node {node}",
    nodes.BAD_ANNOTATION: "expected an alignment column and {marks} single characters after the emissions",
    nodes.LONG_LINE: "expected the end of the line, but found {found}",
    nodes.TOO_FEW_NODES: "the profile ends before node {node}, although its LENG is {length}",
    nodes.TOO_MANY_NODES: "expected // after node {length}, the profile's LENG, but found {found}",
}


class ProfileText:
    """One profile's `text`, from `line` of `source`, of which only the header has been read.

    `parse` does the rest, mostly without the GIL. `len()` is the number of nodes.
    """

    __slots__ = ("_body", "_header", "line", "source", "text")

    def __init__(self, text: bytes, source: str, line: int) -> None:
        self.text, self.source, self.line = text, source, line
        titles = _COLUMN_TITLES.search(text)
        self._header = Header(text[: titles.start()] if titles else text, source, line)
        if titles is None or not text.endswith(b"//"):
            self._refuse(len(text), "the profile is cut short")
        self._body = titles.end()
        symbols = "".join(self.alphabet.symbols)
        if b"".join(titles[1].upper().replace(b"U", b"T").split()) != symbols.encode():
            self._refuse(titles.start(1), f"the symbols must be {symbols}, in that order")

    def __len__(self) -> int:
        return self._header.nodes

    @property
    def name(self) -> str:
        return str(self._header.values["name"])

    @property
    def accession(self) -> str:
        return str(self._header.values.get("accession", ""))

    @property
    def alphabet(self) -> Alphabet:
        alphabet: Alphabet = self._header.values["alphabet"]
        return alphabet

    @property
    def cutoffs(self) -> Mapping[str, tuple[float, float]]:
        cutoffs: Mapping[str, tuple[float, float]] = self._header.values["cutoffs"]
        return cutoffs

    def parse(self) -> Profile:
        if self.text.startswith(b"HMMER2"):
            return hmmer2.read_body(self.text, self._body, self._header, self._refuse)
        header, length, symbols = self._header, len(self), len(self.alphabet)
        match, insert = np.empty((length, symbols)), np.empty((length + 1, symbols))
        transitions, composition = np.empty((length + 1, 7)), np.full(symbols, -1.0)
        columns, marks = np.empty(length, np.int64), np.empty((len(header.marks), length), np.uint8)
        verdict, node, at = nodes.read_nodes(
            np.frombuffer(self.text, np.uint8),
            *(self._body, match, insert, transitions, composition, columns, marks),
        )
        if verdict != nodes.SOUND:
            words = self.text[at : at + 30].partition(b"\n")[0].decode(errors="replace").split()
            found = repr(words[0]) if words else "the end of the line"
            self._refuse(at, _FAULTS[verdict].format(found=found, node=node, length=length, marks=len(marks)))
        values = header.values | {"match": match, "insert": insert, "transitions": transitions}
        if composition[0] >= 0:
            values["composition"] = composition
        for tag in header.switched_on:
            if tag in header.marks:
                values[MARKS[tag]] = marks[header.marks.index(tag)].tobytes().decode()
            elif tag == "MAP" and columns.min() >= 0:
                values["columns"] = columns
        return Profile.unchecked(values)

    def _refuse(self, position: int, reason: str) -> NoReturn:
        line = self.line + self.text.count(b"\n", 0, position)
        raise FormatError(f"{self.source}, line {line}, in profile {self.name!r}: {reason}")


class _BinaryText(ProfileText):
    """The same for a binary profile, which has no lines."""

    __slots__ = ("_entry",)

    def __init__(self, entry: binary.Entry, source: str) -> None:
        self.text, self.source, self.line, self._entry = entry.data, source, 0, entry
        self._header = entry  # type: ignore[assignment]  # It has the `values` and `nodes` of one.

    def parse(self) -> Profile:
        return self._entry.parse()


def read_profiles(path: PathLike) -> Iterator[Profile]:
    """Yield the profiles of a file, compressed or not, a pressed library or a folder; "-" is standard input.

    A file is HMMER3 text or binary, or HMMER2 text, which is converted and calibrated.
    """
    return (text.parse() for text in split_profiles(path))


def read_profile(path: PathLike, name: str | None = None) -> Profile:
    """Return the profile called `name` in a file of profiles, or its only one. The others are not parsed."""
    texts = split_profiles(path)
    if name is None:
        first, *others = islice(texts, 2)
        if others:
            raise ViterbioError(
                f"{name_input(path)} holds several profiles: choose one, as in --name {first.name}"
            )
        return first.parse()
    seen = []
    for text in texts:
        if text.name == name:
            return text.parse()
        seen.append(text.name)
    raise ViterbioError(f"{name_input(path)} has no profile named {name!r}. {suggest(name, seen)}")


def split_profiles(path: PathLike) -> Iterator[ProfileText]:
    """Yield each profile of a file or folder unparsed, so that threads can share the parsing."""
    yield from split_files(profile_files(path))


def split_files(files: Sequence[PathLike]) -> Iterator[ProfileText]:
    for file in files:
        yield from _split_file(file)


def _split_file(path: PathLike) -> Iterator[ProfileText]:
    source = name_input(path)
    with open_bytes(path, refuse_binary=False) as stream:
        split = _split_binary if stream.peek(4)[1:4] == binary.MAGIC else _split_text
        yield from split(stream, source)


def _split_binary(stream: BufferedReader, source: str) -> Iterator[ProfileText]:
    count = 0
    for entry in binary.split_entries(stream, source):
        count += 1
        yield _BinaryText(entry, source)
    # Nothing marks the end of the file, so only the index shows a cut between two profiles.
    if source.endswith(".h3m") and count < (listed := ssi.count_names(source[:-1] + "i")):
        raise FormatError(f"{source} is cut short: it has {count:,} of the {listed:,} profiles in its index")


def _split_text(stream: BufferedReader, source: str) -> Iterator[ProfileText]:
    line, found = 1, False
    for text in _pieces(stream):
        start = _skip_filler(text)
        line += text.count(b"\n", 0, start)
        if text := text[start:]:
            if not text.endswith(b"//"):
                check_version(text, source, line)
                if b"\r" in text and b"\n" not in text:
                    raise FormatError(
                        f"{source}: lines end in a carriage return alone. Save it with LF or CRLF"
                    )
                last = line + text.rstrip().count(b"\n")
                raise FormatError(
                    f"{source}, line {last}: the profile from line {line} has no closing //. "
                    "The file may be cut short"
                )
            yield ProfileText(text, source, line)
            line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == _NEWLINE))
            found = True
    if not found:
        raise FormatError(f"{source}: the file holds no profiles")


def _skip_filler(text: bytes | bytearray) -> int:
    filler = _FILLER.match(text)
    return filler.end() if filler else 0


def _pieces(stream: BufferedReader) -> Iterator[bytes]:
    """Yield each profile from the end of the one before to its closing //, and last whatever remains."""
    buffer, filled = bytearray(_BLOCK_BYTES), 0
    while count := stream.readinto(memoryview(buffer)[filled:]):
        filled, start = filled + count, 0
        while (end := _find_end(buffer, start, filled)) > 0:
            yield bytes(memoryview(buffer)[start:end])
            start = end
        if start:
            buffer[: filled - start] = buffer[start:filled]
            filled -= start
        elif filled == len(buffer):
            if filled > _MOST_BYTES or not buffer.startswith(b"HMMER", _skip_filler(buffer)):
                yield bytes(buffer)  # The caller refuses it, and so the rest is never unpacked.
                return
            buffer += bytes(filled)
    yield bytes(buffer[:filled])


def _find_end(buffer: bytearray, start: int, stop: int) -> int:
    """Return the position after the next // that starts a line, or -1."""
    at = start
    while (at := buffer.find(b"/", at, stop - 1) + 1) > 0:  # Far quicker than a search for several bytes.
        if buffer[at] == ord("/"):
            line_start = buffer.rfind(b"\n", start, at)
            if line_start >= 0 and buffer[line_start : at - 1].isspace():
                return at + 1
            if (at := buffer.find(b"\n", at, stop)) < 0:
                break
    return -1


def write_profiles(profiles: Profile | Iterable[Profile], path: PathLike) -> None:
    """Write a profile, or several, as HMMER3 text; a name that ends in .gz compresses it."""
    given = profiles if isinstance(profiles, Iterable) else [profiles]
    check_ending(path, "hmmer3")
    write_file(path, (format_profile(require_type(one, Profile, "each profile")) for one in given))


def format_profile(profile: Profile) -> bytes:
    """Return a profile in the format HMMER3/f."""
    length = len(profile)
    matches, inserts, moves = map(_format_rows, (profile.match, profile.insert, profile.transitions))
    columns = ["-"] * length if profile.columns is None else (profile.columns + 1).tolist()
    marks = zip(*(getattr(profile, field) or "-" * length for field in MARKS.values()), strict=True)
    lines = [
        *format_header(profile),
        "HMM     " + "".join(f"     {symbol}   " for symbol in profile.symbols),
        "            m->m     m->i     m->d     i->m     i->i     d->m     d->d",
        f"  COMPO {_format_rows(profile.composition[None])[0]}",
        f"        {inserts[0]}\n        {moves[0]}",
    ]
    for node, (emissions, column, letters) in enumerate(zip(matches, columns, marks, strict=True), 1):
        lines.append(f" {node:6} {emissions} {column:>6} {' '.join(letters)}")
        lines.append(f"        {inserts[node]}\n        {moves[node]}")
    return "\n".join([*lines, "//\n"]).encode()


def _format_rows(probabilities: NDArray[np.float64]) -> list[str]:
    with np.errstate(divide="ignore"):
        costs = abs(np.log(np.minimum(probabilities, 1)))
    layout = " %8.5f" * costs.shape[1]
    return [(layout % tuple(row)).replace("inf", "  *") for row in costs.tolist()]
