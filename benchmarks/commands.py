"""Time whole commands, and their peak memory, beside what they replace. Needs GNU time.

Usage: python benchmarks/commands.py [start_up] [genome] [chromosome] [reads]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import VITERBIO, print_header, print_row, random_model, run_process, write_sample

import viterbio as vb

MODEL = random_model(8, stay=0.999)


def report(name, *command, repeats=3):
    seconds, megabytes = min(run_process(*command) for _ in range(repeats))
    print_row(name, f"{seconds:.2f}", f"{megabytes:,.0f}")


def start_up(folder):
    report("`decode gc-toy -s GCAT`", VITERBIO, "decode", "gc-toy", "-s", "GCAT", repeats=7)
    report("`import hmmlearn.hmm`", sys.executable, "-c", "import hmmlearn.hmm", repeats=7)
    cold = ["env", f"VITERBIO_CACHE_DIR={folder / 'cache'}", VITERBIO, "decode", "gc-toy", "-s", "GCAT"]
    report("`decode gc-toy -s GCAT`, first run", *cold, repeats=1)


def genome(folder):
    fasta, arrays = write_sample(folder / "genome.fa", MODEL, [50_000_000]), folder / "model.npz"
    np.savez(arrays, start=MODEL.start, transitions=MODEL.transitions, emissions=MODEL.emissions)
    for threads in (1, 2):
        report(
            f"50 Mb, `decode --threads {threads}`",
            VITERBIO,
            "decode",
            folder / "model.toml",
            fasta,
            "--threads",
            threads,
        )
    report(
        "50 Mb, Biopython and hmmlearn",
        sys.executable,
        Path(__file__).with_name("hmmlearn_decode.py"),
        arrays,
        fasta,
    )


def each_command(name, folder, lengths):
    fasta = write_sample(folder / "sample.fa", MODEL, lengths)
    for command, *options in (
        ["score"],
        ["decode"],
        ["decode", "--method", "posterior"],
        ["posterior", "--bin", "1000"],
        ["train", "--max-iterations", "1"],
    ):
        title = f"{name}, `{' '.join([command, *options])}`"
        report(title, VITERBIO, command, folder / "model.toml", fasta, *options, repeats=2)


def chromosome(folder):
    each_command("250 Mb record", folder, [250_000_000])
    (folder / "labels.bed").write_text("record250000000\t1000\t2000\t0\n")
    for method in ("baum-welch", "viterbi", "discriminative"):
        options = ["--labels", folder / "labels.bed", "--background", "1", "--method", method]
        command = [VITERBIO, "train", folder / "model.toml", folder / "sample.fa", "--max-iterations", "1"]
        report(f"250 Mb record, `train --labels --method {method}`, one round", *command, *options, repeats=1)


def reads(folder):
    each_command("a million reads of 150", folder, [150] * 1_000_000)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, genome, chromosome, reads)}
    print_header("command", "seconds", "peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        vb.save(MODEL, Path(scratch, "model.toml"))
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
