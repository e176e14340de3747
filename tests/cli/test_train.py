import signal
import subprocess
import sys
from pathlib import Path

import pytest

import viterbio as vb
from tests.problems import LAMBDA


@pytest.fixture
def files(cli):
    Path("x.fa").write_text(">a\nGGCCATAT\n>b\nATGC\n")
    Path("x.bed").write_text("a\t0\t4\tH\nb\t2\t4\tH\n")
    return "train", "gc-toy", "x.fa", "--labels", "x.bed", "--background", "L", "-o", "m.toml"


def test_labels_give_the_counts_with_pseudocounts(cli, files):
    run = cli(*files)
    assert (run.status, run.out) == (0, "")
    assert "round 0: objective" in run.err
    assert "converged after 2 rounds" in run.err
    assert "9 free parameters, AIC" in run.err
    model = vb.load("m.toml")
    assert model.emissions[0].tolist() == [0.1, 0.4, 0.4, 0.1]
    assert model.transitions[0] == pytest.approx([5 / 7, 2 / 7])
    assert {"method": "baum-welch", "converged": True, "symbols": 12}.items() <= model.training.items()


@pytest.mark.parametrize(
    "text", ["a\t2\nb\t0\n", "\ufeffrecord,weight\r\n\r\na,2\r\nb,0\r\nc,1", '"a";2\n"b";0\n']
)
def test_weights_and_freezing(cli, files, text):
    Path("w").write_bytes(text.encode())
    assert cli(*files, "--weights", "w", "--freeze", "emit", "--method", "viterbi").status == 0
    model = vb.load("m.toml")
    assert model.transitions[0].tolist() == [0.7, 0.3]
    assert model.start.tolist() == [0.75, 0.25]
    assert model.emissions.tolist() == vb.load("gc-toy").emissions.tolist()
    assert not model.frozen


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1\n", "w has no weight for record 'b'"),
        ("a 1\nb -1\n", "w, line 2: expected"),
        ("a\t0,5\nb\t1\n", "w, line 1: expected"),
        ("a 1\na 2\n", "two weights"),
    ],
)
def test_bad_weights(cli, files, text, message):
    Path("w").write_text(text)
    run = cli(*files, "--weights", "w")
    assert run.status == 1
    assert message in run.err
    assert not Path("m.toml").exists()


def test_validation(cli, files):
    assert ", validation -" in cli(*files, "--hold-out", "0.5").err
    assert vb.load("m.toml").training["sequences"] == 1
    Path("v.fa").write_text(">c\nGCGE\n")
    Path("v.bed").write_text("c\t0\t4\tH\n")
    assert cli(*files, "--validation", "v.fa").status == 2
    run = cli(*files, "--validation", "v.fa", "--validation-labels", "v.bed")
    assert run.err.startswith("error: v.fa, record 'c', position 4: 'E'")


def test_labels_that_no_path_has_name_the_record(cli):
    Path("x.fa").write_text(">a\nCGT\n>b\nCGT\n")
    Path("y.fa").write_text(">a\nedi\n>b\neii\n")
    run = cli("train", "donor-toy", "x.fa", "--labels", "y.fa")
    assert (run.status, run.out) == (1, "")
    assert run.err.startswith("error: x.fa, record 'b', position 2: no path")


def test_running_out_of_rounds_is_said(cli):
    assert "not converged after 3 rounds" in cli("train", "gc-toy", LAMBDA, "--max-iterations", 3).err


def test_an_output_that_cannot_be_written_is_refused_before_training(cli, files):
    assert cli(*files, "-o", "nowhere/m.toml").err == "error: nowhere/m.toml: No such file or directory\n"
    assert "is an input" in cli(*files, "-o", "x.bed").err
    assert "End its name in .toml" in cli(*files, "-o", "m.json").err
    assert "End its name in .toml" in cli("init", "--alphabet", "dna", "--states", 2, "-o", "m.hmm").err


def test_init_and_train_find_runs_that_lack_a_rare_symbol(cli):
    Path("x.fa").write_text(">chr\n" + (("o" * 99 + "h") * 80 + "o" * 4000) * 5 + "\n")
    cli("init", "--alphabet", "o,h", "--states", 2, "-o", "start.toml")
    assert "\nconverged after" in cli("train", "start.toml", "x.fa", "-o", "m.toml").err
    assert len(cli("decode", "m.toml", "x.fa").out.splitlines()) == 10
    (record,) = vb.read_sequences("x.fa")
    assert vb.load("m.toml") == vb.train(vb.starting_model(["o", "h"], 2), [record.sequence]).model


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_sigterm_save_the_best_model_so_far(tmp_path, ending):
    command = [
        "train",
        "gc-toy",
        LAMBDA,
        "--tolerance",
        "0",
        "--max-iterations",
        "50000",
        "-o",
        tmp_path / "m",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "viterbio", *command],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        next(line for line in process.stderr if line.startswith("round") and not line.startswith("round 0"))
        process.send_signal(ending)
        assert "interrupted: saved round" in process.stderr.read()
    assert process.returncode == 128 + ending
    assert vb.load(tmp_path / "m").training["rounds"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--weights", "heavy"], "heavy, line 1: expected a name and a weight from 0 to 1e+100"),
        (["--pseudocount", "1e308"], "pseudocount may be at most 1e+100"),
    ],
)
def test_amounts_that_would_overflow_get_one_error(cli, options, message):
    Path("heavy").write_text("sequence 1e308\n")
    run = cli("train", "gc-toy", "-s", "GCAT", *options)
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert message in run.err
