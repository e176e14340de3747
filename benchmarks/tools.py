"""Accuracy and speed of `cpg` and `structure` beside their peers. Needs ../shared, EMBOSS and GNU time.

Usage: python benchmarks/tools.py [cpg] [structure]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import peers
from common import SHARED, VITERBIO, best_time, one_core, print_header, print_row, random_model, run_process

import viterbio as vb
from viterbio.formats.output import write_file
from viterbio.formats.sequences.fasta import format_fasta


def cpg(folder):
    data = SHARED / "data" / "cpg"
    records = list(vb.read_sequences(data / "test.fa.gz"))

    def read(path):
        return vb.read_labels(
            path, records, label_names=["sea", "island"], background="sea", interval_label="island"
        )

    truth, starts = read(data / "test.bed"), read(data / "test.tss.bed")
    print_header("method", "F1 by base", "F1 by island", "transcription starts covered")
    for model in (None, "cpg", "cpg-textbook"):
        if model:
            subprocess.run(
                [VITERBIO, "cpg", data / "test.fa.gz", "--model", model, "-o", folder / "x.bed"], check=True
            )
        calls = read(folder / "x.bed") if model else truth
        scores = vb.evaluate(truth, calls).by_label["island"]
        covered = [
            (calls[name].codes[max(site - 500, 0) : site + 501] == 1).any()
            for name in truth
            for site in np.flatnonzero(starts[name].codes == 1)
        ]
        figures = (f"{value:.3f}" for value in (scores.positions.f1, scores.segments.f1))
        print_row(model or "the reference", *figures, f"{sum(covered)} of {len(covered)}")

    genome, whole = folder / "genome.fa", b"".join(record.sequence for record in records)
    write_file(genome, format_fasta((f"copy{number}", whole) for number in range(10)))
    emboss = ["newcpgreport", "-auto", "-sequence", genome, "-outfile", folder / "report"]
    print_header("50 Mb", "seconds", "peak MB")
    for name, command in {
        "newcpgreport": emboss,
        "`cpg --threads 1`": [VITERBIO, "cpg", genome, "--threads", 1],
        "`cpg --threads 2`": [VITERBIO, "cpg", genome, "--threads", 2],
    }.items():
        seconds, megabytes = min(run_process(*command) for _ in range(2))
        print_row(name, f"{seconds:.2f}", f"{megabytes:,.0f}")


def structure(folder):
    data = SHARED / "data" / "structure"
    subprocess.run([VITERBIO, "structure", data / "cb513.fa", "-o", folder / "x.fa"], check=True)
    scores = vb.evaluate(vb.read_labels(data / "cb513.ss3.fa"), vb.read_labels(folder / "x.fa"))
    print_header("CB513", "right", "SOV")
    for name, row in {"all": scores.overall, **scores.by_label}.items():
        print_row(name, f"{row.positions.recall:.2%}", f"{row.sov:.2%}")

    model = random_model(64, "protein")
    codes = [
        np.frombuffer(record.sequence, np.uint8) % 20 for record in vb.read_sequences(data / "train.fa.gz")
    ]
    print_header("10,654 chains, one core", "seconds")
    with one_core():
        ours = min(run_process(VITERBIO, "structure", data / "train.fa.gz")[0] for _ in range(2))
        print_row("`structure`, whole process", f"{ours:.2f}")
        print_row(
            "hmmlearn, posteriors of 64 states",
            f"{best_time(peers.hmmlearn_call('posteriors', model, codes)):.2f}",
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cpg, structure)}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
