"""Reading and writing alignments in any of the formats, told apart by content."""

from collections.abc import Callable, Iterator
from itertools import chain

from viterbio.errors import FormatError
from viterbio.formats import aligned_fasta, clustal, fasta, stockholm
from viterbio.formats.alignment_type import Alignment as Alignment
from viterbio.formats.file_names import choose_format
from viterbio.formats.output import write_file
from viterbio.formats.text import PathLike, name_input, open_text

# Each format, the default first, with the file name endings that choose it.
ALIGNMENT_FORMATS = {
    "stockholm": (".sto", ".stk", ".sth", ".stockholm"),
    "a2m": (".a2m", ".a3m"),
    "fasta": (".afa", ".fa", ".fasta", ".faa", ".fas"),
    "clustal": (".aln", ".clw", ".clustal"),
}
_WRITERS: dict[str, Callable[[Alignment], Iterator[bytes]]] = {
    "stockholm": stockholm.format_stockholm,
    "a2m": aligned_fasta.format_a2m,
    "fasta": aligned_fasta.format_aligned_fasta,
    "clustal": clustal.format_clustal,
}


def read_alignments(path: PathLike) -> Iterator[Alignment]:
    """Yield the alignments of a Stockholm file, or the one of an A2M, aligned FASTA or Clustal file.

    The file may be compressed, and "-" is standard input.
    """
    source = name_input(path)
    with open_text(path) as stream:
        lines = enumerate(iter(stream.readline, ""), 1)
        number, line = next(((number, line.lstrip()) for number, line in lines if _matters(line)), (0, ""))
        if not line:
            raise FormatError(f"{source}: the file holds no alignment")
        if line.upper().startswith(stockholm.MAGIC):
            yield from stockholm.read_stockholm(chain([(number, line)], lines), source)
        elif line.startswith(">"):
            yield aligned_fasta.align_records(list(fasta.read_fasta(line, stream)), source)
        elif clustal.TITLE.match(line):
            yield clustal.read_clustal(lines, source)
        else:
            raise FormatError(
                f"{source}, line {number}: an alignment starts with '# STOCKHOLM 1.0', 'CLUSTAL' or '>', "
                f"not with {line[:30].rstrip()!r}"
            )


def _matters(line: str) -> bool:
    """Return whether a line at the top of a file is more than blank space or a comment."""
    line = line.lstrip().upper()
    return line[:1] not in ("", "#", ";") or line.startswith((stockholm.MAGIC, "#=", "#NEXUS"))


def format_alignment(alignment: Alignment, format: str = "stockholm") -> Iterator[bytes]:
    """Yield an alignment's text in one of `ALIGNMENT_FORMATS`."""
    if format not in _WRITERS:
        raise FormatError(f"unknown alignment format {format!r}: use one of {', '.join(_WRITERS)}")
    return _WRITERS[format](alignment)


def write_alignment(alignment: Alignment, path: PathLike, format: str | None = None) -> None:
    """Write "stockholm", "a2m", "fasta" or "clustal": by default what the name suggests, else Stockholm."""
    write_file(path, format_alignment(alignment, choose_format(format, path, ALIGNMENT_FORMATS)))
