"""Models, inputs and clocks that the benchmarks share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

import numpy as np

import viterbio as vb
from viterbio.formats.output import write_file
from viterbio.formats.sequences.fasta import format_fasta

SHARED = Path(__file__).resolve().parents[2] / "shared"
VITERBIO = str(Path(sys.executable).with_name("viterbio"))


def random_model(n, alphabet="dna", edges=None, stay=None, seed=0):
    """A dense model, or one with `edges` transitions out of each state. `stay` makes its states sticky."""
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.ones(n), n)
    if edges:
        kept = np.roll(np.eye(n, dtype=bool), 1, axis=1)
        for row in kept:
            row[rng.choice(np.flatnonzero(~row), edges - 1, replace=False)] = True
        transitions *= kept
    transitions /= transitions.sum(axis=1, keepdims=True)
    if stay:
        transitions = stay * np.eye(n) + (1 - stay) * transitions
    emissions = rng.dirichlet(np.full(len(vb.Alphabet.of(alphabet)), 20 if stay else 2), n)
    return vb.HMM.from_arrays(np.full(n, 1 / n), transitions, emissions, alphabet)


def random_codes(model, lengths, seed=1):
    rng = np.random.default_rng(seed)
    return [rng.integers(len(model.alphabet), size=length, dtype=np.uint8) for length in lengths]


def write_sample(path, model, lengths, seed=1):
    """Write FASTA in which every thousand bases come from one of a DNA model's states."""
    rng, letters = np.random.default_rng(seed), np.frombuffer(b"ACGT", np.uint8)
    pools = np.array([rng.choice(letters, 1_000_000, p=row) for row in model.emissions])
    patches = rng.integers([len(pools), 999_000], size=(sum(lengths) // 1000 + 1, 2))
    text = b"".join(pools[state, first : first + 1000].tobytes() for state, first in patches)
    records = (
        (f"record{end}", text[end - length : end])
        for length, end in zip(lengths, accumulate(lengths), strict=True)
    )
    write_file(path, format_fasta(records))
    return path


def best_times(calls, repeats=7, budget=3.0):
    """The least wall time of each call. They take turns, so that a busy spell slows all alike."""
    rounds = []
    while len(rounds) < 2 or (len(rounds) < repeats and np.sum(rounds) < budget):
        rounds.append([])
        for call in calls:
            started = time.perf_counter()
            call()
            rounds[-1].append(time.perf_counter() - started)
    return np.min(rounds, axis=0)


def best_time(call, repeats=7, budget=3.0):
    return best_times([call], repeats, budget)[0]


def run_process(*command):
    """Return the wall seconds and peak megabytes of a command, whose output is thrown away."""
    started = time.perf_counter()
    # GNU time, because a child of this process would inherit its peak.
    finished = subprocess.run(
        ["time", "-f", "%M", *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    return time.perf_counter() - started, int(finished.stderr.split()[-1]) / 1000


@contextmanager
def one_core():
    """Pin this thread, and the threads and processes that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
