"""bigWig: an indexed binary track of values, for genome browsers."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import FormatError
from viterbio.formats.output import is_stream, replacing
from viterbio.formats.rows import Intervals
from viterbio.formats.text import PathLike
from viterbio.runtime.extras import needs

_Values: TypeAlias = tuple[Intervals, NDArray[np.float64]]

_LAST_POSITION = 2**32 - 1
_MOST_RECORDS = 2**16 - 1  # pybigtools counts them in 16 bits, and writes a corrupt file beyond that.
_MAGIC_BYTES = 4  # A bigWig starts and ends with the same number.
_ROW = np.dtype([("record", np.uint32), ("start", np.uint32), ("end", np.uint32), ("value", np.float32)])


def write_bigwig(path: PathLike, blocks: Iterable[_Values], lengths: Mapping[str, int]) -> None:
    """Write blocks of intervals and their values, in order along each record.

    `lengths` gives each record's length. It is read only after the last block, so it may fill as they come.
    """
    with needs("bigwig"):
        import pybigtools
    if path == "-" or is_stream(path):
        raise FormatError("bigWig cannot go to a pipe or a terminal: name a file with -o")
    # The file opens with every record's length, so the rows wait on disk until the input has been read.
    with replacing(path, ".bw") as partial, tempfile.TemporaryFile(dir=partial.parent) as spool:
        names, covered = _spool(_within_limits(blocks, lengths, os.fspath(path)), spool)
        if not covered:
            raise FormatError(f"{os.fspath(path)}: there are no values to write, and bigWig cannot be empty")
        try:
            pybigtools.open(str(partial), "w").write(dict(lengths), _replay(spool, names))
        except BaseException as error:
            # Its threads panic on a full disk, with a class that cannot be imported.
            if type(error).__name__ != "PanicException":
                raise
            partial.write_bytes(b"")
        if not _is_complete(partial, covered):
            raise FormatError(f"{os.fspath(path)}: the bigWig could not be written. Is the disk full?")


def _within_limits(blocks: Iterable[_Values], lengths: Mapping[str, int], name: str) -> Iterator[_Values]:
    def check_records() -> None:
        if len(lengths) > _MOST_RECORDS:
            raise FormatError(f"{name}: bigWig takes at most {_MOST_RECORDS:,} records. Write bedGraph")

    for intervals, values in blocks:
        check_records()
        if intervals[2].max(initial=0) > _LAST_POSITION:
            raise FormatError(f"{name}: bigWig ends at position {_LAST_POSITION:,}. Write bedGraph")
        yield intervals, values
    check_records()  # The last records may have no values.


def _is_complete(path: Path, covered: int) -> bool:
    """pybigtools prints its failures instead of raising them, so see that everything arrived."""
    import pybigtools

    with path.open("rb") as file:
        magic = file.read(_MAGIC_BYTES)
        file.seek(-len(magic), os.SEEK_END)
        if file.read() != magic:  # The header can be whole although the zoom levels at the end are not.
            return False
    try:
        with pybigtools.open(str(path)) as written:
            return bool(written.info()["summary"]["basesCovered"] == covered)
    except pybigtools.BBIReadError:
        return False


def _spool(blocks: Iterable[_Values], spool: IO[bytes]) -> tuple[list[str], int]:
    """Store the rows; return the names that they index and how many positions they cover."""
    names: list[str] = []
    covered = 0
    for (records, starts, ends), values in blocks:
        used, codes = np.unique(records.codes, return_inverse=True)
        spool.write(np.rec.fromarrays([codes + len(names), starts, ends, values], _ROW).tobytes())
        names += [records.texts[code] for code in used.tolist()]
        covered += int((ends - starts).sum())
    return names, covered


def _replay(spool: IO[bytes], names: Sequence[str]) -> Iterator[tuple[str, int, int, float]]:
    spool.seek(0)
    while data := spool.read(_ROW.itemsize << 16):
        rows = np.frombuffer(data, _ROW)
        records, *rest = (rows[field].tolist() for field in ("record", "start", "end", "value"))
        yield from zip(map(names.__getitem__, records), *rest, strict=True)
