"""What GenBank, EMBL and UniProt files share: entries that end in //, parsed by Biopython."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from viterbio.errors import FormatError, ViterbioError
from viterbio.formats.recognition import GENBANK_RELEASE
from viterbio.formats.text import BYTE_ORDER_MARK, Lines


def parse_entries(
    parse: Callable[[Lines], Iterator[Any]], lines: Iterable[str], keyword: str, format: str, source: str
) -> Iterator[tuple[int, Any]]:
    """Yield what `parse` makes of the entries that start with `keyword`, numbered from 1."""
    from Bio import BiopythonParserWarning

    framed = _EntryLines(iter(lines), keyword, format, source)
    entries = parse(Lines(framed))
    for number in count(1):
        try:
            # The warnings are about annotation, or about a short sequence, which `check_length` refuses.
            with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
                entry = next(entries, None)
        except ViterbioError:
            raise
        except (ValueError, AssertionError, LookupError, AttributeError) as error:
            reason = str(error).partition("\n")[0].rstrip(".:") or "a malformed line"
            raise FormatError(
                f"{source}, record {number}: not valid {format} ({reason}). "
                "Download it again, or save it as FASTA"
            ) from None
        if entry is None:
            if framed.entries >= number:  # Biopython drops one that ends within its header.
                raise FormatError(f"{source}, record {number}: the {format} record is cut short")
            return
        yield number, entry


def check_length(stated: int, found: int, keyword: str, source: str, name: str) -> None:
    if stated != found:
        raise FormatError(
            f"{source}, record {name!r}: the {keyword} line gives a length of {stated}, but the sequence "
            f"has {found} letters. Download the whole record, with its sequence"
        )


class _EntryLines:
    """The lines of the entries. Text between them, which Biopython would pass over, is refused."""

    def __init__(self, lines: Iterator[str], keyword: str, format: str, source: str) -> None:
        self._lines, self._keyword, self._format, self._source = lines, keyword, format, source
        self.entries = 0

    def __iter__(self) -> Iterator[str]:
        in_release_header = False
        for first in self._lines:
            first = first.lstrip(BYTE_ORDER_MARK).lstrip()
            if first.startswith(self._keyword + " "):
                self.entries, in_release_header = self.entries + 1, False
                yield first
                for line in self._lines:
                    yield line
                    if line.startswith("//"):
                        break
            elif re.match(GENBANK_RELEASE, first):
                in_release_header = True
            elif first and not in_release_header and not first.startswith(("#", ";", "//")):
                raise FormatError(
                    f"{self._source}, after record {self.entries}: {first[:30].rstrip()!r} does not start a "
                    f"record of {self._format}. Is the file cut short, or joined to one of another format?"
                )
        if in_release_header:
            raise FormatError(f"{self._source}: no record follows the release's header. It may be cut short")
