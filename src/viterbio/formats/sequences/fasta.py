"""FASTA."""

import io
import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TextIO

from viterbio.formats.text import BYTE_ORDER_MARK
from viterbio.sequences.record import Record

BLOCK_SIZE = 1 << 18  # Characters; a block stays in the processor's cache through its several passes.
BARE_NAME = "sequence"
LINE_WIDTH = 60

_BIOMART_NOTHING = "\nSequence unavailable"  # Its letters would pass for a protein.
_INDENTED_HEADER = re.compile(r"\n[ \t]+>")


def read_fasta(
    first_line: str, rest: TextIO, letters: Sequence[str] = (), records_before: int = 0, comments: str = ";"
) -> Iterator[Record]:
    """Yield the records of a stream whose first line, a header, has already been read."""
    clean = cleaner(letters)
    # BytesIO grows in place and hands over its buffer, where joining pieces would hold a record twice.
    header, sequence, number = None, io.BytesIO(), records_before
    for block in read_blocks(first_line, rest, comments):
        continued, *started = _split_at_headers(block)
        sequence.write(clean(continued))
        if not started:
            continue
        if header is not None:
            yield Record.from_header(header, sequence.getvalue(), number := number + 1)
        for entry in started[:-1]:
            title, _, body = entry.partition("\n")
            yield Record.from_header(title, clean(body), number := number + 1)
        header, _, body = started[-1].partition("\n")
        sequence = io.BytesIO()
        sequence.write(clean(body))
    yield Record.from_header(header or "", sequence.getvalue(), number + 1)


def has_digits(letters: Sequence[str]) -> bool:
    """Return whether numbers are symbols of an alphabet, and so cannot be positions."""
    return any(letter.isdecimal() for letter in letters)


def cleaner(letters: Sequence[str] = ()) -> Callable[[str], bytes]:
    """Return a function that drops the layout from sequence text in an alphabet of these `letters`."""
    if any(len(letter) > 1 for letter in letters):
        return str.encode  # White space separates the symbols.
    numbers = "" if has_digits(letters) else string.digits
    layout = (string.whitespace + numbers).encode()
    return lambda text: (text if text.isascii() else "".join(text.split())).encode().translate(None, layout)


def format_fasta(records: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """Yield FASTA for pairs of a header and a sequence."""
    lines: list[bytes] = []
    step = LINE_WIDTH * 4096
    for header, sequence in records:
        lines.append(f">{header}".encode())
        for first in range(0, len(sequence), step):
            last = min(first + step, len(sequence))
            lines += [sequence[start : start + LINE_WIDTH] for start in range(first, last, LINE_WIDTH)]
            if len(lines) >= 4096:
                yield b"\n".join(chain(lines, [b""]))
                lines.clear()
    yield b"\n".join(chain(lines, [b""]))


def read_blocks(first_line: str, rest: TextIO, comments: str) -> Iterator[str]:
    """Yield the text without lines that start with one of `comments`.

    Each line comes after its newline, and no header is cut.
    """
    carried = "\n" + first_line
    while (more := rest.read(max(BLOCK_SIZE, len(carried)))) or carried:
        block, carried = carried + more, ""
        if not block.isascii():
            block = block.replace(BYTE_ORDER_MARK, "")
        last_line = block.rfind("\n")
        if more and last_line >= 0 and _must_stay_whole(block[last_line:], comments):
            block, carried = block[:last_line], block[last_line:]
        for mark in comments:
            if mark in block:
                block = re.sub(rf"\n[ \t]*+{mark}.*", "", block)
        yield block.replace(_BIOMART_NOTHING, "")


def _must_stay_whole(line: str, comments: str) -> bool:
    return line.lstrip()[:1] in ("", ">", *comments) or _BIOMART_NOTHING.startswith(line)


def _split_at_headers(block: str) -> list[str]:
    if ">" not in block:  # Far quicker than the search for two characters.
        return [block]
    parts = block.split("\n>")
    return parts if block.count(">") < len(parts) else _INDENTED_HEADER.sub("\n>", block).split("\n>")
