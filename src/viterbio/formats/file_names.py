"""What the name of a file says, whether or not it ends as a compressed one."""

import os
from collections.abc import Mapping, Sequence
from pathlib import PurePath

# Each format, the default first, with the endings that choose it.
LABEL_FORMATS = {"bed": (".bed",), "gff3": (".gff3", ".gff"), "fasta": (".fa", ".fasta")}
GENE_FORMATS = {"gff3": LABEL_FORMATS["gff3"], "gtf": (".gtf",)}

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def _unpacked(path: str | os.PathLike[str]) -> PurePath:
    name = PurePath(path)
    return name.with_suffix("") if name.suffix.lower() in _COMPRESSED else name


def ending(path: str | os.PathLike[str]) -> str:
    return _unpacked(path).suffix.lower()


def stem(path: str | os.PathLike[str]) -> str:
    return _unpacked(path).stem


def name_after(path: str, fallback: str) -> str:
    """Return a name of one word for what a file holds. "-", a standard stream, gives `fallback`."""
    return "_".join(stem(path).split()) if path != "-" else fallback


def choose_format(
    chosen: str | None, path: str | os.PathLike[str], formats: Mapping[str, Sequence[str]]
) -> str:
    """Return the `chosen` format, or else the one that has the ending of `path`, or else the first."""
    return chosen or next((name for name in formats if ending(path) in formats[name]), next(iter(formats)))
