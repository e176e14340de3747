"""PHYLIP, NEXUS and MSF alignments, which Biopython parses."""

import io
import re
import warnings
from collections.abc import Iterator

from viterbio.errors import FormatError
from viterbio.sequences.alignment import Alignment

_PHYLIP_SIZES = re.compile(r"^[ \t]*(\d{1,9})[ \t]+(\d{1,9})(?:[ \t]+[IS])?[ \t]*(?:\n\s*\n|$)", re.MULTILINE)
# Nothing in a file says which it is, but only the right one gives the stated size.
_PHYLIP_DIALECTS = ("phylip-relaxed", "phylip", "phylip-sequential")
_ADVICE = "Is it cut short? If not, save it as aligned FASTA"


def read_phylip(text: str, source: str) -> Iterator[Alignment]:
    """Yield each alignment: interleaved or sequential, with names of ten characters or ended by a space."""
    _, *parts = _PHYLIP_SIZES.split(text)
    for rows, columns, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        for dialect in _PHYLIP_DIALECTS:
            try:
                alignment = _parse(f"{rows} {columns}\n{body.strip()}\n", dialect, "phylip")
            except FormatError:
                continue
            if alignment.rows.shape == (int(rows), int(columns)):
                yield alignment
                break
        else:
            raise FormatError(
                f"{source}: not valid PHYLIP, with its stated {rows} rows of {columns} columns. {_ADVICE}"
            )


def read_nexus_or_msf(text: str, format: str, source: str) -> Alignment:
    try:
        return _parse(text, format, format)
    except FormatError as error:
        raise FormatError(f"{source}: not valid {format.upper()} ({error}). {_ADVICE}") from None


def _parse(text: str, dialect: str, format: str) -> Alignment:
    from Bio import AlignIO, BiopythonParserWarning

    try:
        with warnings.catch_warnings(action="error", category=BiopythonParserWarning):  # It would pad a row.
            records = AlignIO.read(io.StringIO(text), dialect)
    except MemoryError:
        raise
    except Exception as error:  # The parsers' errors have no narrower base in common.
        raise FormatError(str(error).partition("\n")[0][:100].rstrip(".:") or "a malformed line") from None
    names = ["_".join(record.id.split()) for record in records]
    return Alignment.from_rows((str(record.seq) for record in records), names, format=format)
