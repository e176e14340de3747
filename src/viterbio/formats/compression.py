"""Unpacking a compressed input, strictly: whatever is not a whole stream is an error."""

import bz2
import io
import lzma
import re
import sys
from collections import deque
from collections.abc import Callable
from typing import Any, BinaryIO

_CHUNK_BYTES = 1 << 16
_MAGIC_BYTES = 10
_GZIP = b"\x1f\x8b"
_BGZF_HEADER = re.compile(rb"\x1f\x8b\x08\x04.{8}BC\x02\0(..)", re.DOTALL)  # Ends in the block's size - 1.
_LARGEST_BGZF_BLOCK = 1 << 16
_PZSTD_HEADER = b"\x50\x2a\x4d\x18\x04\0\0\0"  # With four more bytes, it announces the next frame.


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _zstd_decompressor() -> Any:
    zstd = zstd_module()
    window = zstd.DecompressionParameter.window_log_max  # The default is too small for zstd --long.
    return zstd.ZstdDecompressor(options={window: window.bounds()[1]})


_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"BZh[1-9]": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\0": lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _zstd_decompressor,  # A frame, or a skippable one.
}


class Unpacked:
    """The content of a file or pipe, whose first bytes tell its compression. If cut short: EOFError."""

    def __init__(self, file: BinaryIO) -> None:
        magic = file.read(_MAGIC_BYTES)  # A peek at a pipe can return fewer.
        self._source = _Source(magic, file)
        self._content: Any = self._source
        self._is_gzip = magic.startswith(_GZIP)
        if self._is_gzip:
            from xopen import xopen

            self._content = xopen(io.BufferedReader(self._source), "rb", threads=0, format="gz")
        for pattern, decompressor in _DECOMPRESSORS.items():
            if re.match(pattern, magic):
                self._content = io.BufferedReader(_Streams(self._source, decompressor))
        self.is_compressed = self._source.keeps_tail = self._content is not self._source

    def readinto(self, buffer: Any) -> int:
        count: int = self._content.readinto(buffer)
        if not count and self.is_compressed:
            tail = b"".join(self._source.tail)
            if self._is_gzip and _ends_in_bgzf_data(tail):
                raise EOFError
            if not self._is_gzip and tail[-12:-4] == _PZSTD_HEADER:
                raise EOFError
        return count

    def close(self) -> None:
        self._content.close()


def _ends_in_bgzf_data(tail: bytes) -> bool:
    """Return whether gzip ends in a block of bgzip's other than the empty one that closes its files."""
    unpadded = len(tail.rstrip(b"\0"))
    for header in _BGZF_HEADER.finditer(tail):
        end = header.start() + int.from_bytes(header[1], "little") + 1
        if unpadded <= end <= len(tail) and any(tail[end - 4 : end]):  # The size of its content.
            return True
    return False


class _Source(io.RawIOBase):
    """A file with its first bytes put back, which can remember its last ones. A pipe cannot seek."""

    def __init__(self, opening: bytes, rest: Any) -> None:
        self._opening, self._rest = opening, rest
        self.keeps_tail, self._tail_bytes = False, 0
        self.tail: deque[bytes] = deque()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)
        count = min(len(self._opening), len(view))
        view[:count], self._opening = self._opening[:count], self._opening[count:]
        count += int(self._rest.readinto(view[count:]))
        if count and self.keeps_tail:
            self.tail.append(bytes(view[:count][-_LARGEST_BGZF_BLOCK:]))
            self._tail_bytes += len(self.tail[-1])
            while self._tail_bytes - len(self.tail[0]) >= _LARGEST_BGZF_BLOCK:
                self._tail_bytes -= len(self.tail.popleft())
        return count


class _Streams(io.RawIOBase):
    """Compressed streams end to end. Python's own readers take a damaged later one for the end."""

    def __init__(self, source: _Source, decompressor: Callable[[], Any]) -> None:
        self._source, self._new_stream, self._stream = source, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._stream.eof:
                packed = self._stream.unused_data
                while not (packed := packed.lstrip(b"\0")):  # xz and tape drives pad with zeros.
                    if not (packed := self._source.read(_CHUNK_BYTES)):
                        return 0
                self._stream = self._new_stream()
            elif self._stream.needs_input and not (packed := self._source.read(_CHUNK_BYTES)):
                raise EOFError
            if content := self._stream.decompress(packed, len(buffer)):
                buffer[: len(content)] = content
                return len(content)
