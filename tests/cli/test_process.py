"""What only a real process shows: pipes, signals, terminals and imports."""

import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import numba
import pytest

from viterbio import progress
from viterbio.cli import terminal
from viterbio.cli.main import viterbio

COMMAND = [sys.executable, "-m", "viterbio"]


@pytest.mark.parametrize("name", viterbio.commands)
def test_help_has_an_example(cli, name):
    run = cli(name, "--help")
    assert run.status == 0
    assert f"\n    viterbio {name}" in run.out


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "viterbio", "decode", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "numpy" not in imports


def test_compressed_standard_input_is_read():
    data = gzip.compress(b">a\nGCAT\n")
    result = subprocess.run([*COMMAND, "decode", "gc-toy", "-"], input=data, capture_output=True, check=True)
    assert result.stdout == b"a\t0\t2\tH\na\t2\t4\tL\n"


def test_a_closed_pipe_ends_quietly():
    command = [*COMMAND, "decode", "gc-toy", "-s", "GCAT" * 20_000]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as process:
        process.stdout.readline()
        process.stdout.close()
        assert [line for line in process.stderr if not line.startswith("compiling")] == []
    assert process.returncode == 141


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_quietly_and_leaves_no_file(number, tmp_path):
    with subprocess.Popen(
        [*COMMAND, "decode", "gc-toy", "-", "-o", tmp_path / "out.bed"],
        stdin=PIPE,
        stderr=PIPE,
        # A test run in the background would pass on its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.01)
        process.send_signal(number)
        assert process.stderr.read() == b""
    assert process.returncode == 128 + number
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"], ids=["closed", "unwritable"])
def test_messages_that_cannot_be_shown_change_nothing(redirection, tmp_path):
    def run(text):
        (path := tmp_path / "in.fa").write_text(text)
        line = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "decode", "gc-toy", path]
        result = subprocess.run(line, capture_output=True)
        return result.returncode, result.stdout

    assert run(">empty\n>a\nGCAT\n") == (0, b"a\t0\t2\tH\na\t2\t4\tL\n")
    assert run(">a\nGCATE\n") == (1, b"")


def test_a_file_can_be_written_with_standard_output_closed(tmp_path):
    line = [*COMMAND, "decode", "gc-toy", "-s", "GC", "-o", tmp_path / "out.bed"]
    subprocess.run(line, preexec_fn=lambda: os.close(1), check=True)
    assert (tmp_path / "out.bed").read_text() == "sequence\t0\t2\tH\n"


def test_compiling_is_announced_once(capsys):
    with terminal.working():
        assert [numba.njit(lambda x: x + 1)(1) for _ in range(2)] == [2, 2]
    assert capsys.readouterr().err.count("compiling") == 1


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(on_terminal, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    with terminal.working():
        progress.report(0.5)
    assert ("50%" in capsys.readouterr().err) == on_terminal


@pytest.mark.parametrize(
    "command", ["decode gc-toy -s GCAT", "profile search examples/pfam.hmm -s MKVLAAGIW"]
)
def test_a_run_from_the_cache_does_not_import_the_compiler(command):
    line = [sys.executable, "-X", "importtime", "-m", "viterbio", *command.split()]
    *_, warm = (
        subprocess.run(line, cwd=Path(__file__).parents[2], capture_output=True, check=True) for _ in range(2)
    )
    assert b" numba.core.dispatcher" in warm.stderr
    assert b" numba.np.arraymath" not in warm.stderr
