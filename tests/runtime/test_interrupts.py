"""Ctrl-C at any moment ends a command quietly, and leaves no file."""

import subprocess
import sys
from pathlib import Path

import pytest

from viterbio.engine.kernels.beam import Beam
from viterbio.runtime.jit import kernel

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

# A crash would take pytest with it. An alarm stands for the key, at moments spread over a whole run.
INTERRUPTER = """
import os, signal, sys, time
from viterbio.cli.main import main

def status():
    try:
        main([*sys.argv[1:], "-o", "out"])
    except SystemExit as stop:
        return stop.code

def interrupt(_, frame):
    while frame and not (frame.f_code.co_name == "invoke" and "click" in frame.f_code.co_filename):
        frame = frame.f_back
    if frame:
        raise KeyboardInterrupt

assert status() == 0
started = time.perf_counter()
assert status() == 0
seconds, seen = time.perf_counter() - started, set()
signal.signal(signal.SIGALRM, interrupt)
for moment in range(1, 30):
    if os.path.exists("out"):
        os.remove("out")
    signal.setitimer(signal.ITIMER_REAL, seconds * moment / 40)
    seen.add(status())
    signal.setitimer(signal.ITIMER_REAL, 0)
    assert set(os.listdir()) <= {"out"}
assert seen - {0} == {130}, seen
"""

IN_PYTHON = """
import signal, time
import viterbio as vb

model, reads = vb.load("gc-toy"), ["GCATTA" * 20] * 6000
vb.beam_search_many(model, reads, threads=2)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for moment in range(1, 100):
    try:
        signal.setitimer(signal.ITIMER_REAL, moment / 10_000)
        for _ in range(100):
            vb.beam_search_many(model, reads, threads=2)
    except KeyboardInterrupt:
        continue
    raise AssertionError("the interrupt was lost")
"""


@pytest.mark.parametrize(
    "command",
    [
        ["genes", "predict", EXAMPLES / "human.fa", "--species", "human"],
        ["decode", "gc-toy", EXAMPLES / "human.fa", "--beam", "2"],
    ],
)
def test_ctrl_c_within_a_kernel_is_no_crash(command, tmp_path):
    line = [sys.executable, "-c", INTERRUPTER, *command, "--threads", "1"]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr


def nested_beam():
    return 1, Beam(2, 3)


def test_no_kernel_may_return_a_named_tuple():
    with pytest.raises(TypeError, match="use `returning`"):
        kernel(nested_beam)()


def test_python_gets_the_keyboard_interrupt_itself_and_no_thread_hangs():
    run = subprocess.run([sys.executable, "-c", IN_PYTHON], capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
