import gzip
from pathlib import Path

import pytest

import viterbio as vb
from viterbio.profiles.formats.hmmer3 import format_profile

ROWS = ["MKWCHEYPFDGRNWCQHMYT", "MKWCHDYPFEGRNWCQHMYS", "MRWCHEYPYDGKNWCEHMYT"]
FASTA = "".join(f">s{number}\n{row}\n" for number, row in enumerate(ROWS))
STOCKHOLM = "# STOCKHOLM 1.0\n" + "".join(f"s{number} {row}\n" for number, row in enumerate(ROWS)) + "//\n"


def test_the_file_names_a_profile_that_has_no_id(cli):
    Path("my toy.afa.gz").write_bytes(gzip.compress(FASTA.encode()))
    expected = vb.build_profile(vb.Alignment.from_rows(ROWS), name="my_toy")
    assert cli("profile", "build", "my toy.afa.gz") == (0, format_profile(expected).decode(), "")


def test_each_alignment_gives_a_profile_on_any_number_of_threads(cli):
    Path("all.sto").write_text(STOCKHOLM * 2 + STOCKHOLM.replace("s0", "#=GF ID last\ns0"))
    assert cli("profile", "build", "all.sto", "--threads", 2, "-o", "out.hmm").status == 0
    assert [profile.name for profile in vb.read_profiles("out.hmm")] == ["all", "all_2", "last"]
    assert cli("profile", "build", "all.sto", "--threads", 1).out == Path("out.hmm").read_text()


def test_single_sequences(cli):
    Path("one.fa").write_text(f">query\n{ROWS[0]}\n")
    one = format_profile(vb.build_profile_from_sequence(ROWS[0], name="query")).decode()
    assert cli("profile", "build", "one.fa").out == one
    Path("many.fa").write_text(f">like_dna\n{'GA' * 15}\n{FASTA}")
    assert cli("profile", "build", "--single", "many.fa", "-o", "out.hmm").status == 0
    profiles = [(len(profile), profile.alphabet.name) for profile in vb.read_profiles("out.hmm")]
    assert profiles == [(30, "protein"), *[(20, "protein")] * 3]


@pytest.mark.parametrize(
    ("text", "args", "message"),
    [
        (FASTA + ">short\nMKW\n", [], "in: the sequences are not aligned"),
        (STOCKHOLM + STOCKHOLM.replace("MR", "M?"), [], "in, alignment 2: row 's2', position 2"),
        (FASTA + ">empty\n", ["--single"], "in, record 'empty'"),
        (STOCKHOLM * 2, ["-n", "x"], "names one profile"),
        (STOCKHOLM, ["--hand"], "RF line"),
        (FASTA, ["--single", "--hand"], "does not go with --single"),
        (FASTA, ["-o", "in"], "is an input"),
    ],
)
def test_a_fault_gives_one_message_and_no_file(text, args, message, cli):
    Path("in").write_text(text)
    run = cli("profile", "build", "in", "-o", "out.hmm", *args)
    assert run.status != 0
    assert message in run.err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("in", text)]
