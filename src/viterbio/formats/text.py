"""Opening an input file."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any, BinaryIO, TextIO, TypeAlias

from xopen import xopen

from viterbio import progress
from viterbio.errors import FormatError

PathLike: TypeAlias = str | os.PathLike[str]

BYTE_ORDER_MARK = "\ufeff"  # Decoding drops the first, but concatenated files have more.

_OPENING_BYTES = 1024


def name_input(path: PathLike) -> str:
    """Return what to call a file in a message."""
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def open_bytes(path: PathLike, *, refuse_binary: bool = True) -> Iterator[io.BufferedReader]:
    """Open a file, compressed or not, or "-" for standard input, and report how much has been read."""
    with ExitStack() as stack:
        file = "-" if path == "-" else stack.enter_context(io.BufferedReader(_ReportingFile(path)))
        unpacked = stack.enter_context(xopen(file, "rb", threads=0))
        stream: io.BufferedReader = io.BufferedReader(_CheckedStream(unpacked, name_input(path)), 1 << 16)
        if refuse_binary and b"\0" in stream.peek()[:_OPENING_BYTES]:
            raise FormatError(
                f"{name_input(path)}: this is binary data or UTF-16 text. Save it as plain text (UTF-8)"
            )
        yield stream


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """Open a file as `open_bytes` does, and decode it."""
    with open_bytes(path) as stream:
        yield as_text(stream)


def as_text(stream: BinaryIO) -> TextIO:
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


class Rewound:
    """A text stream with a line put back, for a parser that reads by lines. A pipe cannot seek."""

    def __init__(self, line: str, rest: TextIO) -> None:
        self._lines = chain([line if line.endswith("\n") else line + rest.readline()], rest)

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def readline(self) -> str:
        return next(self._lines, "")

    def read(self, size: int) -> str:
        """Return whole lines of at least `size` characters. Biopython reads none, as a test for text."""
        text = ""
        while len(text) < size and (line := self.readline()):
            text += line
        return text


class _ReportingFile(io.FileIO):
    def __init__(self, path: PathLike) -> None:
        super().__init__(os.fspath(path))
        self.name = ""  # xopen trusts a name over the content, and browsers unpack files but keep the .gz.

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        if self.seekable() and (size := os.fstat(self.fileno()).st_size):
            progress.report(self.tell() / size)
        return count


class _CheckedStream(io.RawIOBase):
    """Turns whatever a decompressor raises into one error with the file and the place."""

    def __init__(self, stream: Any, name: str) -> None:
        self._stream, self._name, self._bytes_read = stream, name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
        except MemoryError:
            raise
        except Exception as error:  # The decompressors' errors have no narrower base in common.
            fault = "is cut short" if isinstance(error, EOFError) else f"is damaged ({error})"
            raise FormatError(
                f"{self._name}, after {self._bytes_read:,} bytes of text: the file {fault}. "
                "Copy or download it again"
            ) from None
        self._bytes_read += count
        return count
