import bz2
import gzip
import lzma
import os
from pathlib import Path

import pytest
from Bio import bgzf

import viterbio as vb
from viterbio.formats.output import write_file


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def chunks():
        yield b"half"
        raise KeyboardInterrupt

    (path := tmp_path / "out.bed").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_file(path, chunks())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_gz_name_compresses(tmp_path):
    write_file(path := tmp_path / "out.bed.gz", [b"a", b"b"])
    assert gzip.decompress(path.read_bytes()) == b"ab"


def test_permissions_are_those_of_an_ordinary_write(tmp_path):
    (usual := tmp_path / "usual").touch()
    write_file(path := tmp_path / "out", [b"a"])
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o600)
    write_file(path, [b"b"])
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_symbolic_link_is_followed(tmp_path):
    (link := tmp_path / "link").symlink_to("target")
    write_file(link, [b"a"])
    assert link.is_symlink()
    assert (tmp_path / "target").read_bytes() == b"a"


def test_a_named_pipe_is_written_into(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(path, [b"a"])
        assert reader.read() == b"a"
    assert path.is_fifo()


def test_an_open_descriptor_keeps_its_file(tmp_path):
    with (path := tmp_path / "log").open("ab", buffering=0) as log:
        log.write(b"a")
        write_file(f"/dev/fd/{log.fileno()}", [b"b"])
        log.write(b"c")
    assert path.read_bytes() == b"abc"


def test_a_missing_folder_is_reported_under_the_name_given(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        write_file(path := tmp_path / "nowhere" / "out", [b"a"])
    assert raised.value.filename == str(path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_names_the_file():
    with pytest.raises(OSError, match=r"No space.*/dev/full"):
        write_file("/dev/full", [b"a"])


@pytest.mark.parametrize(("ending", "module"), [("GZ", gzip), ("Bz2", bz2), ("XZ", lzma), ("BGZ", gzip)])
def test_endings_compress_in_any_case(tmp_path, ending, module):
    write_file(path := tmp_path / f"out.bed.{ending}", [b"a", b"b"])
    assert module.decompress(path.read_bytes()) == b"ab"


def test_bgz_is_in_blocks_and_ends_with_an_empty_one(tmp_path):
    data = b"chr1\t0\t5\tH\n" * 10_000
    write_file(path := tmp_path / "out.bed.bgz", [data])
    with path.open("rb") as file:
        *sizes, last = (size for *_, size in bgzf.BgzfBlocks(file))
    assert (len(sizes), sum(sizes), last) == (2, len(data), 0)
    assert gzip.decompress(path.read_bytes()) == data


def test_damage_to_our_zstandard_is_noticed(tmp_path):
    write_file(path := tmp_path / "a.fa.zst", [b">a\nGATTACA\n"])
    path.write_bytes(path.read_bytes().replace(b"GATTACA", b"GATTAGA"))
    with pytest.raises(vb.FormatError):
        list(vb.read_sequences(path))
