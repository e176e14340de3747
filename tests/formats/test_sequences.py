import bz2
import gzip
import lzma
import random

import pytest

from viterbio.errors import FormatError
from viterbio.formats.sequences import fasta
from viterbio.formats.sequences.reading import read_sequences
from viterbio.sequences.record import Record

FASTA = b">a.1 first one\nACGTAC\nGTnn\n>b\nTTGA\n"
RECORDS = [Record("a.1", "first one", b"ACGTACGTnn"), Record("b", "", b"TTGA")]
FASTQ = b"@a.1 first one\nACGTACGTnn\n+\n@IIIIIIIII\n@b\nTTGA\n+b\n>III\n"
GENBANK = b"""\
LOCUS       TOY                       12 bp    DNA     linear   PHG 01-JAN-2000
DEFINITION  A toy.
ACCESSION   X00001
VERSION     X00001.2
FEATURES             Location/Qualifiers
     source          1..12
ORIGIN
        1 acgtacgtac gt
//
"""
WAYS_TO_SAVE = {
    "plain": lambda data: data,
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "blank lines around": lambda data: b"\n \n" + data + b"\n\n",
    "no final newline": bytes.rstrip,
    "gzip": gzip.compress,
    "gzip in blocks": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + gzip.compress(b""),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}


@pytest.fixture
def read(tmp_path):
    def read(data, letters=()):
        (path := tmp_path / "my seqs").write_bytes(data)
        return list(read_sequences(path, letters))

    return read


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize(
    ("data", "records"),
    [
        (FASTA, RECORDS),
        (FASTQ, RECORDS),
        (GENBANK * 2, [Record("X00001.2", "A toy", b"ACGTACGTACGT")] * 2),
        (b"  1 acgt acgt\n  9 ac\n", [Record("sequence", "", b"acgtacgtac")]),
    ],
    ids=["fasta", "fastq", "genbank", "bare"],
)
def test_every_format_reads_however_it_was_saved(read, data, records, way):
    assert read(WAYS_TO_SAVE[way](data)) == records


@pytest.mark.parametrize("block_size", [*range(10, 30), 1000])
def test_layout_is_dropped_wherever_blocks_end(read, monkeypatch, block_size):
    monkeypatch.setattr(fasta, "BLOCK_SIZE", block_size)
    text = ";old\n> a.1  first one \n\n  1 ACG\u00a0TAC\t6\n;a > remark that is long\nGTnn\n\ufeff  >b\nTT GA"
    assert read(text.encode()) == RECORDS


@pytest.mark.parametrize("seed", range(10))
def test_written_fasta_reads_back(read, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(fasta, "BLOCK_SIZE", rng.randint(1, 200))
    records = [
        Record(
            f"r{i}", "x>;" * rng.randint(0, 40), bytes(rng.choices(b"ACGT", k=rng.choice([0, 1, 60, 500])))
        )
        for i in range(30)
    ]
    pairs = [(f"{record.name} {record.description}", record.sequence) for record in records]
    assert read(b"".join(fasta.format_fasta(pairs))) == records


def test_odd_headers_keep_their_records(read):
    records = read(b">a caf\xe9\nAC\n>\nGT\n>empty")
    assert [(r.name, r.sequence) for r in records] == [("a", b"AC"), ("unnamed_2", b"GT"), ("empty", b"")]


def test_digits_and_spaces_are_kept_where_the_alphabet_needs_them(read):
    assert read(b"316 6\n52\n", "123456")[0].sequence == b"316652"
    assert read(b">days\nsun rain\nsun\n", ["sun", "rain"])[0].sequence.split() == [b"sun", b"rain", b"sun"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n", "holds no sequences"),
        (b"1 0 100\n", "only numbers"),
        (b"\nchr1\t0\t100\n", "line 2: 'chr1.* is not sequence"),
        (b"ACGT\n<html>\n", "line 2: '<html>' is not sequence"),
        (b"My genes\n\n" + FASTA, "line 3: the first FASTA header comes after other text"),
        (FASTA.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(FASTA)[:-12], "cut short"),
        (gzip.compress(FASTQ * 5000)[:-12], "cut short"),
        (gzip.compress(FASTA)[:-8] + bytes(8), "damaged"),
        (lzma.compress(FASTA)[:30] + bytes(60), "damaged"),
        (FASTQ[:-3], "record 2: not valid FASTQ"),
        (GENBANK[:-7], "record 'X00001.2': the LOCUS line gives a length of 12"),
        (GENBANK[:150], "record 1: not valid GenBank"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(read, data, message):
    with pytest.raises(FormatError, match=f"my seqs.*{message}"):
        read(data)


@pytest.mark.parametrize("data", [FASTA, FASTQ, GENBANK], ids=["fasta", "fastq", "genbank"])
def test_a_mangled_file_reads_or_is_refused(read, data):
    rng, outcomes = random.Random(0), set()
    for _ in range(300):
        cut = rng.randrange(len(data))
        mangled = data[:cut] + bytes(rng.choices(b"\n >@;/+1\0\xff", k=2)) + data[cut + rng.randrange(20) :]
        try:
            outcomes.add(type(read(mangled)))
        except FormatError:
            outcomes.add(FormatError)
    assert outcomes == {list, FormatError}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("     12 ACGTACGT\n     30 GGCCGGCC\n", "row of a table"),
        ("ACGTACGT 12\nGGCCGGCC 30\n", "row of a table"),
        (">P1;a\nMy protein kinase\nMQIFVKTLTGK\n", "cut short"),
    ],
)
def test_counts_and_titles_are_not_taken_for_sequence(tmp_path, text, cause):
    (path := tmp_path / "in.txt").write_text(text)
    with pytest.raises(FormatError, match=cause):
        list(read_sequences(path))


def test_biomart_has_no_sequence_for_some_records(tmp_path):
    (path := tmp_path / "mart.fa").write_text(">a\nSequence unavailable\n>b\nSEQ\n>c\nSequence unavailable")
    assert [record.sequence for record in read_sequences(path)] == [b"", b"SEQ", b""]
