"""Opening an input file."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import Any, BinaryIO, TextIO, TypeAlias

import numpy as np

from viterbio import progress
from viterbio.errors import FormatError
from viterbio.formats.compression import Unpacked

PathLike: TypeAlias = str | os.PathLike[str]

BYTE_ORDER_MARK = "\ufeff"  # Decoding drops the first, but concatenated files have more.

_OPENING_BYTES = 1024
_BUFFER_BYTES = 1 << 16


def name_input(path: PathLike) -> str:
    """Return what to call a file in a message."""
    return "standard input" if path == "-" else os.fspath(path)


class Opened(os.PathLike[str]):
    """A file of `open_bytes` that was peeked at, for any reader of paths. A pipe cannot be opened twice."""

    def __init__(self, path: PathLike, stream: io.BufferedReader) -> None:
        self._name, self.stream = name_input(path), stream

    def __fspath__(self) -> str:
        return self._name


@contextmanager
def open_bytes(path: PathLike, *, refuse_binary: bool = True) -> Iterator[io.BufferedReader]:
    """Open a file, compressed or not, or "-" for standard input, and report how much has been read."""
    if isinstance(path, Opened):
        yield path.stream
        return
    name = name_input(path)
    with ExitStack() as stack:
        if path != "-":
            file: BinaryIO = stack.enter_context(io.BufferedReader(_ReportingFile(os.fspath(path))))
        elif sys.stdin is None or sys.stdin.closed:
            raise FormatError("standard input is closed. Pipe the input in, or name a file")
        else:
            file = sys.stdin.buffer
        try:
            unpacked = stack.enter_context(closing(Unpacked(file)))
        except OSError as error:
            raise FormatError(f"{name} cannot be read: {error.strerror or error}") from None
        checked = _CheckedStream(unpacked, name, refuse_binary)
        yield io.BufferedReader(checked, _BUFFER_BYTES)
        # A reader may stop early, and the checksum comes last.
        while unpacked.is_compressed and checked.readinto(bytearray(_BUFFER_BYTES)):
            pass


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """Open a file as `open_bytes` does, and decode it."""
    with open_bytes(path) as stream:
        yield as_text(stream)


def as_text(stream: BinaryIO) -> TextIO:
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


class Lines:
    """Lines as the text stream that Biopython's parsers expect."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def __next__(self) -> str:
        return next(self._lines)

    def readline(self) -> str:
        return next(self._lines, "")

    def read(self, size: int) -> str:
        """Return whole lines of at least `size` characters. Biopython reads none, as a test for text."""
        text = ""
        while len(text) < size and (line := self.readline()):
            text += line
        return text


class Rewound(Lines):
    """A text stream with its opening put back, for a parser that reads by lines. A pipe cannot seek."""

    def __init__(self, opening: str, rest: TextIO) -> None:
        whole_lines = opening if opening.endswith("\n") else opening + rest.readline()
        super().__init__(chain(io.StringIO(whole_lines), rest))


class _ReportingFile(io.FileIO):
    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        if self.seekable() and (size := os.fstat(self.fileno()).st_size):
            progress.report(self.tell() / size)
        return count


class _CheckedStream(io.RawIOBase):
    """Turns whatever a decompressor raises, and zero bytes, into one error with the file and the place."""

    def __init__(self, stream: Unpacked, name: str, refuse_binary: bool) -> None:
        self._stream, self._name, self._bytes_read = stream, name, 0
        self._refuse_binary, self._is_binary = refuse_binary, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpack(buffer)
        if count and not self._is_binary and not (codes := np.frombuffer(buffer, np.uint8, count)).min():
            count = self._before_zero(codes.tobytes())
        self._bytes_read += count
        return count

    def _unpack(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except MemoryError:
            raise
        except Exception as error:  # The decompressors' errors have no narrower base in common.
            raise self._error(
                "is cut short" if isinstance(error, EOFError) else f"is damaged ({error})"
            ) from None

    def _before_zero(self, chunk: bytes) -> int:
        """Return how much of a chunk with a zero byte is to be read, or refuse the file."""
        text, _, rest = chunk.partition(b"\0")
        if self._bytes_read + len(text) < _OPENING_BYTES and not self._refuse_binary:
            self._is_binary = True
            return len(chunk)
        if not rest.strip() and not self._unpack(bytearray(1)):
            return len(text)  # MMseqs2, and so ColabFold, end an alignment with one.
        self._bytes_read += len(text)
        if text.endswith(b"\n") and rest.startswith(b">") and rest[1:2] != b"\0":
            raise FormatError(
                f"{self._name} holds several alignments with zero bytes between them. Save each as a file"
            )
        if self._bytes_read == len(text) and text.startswith(b"BCF\2"):
            raise FormatError(f"{self._name}: this is BCF. Convert it to VCF with 'bcftools view'")
        if self._bytes_read < _OPENING_BYTES:
            raise FormatError(
                f"{self._name}: this is binary data or UTF-16 text. Save it as plain text (UTF-8)"
            )
        raise self._error("is damaged (zero bytes follow)")

    def _error(self, fault: str) -> FormatError:
        return FormatError(
            f"{self._name}, after {self._bytes_read:,} bytes of text: the file {fault}. "
            "Copy or download it again"
        )
