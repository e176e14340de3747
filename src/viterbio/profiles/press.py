"""The files that hmmpress and hmmfetch --index put beside a library. Only other programs need them."""

import errno
import mmap
import os
from collections.abc import Iterator
from pathlib import Path

from viterbio.errors import FormatError, ViterbioError
from viterbio.formats.output import is_stream, write_file, write_files
from viterbio.formats.text import PathLike, name_input
from viterbio.profiles.formats.binary import format_binary
from viterbio.profiles.formats.hmmer3 import split_files
from viterbio.profiles.formats.ssi import Key, format_index

PRESSED_ENDINGS = (".h3m", ".h3i", ".h3f", ".h3p")

# HMMER refuses this for its first bytes. It would take an empty file for a library with no profiles.
_STAND_IN = (
    b"viterbio pressed this library, without the tables of HMMER's hmmscan. Run HMMER's hmmpress -f.\n"
)


def press_profiles(path: PathLike, *, force: bool = False) -> list[Key]:
    """Write the four files of hmmpress, and return each profile's name, accession and offset.

    HMMER can use the .h3m and .h3i. The .h3f and .h3p are stand-ins, which its hmmscan refuses. Existing
    files are replaced only with `force`.
    """
    source = _require_file(path)
    outputs = [source + ending for ending in PRESSED_ENDINGS]
    for output in outputs:
        if not force and Path(output).exists():
            raise ViterbioError(f"{output} already exists: give -f to press the library again")
    keys: list[Key] = []

    def profiles() -> Iterator[bytes]:
        offset = 0
        for text in split_files([source]):
            keys.append(Key(text.name, text.accession, offset))
            offset += len(packed := format_binary(text.parse()))
            yield packed

    def index() -> Iterator[bytes]:
        yield format_index(keys, source)

    write_files(zip(outputs, (profiles(), index(), [_STAND_IN], [_STAND_IN]), strict=True))
    return keys


def index_profiles(path: PathLike) -> list[Key]:
    """Write HMMER's index of an uncompressed file, under its name with .ssi added, and return the keys."""
    source = _require_file(path)
    if Path(output := f"{source}.ssi").exists():
        raise ViterbioError(f"the index {output} already exists: delete or rename it")
    keys, at = [], 0
    texts = split_files([source])
    text = next(texts, None)  # An empty file is refused here, and could not be mapped.
    with Path(source).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        while text is not None:
            if (at := content.find(text.text, at)) < 0:
                raise FormatError(f"{source}: a compressed file cannot be indexed")
            keys.append(Key(text.name, text.accession, at))
            at, text = at + len(text.text), next(texts, None)
    write_file(output, [format_index(keys, source)])
    return keys


def _require_file(path: PathLike) -> str:
    if path == "-" or is_stream(path):
        raise ViterbioError(f"{name_input(path)} is not a file, and so nothing can be put beside it")
    if not Path(path).exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.fspath(path)
