import csv
import sys

import numpy as np
import pybigtools
import pytest

from viterbio.errors import FormatError, ViterbioError
from viterbio.formats import rows, tsv
from viterbio.formats.labels.gff3 import format_gff3
from viterbio.formats.labels.label_fasta import format_label_fasta, label_characters
from viterbio.formats.rows import Choices, Intervals, format_rows
from viterbio.formats.tracks.bigwig import write_bigwig


def intervals(names, codes, starts, ends):
    return Intervals(Choices(names, np.array(codes)), np.array(starts), np.array(ends))


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_rows_match_python_formatting(count, monkeypatch):
    monkeypatch.setattr(rows, "_CHUNK_BYTES", 1000)
    rng = np.random.default_rng(count)
    texts, codes = ["a", "naïve name", "chr10"], rng.integers(0, 3, count, np.uint8)
    numbers = 10 ** rng.integers(0, 13, count) - rng.integers(0, 2, count)
    shares = np.clip(rng.normal(0.5, 0.5, (count, 2)), 0, 1)
    expected = "".join(
        f"{texts[code]}\t{number}\t{a:.6f}\t{b:.6f}\n"
        for code, number, (a, b) in zip(codes, numbers, shares, strict=True)
    )
    assert b"".join(format_rows(Choices(texts, codes), numbers, shares)).decode() == expected


def test_gff3_counts_from_one_and_escapes():
    chunks = format_gff3(intervals(["#c;1=é%~|"], [0], [0], [5]), Choices(["a;b=c,d & 5%"], np.array([0])))
    assert b"".join(chunks).decode().split("\t") == [
        *("%23c%3B1%3D%C3%A9%25%7E|", "viterbio", "region", "1", "5", ".", ".", "."),
        "Name=a%3Bb%3Dc%2Cd %26 5%25\n",
    ]


def test_tsv_fields_stay_text():
    line = tsv.format_line(["=1+1", "@x", "+", '"open', "a\tb", "plain, text"]).decode()
    assert next(csv.reader([line], delimiter="\t")) == ["'=1+1", "'@x", "+", '"open', "a\tb", "plain, text"]


def test_label_fasta_wraps_and_marks_what_is_unlabelled():
    codes = np.array([0] * 61 + [1, 2], np.uint16)
    text = b"".join(format_label_fasta(["a", "b"], np.array([0, 61, 63]), codes, ["exon", "intron"]))
    assert text == b">a\n" + b"e" * 60 + b"\ne\n>b\ni?\n"


@pytest.mark.parametrize("labels", [["intron", "intergenic"], [">"], ["?x"], ["é"]])
def test_label_fasta_needs_one_character_for_each_label(labels):
    with pytest.raises(FormatError, match="first character"):
        label_characters(labels)


def test_bigwig_holds_records_in_any_order(tmp_path):
    blocks = [
        (intervals(["z"], [0], [0], [5]), np.array([0.25])),
        (intervals(["z", "a"], [0, 1], [7, 0], [9, 3]), np.array([0.5, 1.0])),
    ]
    write_bigwig(path := tmp_path / "track.bw", blocks, {"z": 9, "a": 3})
    with pybigtools.open(str(path)) as track:
        assert track.chroms() == {"z": 9, "a": 3}
        assert list(track.records("z")) == [(0, 5, 0.25), (7, 9, 0.5)]
        assert list(track.records("a")) == [(0, 3, 1.0)]


@pytest.mark.parametrize("blocks", [[], [(intervals(["r0"], [0], [0], [5]), np.array([0.5]))]])
def test_bigwig_refuses_more_records_than_it_can_count(tmp_path, blocks):
    with pytest.raises(FormatError, match="at most 65,535 records"):
        write_bigwig(tmp_path / "track.bw", blocks, {f"r{number}": 9 for number in range(65_536)})
    assert not list(tmp_path.iterdir())


def test_a_bigwig_that_fails_leaves_no_file(tmp_path):
    unsorted = [(intervals(["a"], [0, 0], [5, 0], [9, 3]), np.array([0.5, 1.0]))]
    with pytest.raises(FormatError, match="could not be written"):
        write_bigwig(tmp_path / "track.bw", unsorted, {"a": 9})
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pybigtools", None)
    with pytest.raises(ViterbioError, match="-m pip install 'pybigtools>="):
        write_bigwig(tmp_path / "track.bw", [], {})
