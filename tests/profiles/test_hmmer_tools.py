"""HMMER2, binary and pressed files, and the programs that build and keep profiles, beside HMMER's own."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import viterbio as vb
from tests.formats.samples import BINARY_PROFILE, DNA, HMMER2
from viterbio.profiles.formats.hmmer3 import format_profile

PFAM = Path(__file__).resolve().parents[2] / "examples/pfam.hmm"
FAMILY = """# STOCKHOLM 1.0
#=GF DE a toy
one   MKWCHEYPFDGR..NWCQHMYT
two   MKWCHDYPFEGRaaNWCQHMYS
three MRWCHEYP-DGK..NWCEHMYT
part  ------YPFDGK..N-------
#=GC RF .xxxxxxxxxxx..xxxxxxxx
//
"""


@pytest.fixture
def files(cli):
    shutil.copy(PFAM, "lib.hmm")
    Path("toy.sto").write_text(FAMILY)
    Path("s.fa").write_text(">a x\nGGMKWCHEYPFDGRKKKNWCQHMYTAA\n>bb y\nWCHEYPDGRNWCQ\n")
    Path("keys").write_text("# mine\r\nTetR_N x\r\n\r\nPF00462.27\r\n")


@pytest.fixture
def hmmer(files):
    if not shutil.which("hmmconvert"):
        pytest.skip("HMMER is not installed")
    return lambda line, check=True: subprocess.run(
        line.split(), capture_output=True, text=True, check=check, timeout=20
    )


def ours(cli, line):
    run = cli("hmmer", *line.split())
    assert run.status == 0, run.err
    return run.out


def body(text):
    return [
        line
        for line in text.splitlines()
        if not re.match(r"HMMER3|# (hmm|HMMER|Copy|Free|This|It |CPU)", line)
    ]


def assert_close(one, other):
    for field in ("match", "insert", "transitions"):
        np.testing.assert_allclose(getattr(one, field), getattr(other, field), atol=2e-3)
    np.testing.assert_allclose(one.calibration, other.calibration, atol=0.05)
    for field in ("name", "accession", "cutoffs", "reference", "checksum", "sequence_count"):
        assert getattr(one, field) == getattr(other, field)
    assert np.array_equal(one.columns, other.columns)


def test_hmmer2_is_read_as_hmmconvert_reads_it(hmmer):
    Path("old.hmm").write_bytes(hmmer("hmmconvert -2 lib.hmm").stdout.encode())
    Path("dna.hmm").write_bytes(HMMER2)
    for name in ("old.hmm", "dna.hmm"):
        Path("new.hmm").write_text(hmmer(f"hmmconvert {name}").stdout)
        for pair in zip(vb.read_profiles(name), vb.read_profiles("new.hmm"), strict=True):
            assert_close(*pair)


def test_a_library_that_hmmer_pressed_is_read_without_its_text(hmmer):
    hmmer("hmmpress lib.hmm")
    Path("lib.hmm").unlink()
    for name in ("lib.hmm", "lib.hmm.h3m", "."):
        for pair in zip(vb.read_profiles(name), vb.read_profiles(PFAM), strict=True):
            assert_close(*pair)


def test_hmmer_uses_or_refuses_what_we_press(cli, hmmer):
    Path("e.fa").write_text(ours(cli, "hmmemit -c lib.hmm"))
    before = hmmer("hmmsearch lib.hmm e.fa").stdout
    ours(cli, "hmmpress lib.hmm")
    after = hmmer("hmmsearch lib.hmm e.fa").stdout
    assert re.sub("#.*", "", after) == re.sub("#.*", "", before)
    assert hmmer("hmmfetch lib.hmm PF00440.26").stdout == hmmer(f"hmmfetch {PFAM} TetR_N").stdout
    assert hmmer("hmmscan lib.hmm e.fa", check=False).returncode != 0


def test_newer_text_wins_and_a_cut_copy_is_refused(cli, files):
    keys = vb.press_profiles("lib.hmm")
    assert "give -f" in cli("hmmer", "hmmpress", "lib.hmm").err
    Path("lib.hmm").write_bytes(format_profile(vb.read_profile(PFAM, "TetR_N")))
    os.utime("lib.hmm.h3m", (0, 0))
    assert vb.read_profile("lib.hmm").name == "TetR_N"
    with pytest.warns(vb.ViterbioWarning, match="newer"):
        assert vb.read_profile("lib.hmm.h3m").name == "TetR_N"
    Path("lib.hmm").unlink()
    for size in (keys[2].offset + 99, keys[2].offset):
        os.truncate("lib.hmm.h3m", size)
        with pytest.raises(vb.FormatError, match="cut short"):
            list(vb.read_profiles("lib.hmm"))


def test_a_mangled_binary_file_works_or_is_refused(cli):
    Path("dna.fa").write_bytes(DNA)
    rng, statuses = random.Random(0), set()
    for _ in range(200):
        at = rng.randrange(len(BINARY_PROFILE))
        Path("x").write_bytes(
            BINARY_PROFILE[:at] + rng.randbytes(1) + BINARY_PROFILE[at + rng.choice([1, 1, 1, 0, 999]) :]
        )
        run = cli(*rng.choice(["hmmer hmmstat x", "hmmer hmmalign x dna.fa"]).split())
        statuses.add((run.status, run.err.count("error: ")))
    assert statuses == {(0, 0), (1, 1)}


@pytest.mark.parametrize(
    "options",
    [
        "-n x",
        "--hand --amino --cpu 1",
        "--wnone --symfrac 0.2",
        "--enone --fragthresh 0.1",
        "--eset 1.5 --seed 7",
        "--ere 2.8",
    ],
)
def test_hmmbuild(cli, hmmer, options):
    line = f"hmmbuild {options} -O saved.sto toy.hmm toy.sto"
    report, theirs = hmmer(line).stdout, vb.read_profile("toy.hmm")
    assert body(ours(cli, line)) == body(report)
    assert_close(vb.read_profile("toy.hmm"), theirs)
    assert np.array_equal(
        next(vb.read_alignments("saved.sto")).reference_columns().nonzero()[0], theirs.columns
    )


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"hmmalign --outformat {name} toy.hmm s.fa"
            for name in ("Pfam", "afa", "A2M", "SELEX", "PSIBLAST")
        ),
        "hmmalign --trim --informat fasta toy.hmm s.fa",
        "hmmalign --mapali toy.sto --outformat afa toy.hmm s.fa",
        "hmmstat lib.hmm",
        "hmmemit -c lib.hmm",
        "hmmemit -C --minl 0.2 --minu 0.5 lib.hmm",
        "hmmfetch lib.hmm PF00550.28",
        "hmmfetch -O lib.hmm TetR_N",
        "hmmfetch -f lib.hmm keys",
        "hmmfetch -f -o out lib.hmm keys",
    ],
)
def test_the_output_is_hmmers(cli, hmmer, line):
    hmmer("hmmbuild toy.hmm toy.sto")
    assert body(ours(cli, line)) == body(hmmer(line).stdout)


def test_hmmer_fetches_by_our_index(cli, hmmer):
    ours(cli, "hmmfetch --index lib.hmm")
    assert body(ours(cli, "hmmfetch -f lib.hmm keys")) == body(hmmer("hmmfetch -f lib.hmm keys").stdout)


def test_outputs_are_plain_text_under_any_name(cli, files):
    ours(cli, "hmmbuild -o /dev/null toy.gz toy.sto")
    ours(cli, "hmmalign -o out.afa.gz toy.gz s.fa")
    assert Path("toy.gz").read_text().startswith("HMMER3/f")
    assert Path("out.afa.gz").read_text().startswith("# STOCKHOLM")


def test_profile_align_pads_afa_with_dots(cli, files):
    ours(cli, "hmmbuild toy.hmm toy.sto")
    assert (
        "..--WCHEYP-DGR...NWCQ----..\n"
        in cli("profile", "align", "toy.hmm", "s.fa", "--outformat", "afa").out
    )


def test_draws_follow_the_profile(cli, files):
    profile = vb.read_profile(PFAM, "TetR_N")
    alignment = vb.emit_alignment(profile, 2000, seed=1)
    drawn = [record.sequence.decode() for record in vb.emit_sequences(profile, 2000, seed=1)]
    assert [re.sub("[-.]", "", alignment[row]).upper() for row in range(2000)] == drawn
    matches = alignment.rows[:, alignment.reference_columns()]
    shares = (matches[..., None] == list(profile.symbols.encode())).mean(axis=0)
    np.testing.assert_allclose(shares, profile.match * profile.occupancy()[:, None], atol=0.05)
    line = "hmmemit -p -L 50 -N 3 --seed 5 lib.hmm"
    assert ours(cli, line) == ours(cli, line) != ours(cli, "hmmemit -N 3 --seed 5 lib.hmm")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hmmfetch -o out lib.hmm TetR", "Did you mean 'TetR_N'"),
        ("hmmbuild --wblosum out toy.sto", "--wblosum"),
        ("hmmbuild --informat afa out toy.sto", "is stockholm"),
        ("hmmbuild toy.sto toy.sto", "is an input"),
        ("hmmalign -o out lib.hmm s.fa", "several profiles"),
    ],
)
def test_refusals(cli, files, line, message):
    run = cli("hmmer", *line.split())
    assert (run.status, message in run.err, Path("out").exists()) == (1, True, False)


def test_case_marks_columns_only_in_a2m(cli, files):
    for name in ("masked.afa", "masked.a2m"):
        Path(name).write_text(">a\nMKWCheypFDGR\n>b\nMRWChdypFDGK\n")
    for line in ("masked.afa", "--informat afa masked.a2m"):
        *options, name = line.split()
        run = cli("hmmer", "hmmbuild", "--hand", *options, "x.hmm", name)
        assert run.status == 1
        assert "RF" in run.err
    for line in ("x.hmm masked.a2m", "--informat a2m x.hmm masked.afa"):
        ours(cli, f"hmmbuild --hand {line}")
        assert len(vb.read_profile("x.hmm")) == 8


def test_a_single_sequence_names_its_profile(cli, files):
    Path("one.fa").write_text(">toy\nMKWCHEYPFDGR\n")
    ours(cli, "hmmbuild --singlemx x.hmm one.fa")
    assert vb.read_profile("x.hmm").name == "toy"
