"""FASTA, and bare sequence, which is FASTA without a header."""

import io
import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TextIO

from viterbio.errors import FormatError
from viterbio.formats.record import Record
from viterbio.formats.text import BYTE_ORDER_MARK

BLOCK_SIZE = 1 << 18  # Characters; a block stays in the processor's cache through its several passes.
BARE_NAME = "sequence"
LINE_WIDTH = 60

_FORMATS = "Give FASTA, FASTQ, GenBank or a bare sequence"
_COMMENT = re.compile(r"\n;.*")
_GENBANK_FRAME = re.compile(r"\A\nORIGIN(?=\s+1 )|\n//\s*\Z")  # Gets pasted with the sequence.
_INDENTED_HEADER = re.compile(r"\n[ \t]+>")


def read_fasta(
    first_line: str, rest: TextIO, letters: Sequence[str] = (), records_before: int = 0
) -> Iterator[Record]:
    """Yield the records of a stream whose first line, a header, has already been read."""
    clean = cleaner(letters)
    # BytesIO grows in place and hands over its buffer, where joining pieces would hold a record twice.
    header, sequence, number = None, io.BytesIO(), records_before
    for block in _blocks(first_line, rest):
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


def read_bare(first_line: str, rest: TextIO, letters: Sequence[str], source: str, line_number: int) -> Record:
    """Return the one record of a stream with no header, whose line `line_number` has just been read."""
    clean, sequence = cleaner(letters), io.BytesIO()
    # A digit joined to a letter, as in "chr1", gives away a table that would otherwise pass as sequence.
    symbol = f"[A-Za-z*\\-{re.escape(''.join(letters))}]"
    words = re.compile(rf"(?:\s++|{symbol}++(?!\d)|\d++(?!{symbol}))*+")
    for index, block in enumerate(_blocks(first_line, rest)):
        if index == 0 and "/" not in letters:
            block = _GENBANK_FRAME.sub("\n", block)
        plausible = words.match(block) if index == 0 else None
        if (stop := plausible.end() if plausible else block.find(">")) in range(len(block)):
            line = line_number - 1 + block.count("\n", 0, stop)
            if block[stop] == ">":
                raise FormatError(
                    f"{source}, line {line}: the first FASTA header comes after other text. "
                    "Remove that text, or give it a header"
                )
            shown = block[stop : stop + 30].partition("\n")[0]
            raise FormatError(f"{source}, line {line}: {shown!r} is not sequence. {_FORMATS}")
        sequence.write(clean(block))
        line_number += block.count("\n")
    if not sequence.tell():
        raise FormatError(f"{source}: the file holds only numbers. {_FORMATS}")
    return Record(BARE_NAME, "", sequence.getvalue())


def cleaner(letters: Sequence[str] = ()) -> Callable[[str], bytes]:
    """Return a function that drops the layout from sequence text in an alphabet of these `letters`."""
    if any(len(letter) > 1 for letter in letters):
        return str.encode  # White space separates the symbols.
    numbers = "" if any(letter in string.digits for letter in letters) else string.digits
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


def _blocks(first_line: str, rest: TextIO) -> Iterator[str]:
    """Yield the text without comments, each line after its newline, never cut within a header."""
    carried = "\n" + first_line
    while (more := rest.read(max(BLOCK_SIZE, len(carried)))) or carried:
        block, carried = carried + more, ""
        if not block.isascii():
            block = block.replace(BYTE_ORDER_MARK, "")
        last_line = block.rfind("\n")
        if more and last_line >= 0 and block[last_line:].lstrip()[:1] in ("", ">", ";"):
            block, carried = block[:last_line], block[last_line:]
        yield _COMMENT.sub("", block) if ";" in block else block


def _split_at_headers(block: str) -> list[str]:
    if ">" not in block:  # Far quicker than the search for two characters.
        return [block]
    parts = block.split("\n>")
    return parts if block.count(">") < len(parts) else _INDENTED_HEADER.sub("\n>", block).split("\n>")
