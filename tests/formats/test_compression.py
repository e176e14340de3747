"""A compressed file is read whole or refused, from a path or a pipe."""

import bz2
import gzip
import io
import lzma
import random
import struct
import subprocess
import sys
import zlib

import pytest

from viterbio.errors import FormatError
from viterbio.formats.text import open_bytes

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FIRST, SECOND = b">a\nACGTTGCA\n", b">b\nGGGCCCAT\n"


def bgzf_block(data):
    packed = zlib.compress(data, wbits=-15)
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
    return header + packed + struct.pack("<II", zlib.crc32(data), len(data))


def checked_zstd(data):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


def pzstd(data):
    return struct.pack("<III", 0x184D2A50, 4, len(frame := checked_zstd(data))) + frame


PACKERS = {
    "gzip": gzip.compress,
    "bgzip": lambda data: bgzf_block(data) + bgzf_block(b""),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": checked_zstd,
    "pzstd": pzstd,
}


class Trickle(io.RawIOBase):
    """A pipe whose writer sends a few bytes at a time."""

    def __init__(self, data):
        self.data, self.step = io.BytesIO(data), 1 + len(data) // 1000

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[: self.step])


@pytest.fixture(params=["path", "pipe"])
def read(request, tmp_path, monkeypatch):
    def read(data, size=-1):
        (path := tmp_path / "input").write_bytes(data)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Trickle(data))))
        with open_bytes(path if request.param == "path" else "-") as stream:
            return stream.read(size)

    return read


@pytest.fixture(params=PACKERS)
def pack(request):
    return PACKERS[request.param]


def test_joined_and_padded_streams_are_one_file(read, pack):
    long = bytes(random.Random(0).choices(b"ACGT", k=60_000))
    parts = [FIRST, b"", *[long] * 10, SECOND]
    assert read(b"".join(map(pack, parts)) + bytes(8)) == b"".join(parts)


def test_every_cut_within_a_later_stream_is_refused(read, pack):
    first, second = pack(FIRST), pack(SECOND)
    for length in range(1, len(second)):
        with pytest.raises(FormatError, match=r"cut short|damaged"):
            read(first + second[:length])


def test_no_changed_byte_changes_the_text(read, pack):
    data, refused = pack(FIRST) + pack(SECOND), 0
    for place in range(len(pack(FIRST)), len(data)):
        try:
            assert read(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]) == FIRST + SECOND
        except FormatError:
            refused += 1
    assert refused > 15


@pytest.mark.parametrize("junk", [b"x", SECOND, bytes(100_000) + SECOND], ids=["byte", "text", "hole"])
def test_what_follows_the_last_stream_is_refused(read, pack, junk):
    with pytest.raises(FormatError, match=r"cut short|damaged"):
        read(pack(FIRST) + junk)


@pytest.mark.parametrize("blocks", [1, 2, 40])
def test_bgzf_needs_its_closing_block(read, blocks):
    text = bytes(random.Random(0).choices(range(1, 256), k=65_000))
    data = bgzf_block(text) * blocks
    for cut in (data, gzip.compress(FIRST) + data, data + bytes(100)):
        with pytest.raises(FormatError, match="cut short"):
            read(cut)
    assert read(data + bgzf_block(b"") + gzip.compress(FIRST)) == text * blocks + FIRST


def test_a_reader_that_stops_early_still_meets_the_checksum(read):
    with pytest.raises(FormatError, match="damaged"):
        read(gzip.compress(FIRST * 100_000)[:-8] + bytes(8), size=5)


@pytest.mark.parametrize("length", [1, 65_535, 65_536, 200_000])
def test_a_zero_byte_may_only_end_a_file(read, length):
    text = b"A" * length
    assert read(text + b"\0") == text
    for after in (b"\0\0", b"\0A"):
        with pytest.raises(
            FormatError, match="binary" if length == 1 else f"after {length:,} bytes.*zero bytes"
        ):
            read(text + after)


@pytest.mark.parametrize("redirection", ["<&-", "0>/dev/null"])
def test_a_closed_standard_input_gives_one_message(redirection):
    command = ["sh", "-c", f'"$0" -m viterbio score gc-toy - {redirection}', sys.executable]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("error: standard input")
