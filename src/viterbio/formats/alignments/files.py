"""Reading and writing alignments in any of the formats, told apart by content."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TextIO

from viterbio.errors import FormatError
from viterbio.formats.alignments import aligned_fasta, blocks, clustal, phylogeny_formats, stockholm
from viterbio.formats.file_names import choose_format
from viterbio.formats.output import write_file
from viterbio.formats.recognition import Opening, read_opening
from viterbio.formats.sequences import fasta, pir
from viterbio.formats.text import PathLike, Rewound, name_input, open_text
from viterbio.sequences.alignment import Alignment as Alignment

# Each format, the default first, with the file name endings that choose it.
ALIGNMENT_FORMATS = ("stockholm", "a2m", "fasta", "clustal")  # The default is the first.
_WRITERS: dict[str, Callable[[Alignment], Iterator[bytes]]] = {
    "stockholm": stockholm.format_stockholm,
    "a2m": aligned_fasta.format_a2m,
    "fasta": aligned_fasta.format_aligned_fasta,
    "clustal": clustal.format_clustal,
}
# By the names that HMMER gives them.
HMMER_WRITERS: dict[str, Callable[[Alignment], Iterator[bytes]]] = {
    "stockholm": partial(stockholm.format_stockholm, block_width=200),
    "pfam": stockholm.format_stockholm,
    "a2m": aligned_fasta.format_a2m,
    "afa": aligned_fasta.format_dotted_fasta,
    "clustal": clustal.format_clustal,
    "psiblast": blocks.format_psiblast,
    "selex": blocks.format_selex,
}


def read_alignments(path: PathLike) -> Iterator[Alignment]:
    """Yield the alignments of a Stockholm or PHYLIP file, or the one of another format.

    Those are A2M, aligned FASTA, Clustal, NEXUS, MSF and PIR. The file may be compressed, and "-" is standard
    input.
    """
    source = name_input(path)
    with open_text(path) as stream:
        yield from parse_alignments(
            read_opening(stream, source, "an alignment that can be read"), stream, source
        )


def parse_alignments(opening: Opening, rest: TextIO, source: str) -> Iterator[Alignment]:
    format, text, number, comments = opening
    if not text:
        raise FormatError(f"{source}: the file holds no alignment")
    if format == "stockholm":
        yield from stockholm.read_stockholm(enumerate(Rewound(text, rest), number), source)
    elif format == "fasta":
        yield aligned_fasta.align_records(list(fasta.read_fasta(text, rest, comments=comments)), source)
    elif format == "pir":
        yield aligned_fasta.align_records(list(pir.read_pir(Rewound(text, rest), source)), source)
    elif format == "clustal":
        yield clustal.read_clustal(enumerate(rest, number + 1), source)
    elif format == "phylip":
        yield from phylogeny_formats.read_phylip(text + rest.read(), source)
    elif format in ("nexus", "msf"):
        yield phylogeny_formats.read_nexus_or_msf(text + rest.read(), format, source)
    else:
        shown = text[:30].partition("\n")[0].rstrip()
        raise FormatError(
            f"{source}, line {number}: an alignment starts with '# STOCKHOLM 1.0', 'CLUSTAL' or '>', "
            f"or is PHYLIP, NEXUS or MSF, and none starts with {shown!r}"
        )


def format_alignment(alignment: Alignment, format: str = "stockholm") -> Iterator[bytes]:
    """Yield an alignment's text in one of `ALIGNMENT_FORMATS`."""
    if format not in _WRITERS:
        raise FormatError(f"unknown alignment format {format!r}: use one of {', '.join(_WRITERS)}")
    return _WRITERS[format](alignment)


def write_alignment(alignment: Alignment, path: PathLike, format: str | None = None) -> None:
    """Write "stockholm", "a2m", "fasta" or "clustal": by default what the name suggests, else Stockholm."""
    write_file(path, format_alignment(alignment, choose_format(format, path, ALIGNMENT_FORMATS)))
