"""GenBank flat files, read for their sequences."""

import warnings
from collections.abc import Iterator
from itertools import count
from typing import Any

from viterbio.errors import FormatError, ViterbioError
from viterbio.formats.record import Record
from viterbio.formats.text import Rewound


def read_genbank(lines: Rewound, source: str) -> Iterator[Record]:
    """Yield each entry under its accession and version, or its locus name if it has none."""
    return (record for record, _ in read_entries(lines, source))


def read_entries(lines: Rewound, source: str) -> Iterator[tuple[Record, list[Any]]]:
    """Yield the records of `read_genbank`, each with its features as Biopython reads them."""
    from Bio import BiopythonParserWarning, GenBank

    entries = GenBank.parse(lines)
    for number in count(1):
        try:
            # The warnings are about annotation, or about a short sequence, which is an error below.
            with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
                entry = next(entries, None)
        except ViterbioError:
            raise
        except (ValueError, AssertionError, LookupError, AttributeError) as error:
            reason = str(error).partition("\n")[0].rstrip(".:") or "a malformed line"
            raise FormatError(
                f"{source}, record {number}: not valid GenBank ({reason}). "
                "Download it again, or save it as FASTA"
            ) from None
        if entry is None:
            return
        name = entry.version.strip(".") or entry.locus
        if entry.size.isdecimal() and int(entry.size) != len(entry.sequence):
            raise FormatError(
                f"{source}, record {name!r}: the LOCUS line gives a length of {entry.size}, but the sequence "
                f"has {len(entry.sequence)} letters. Download the whole record, with its sequence"
            )
        yield (
            Record.from_header(f"{name} {entry.definition}", entry.sequence.encode(), number),
            entry.features,
        )
