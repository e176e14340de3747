from pathlib import Path

import pytest

import viterbio as vb
from tests.problems import LAMBDA


def test_gcat_by_hand(cli):
    run = cli("explain", "gc-toy", "-s", "GCAT", "--arithmetic")
    assert (run.status, run.err) == (0, "")
    assert "V(2, H) = max(0.2 × 0.7, 0.05 × 0.4) × 0.4 = 0.056\n" in run.out
    assert "L  0.05   0.006 ←H    0.00672 ←H *  0.0016128 ←L *\n" in run.out


@pytest.mark.parametrize(
    ("name", "part"),
    [("a.md", "| H | **0.2** |"), ("a.tex", r"H & \textbf{0.2} &"), ("a.html", "<b>0.2</b>")],
)
def test_the_name_of_the_output_chooses_the_format(cli, name, part):
    assert cli("explain", "gc-toy", "-s", "GCAT", "-o", name).status == 0
    assert part in Path(name).read_text(encoding="utf-8")


def test_a_window_at_the_end_of_a_genome(cli):
    run = cli("explain", "gc-toy", LAMBDA, "--table", "forward", "--logs", "--window", "48,501-50,000")
    total = vb.log_likelihood(vb.load("gc-toy"), next(iter(vb.read_sequences(LAMBDA))).sequence)
    assert "positions 48,501 to 48,502 of 48,502" in run.out
    assert float(run.out.split()[-1]) == pytest.approx(total, abs=1e-6)


def test_each_record_has_a_table_and_all_share_the_round(cli):
    Path("two.fa").write_text(">one\nGC\n>t\x1bwo\nAT\n")
    out = cli("explain", "gc-toy", "two.fa", "--table", "viterbi", "--baum-welch").out
    assert (out.count("Viterbi table"), out.count("Baum-Welch")) == (2, 1)
    assert "Record t\\x1bwo" in out
    starts = [float(line.split()[4]) for line in out.splitlines() if line.startswith("start")]
    assert sum(starts) == pytest.approx(2, abs=1e-5)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["gc-toy", "in.fa", "--window", "5-2"], "not FIRST-LAST"),
        (["gc-toy", "in.fa", "--window", "0-2"], "not FIRST-LAST"),
        (["gc-toy", "in.fa", "--window", "5-6"], "in.fa, record 'bad': the window starts after"),
        (["gc-toy", "in.fa", "--pseudocount", "1"], "needs --baum-welch"),
        (["donor-toy", "in.fa"], "in.fa, record 'bad', position 4"),
        (["donor-toy", "in.fa", "--baum-welch"], "in.fa, record 'bad', position 4"),
        (["gc-toy", "-s", "", "--baum-welch"], "at least one sequence"),
        (["gc-toy", "-s", "GCET"], "position 3: 'E'"),
    ],
)
def test_bad_input_gets_one_error_and_no_file(cli, args, message):
    Path("in.fa").write_text(">good\nCAGTAA\n>bad\nCCCC\n")
    run = cli("explain", *args, "-o", "out.txt")
    assert (run.status != 0, run.err.count("error:")) == (True, 1)
    assert message in run.err
    assert not Path("out.txt").exists()


def test_an_input_is_never_overwritten(cli):
    Path("in.fa").write_text(">one\nGC\n")
    assert cli("explain", "gc-toy", "in.fa", "-o", "in.fa").status == 1
    assert Path("in.fa").read_text() == ">one\nGC\n"
