"""Telling the format of a file of sequences by how it starts."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TextIO

from viterbio.errors import FormatError
from viterbio.formats.sequences import fasta
from viterbio.formats.text import BYTE_ORDER_MARK

PIR_HEADER = r">(?:P1|F1|D[1LC]|R[LC]|N[13]|XX);"
GENBANK_RELEASE = r"\S+ +Genetic Sequence Data Bank"
ALIGNMENTS = ("stockholm", "clustal", "phylip", "nexus", "msf")

_LOOKAHEAD = 1 << 16
_TITLE_LENGTH = 200
# The first that matches a file's first line decides. The same goes for `_OTHER_KINDS`, which is asked before.
_FORMATS = {
    "pir": PIR_HEADER + r"[^=]*$",  # Not the ">P1;size=3" of dereplicated reads.
    "fasta": ">",
    "fastq": "@",
    "genbank": rf"LOCUS |{GENBANK_RELEASE}",
    "uniprot": r"ID   \S+ +(?:Reviewed|Unreviewed|STANDARD|PRELIMINARY);.* AA\.",
    "embl": r"ID   .*;",
    "stockholm": r"(?i)# STOCKHOLM(?: +\d|\s*$)",
    "nexus": r"(?i)#NEXUS\b",
    "msf": r"!![AN]A_MULTIPLE_ALIGNMENT|PileUp\b|.*\bMSF: +\d",
    "clustal": r"(?i)CLUSTAL|(?:MUSCLE|PROBCONS|MSAPROBS|KALIGN)\b|[^#;]*multiple sequence alignment",
    "phylip": r"\d{1,9}[ \t]+\d{1,9}(?:[ \t]+[IS])?\s*$",
}
_OTHER_KINDS = {
    "SAM": r"@(?:HD|SQ|RG|PG)\t[A-Z]{2}:|@CO\t",
    "VCF": r"##fileformat=VCF|#CHROM\tPOS\t",
    "GFF": r"##gff-version",
    "MAF": r"##maf\b",
    "a MEGA file": r"(?i)#mega\s*$",
    "a browser track": r"track\s+\w+=|browser\s+(?:position|hide)|(?:fixed|variable)Step\s",
    "a profile": r"HMMER[23]\b|HHsearch \d|INFERNAL1",
    "a model file": r"format *= *\d",
    "a web page or XML": r"(?i)<(?:!doctype|html|\?xml)",
}
_MARKUP = re.compile(r"#=[A-Z]{2}\s")  # Of an alignment that has lost its first line.


class Opening(NamedTuple):
    """The `text` that has been read of a file, from its first line that matters, which is line `number`.

    `format` is "bare" if nothing else fits. `comments` has the characters that start a comment line in it.
    """

    format: str
    text: str
    number: int
    comments: str


def read_opening(stream: TextIO, source: str, wanted: str, letters: Sequence[str] = ()) -> Opening:
    """Read past blank lines and comments, and refuse a file that is known to hold other than the `wanted`."""
    marks = [mark for mark in ";#" if not any(letter.startswith(mark) for letter in letters)]
    comments, number = ";" * (";" in marks), 1
    while whole := stream.readline(max(fasta.BLOCK_SIZE, _TITLE_LENGTH)):
        line = whole.lstrip().lstrip(BYTE_ORDER_MARK)
        if kind := _first_match(_OTHER_KINDS, line):
            raise FormatError(f"{source}, line {number}: this is {kind}, not {wanted}")
        format = _first_match(_FORMATS, line)
        if line[:1] in marks and format not in ("stockholm", "nexus") and not _MARKUP.match(line):
            comments += line[0] * (line[0] not in comments)
            whole = whole if whole.endswith("\n") else stream.readline()
        elif line:
            if format in ("pir", "phylip"):
                line += stream.read(_LOOKAHEAD)
            if format == "pir" and not _is_pir(line.partition("\n>")[0]):
                format = "fasta"
            if format == "phylip" and (fasta.has_digits(letters) or _is_ruler(line)):
                format = None
            return Opening(format or "bare", line, number, comments)
        number += whole.endswith("\n")
    return Opening("bare", "", number, comments)


def _first_match(patterns: dict[str, str], line: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.match(pattern, line[:_TITLE_LENGTH])), None)


def _is_pir(entry: str) -> bool:
    """FASTA may have such a name too, but then no title follows it and no * ends it."""
    return entry.rstrip().endswith("*") or bool(re.match(r".*\n(?:\s*\n\w|.*[a-z][ ,(:-]+[A-Za-z(])", entry))


def _is_ruler(text: str) -> bool:
    """Return whether two numbers give positions in the line below, and not the size of an alignment."""
    numbers, _, rest = text.partition("\n")
    first, last = map(int, numbers.split()[:2])
    below = "".join(rest.lstrip().partition("\n")[0].split())
    return (first == 1 or (first, last) == (10, 20)) and 0 <= len(below) - last < first
