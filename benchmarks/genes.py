"""Accuracy, speed and memory of `genes predict`.

Needs ../shared and GNU time. Debian's augustus, snap and genometools are used where they are installed.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

from common import SHARED, VITERBIO, one_core, print_header, print_row, run_process

import viterbio as vb
from viterbio.formats.output import write_file
from viterbio.formats.sequences.fasta import format_fasta

DATA = SHARED / "data" / "genes"
SNAP_MODELS = Path("/usr/share/snap/HMM")
LEVELS = ("nucleotide", "exon", "gene")
# What AUGUSTUS and SNAP call each species.
PEER_NAMES = {
    "arabidopsis": ("arabidopsis", "A.thaliana"),
    "drosophila": ("fly", "D.melanogaster"),
    "celegans": ("caenorhabditis", "C.elegans"),
    "ustilago": ("ustilago_maydis", None),
    "human": ("human", "mam46"),
}


def predict(fasta, species, *options):
    return [VITERBIO, "genes", "predict", fasta, "--species", species, *options]


def peer_commands(species):
    """The command of each installed peer, less its input."""
    augustus, snap = PEER_NAMES[species]
    plain = ["--softmasking=0", "--gff3=on", "--stopCodonExcludedFromCDS=false", "--UTR=off", "--sample=0"]
    commands = {"AUGUSTUS": ["augustus", f"--species={augustus}", *plain]}
    if snap:
        commands["SNAP"] = ["snap-hmm", "-quiet", "-gff", SNAP_MODELS / f"{snap}.hmm"]
    return {name: command for name, command in commands.items() if shutil.which(command[0])}


def write_chromosome(path, species, megabases):
    """Write one record: the species' training sequences end to end, repeated if they are too short."""
    dna = b"".join(record.sequence for record in vb.read_sequences(DATA / species / "train.fa.gz"))
    length = round(megabases * 1e6)
    write_file(path, format_fasta([("chromosome", (dna * -(-length // len(dna)))[:length])]))
    return path


def accuracy(folder, settings):
    print_header("sensitivity / precision / F1", *LEVELS, "`gt gff3validator`")
    predicted, results = folder / "predicted.gff3", []
    for species in settings.species or PEER_NAMES:
        subprocess.run(predict(DATA / species / "test.fa.gz", species, "-o", predicted), check=True)
        scorer = [sys.executable, SHARED / "tools/score_genes.py", DATA / species / "test.gff3.gz", predicted]
        results.append(json.loads(subprocess.check_output(scorer)))
        cells = (
            " / ".join(f"{100 * results[-1][level][key]:.1f}" for key in ("sensitivity", "precision", "f1"))
            for level in LEVELS
        )
        print_row(species, *cells, validate(predicted))
    print_row("mean F1", *(f"{100 * mean(row[level]['f1'] for row in results):.1f}" for level in LEVELS), "")


def validate(gff3):
    if not shutil.which("gt"):
        return "not installed"
    return (
        "FAILS" if subprocess.run(["gt", "gff3validator", gff3], capture_output=True).returncode else "passes"
    )


def speed(folder, settings):
    print_header("species", "program", "Mb", "seconds", "Mb/s", "peak MB", "speed against one thread of ours")
    for species in settings.species or ("arabidopsis", "human"):
        size, peer_size = settings.megabases, settings.peer_megabases or settings.megabases
        whole = write_chromosome(folder / "whole.fa", species, size)
        piece = write_chromosome(folder / "piece.fa", species, peer_size)
        with one_core():
            # The best of three leaves out compilation.
            runs = {"`--threads 1`": (size, *best_run(predict(whole, species, "--threads", 1)))}
        runs["`--threads 2`"] = (size, *best_run(predict(whole, species, "--threads", 2)))
        with one_core():
            for name, command in peer_commands(species).items():
                runs[name] = (peer_size, *run_process(*command, piece))
        ours = size / runs["`--threads 1`"][1]
        for name, (megabases, seconds, peak) in runs.items():
            rate = megabases / seconds
            ratio = f"{rate / ours:.2f}" if rate >= ours else f"1 / {ours / rate:.1f}"
            print_row(species, name, f"{megabases:g}", f"{seconds:.2f}", f"{rate:.3f}", f"{peak:,.0f}", ratio)


def best_run(command):
    return min(run_process(*command) for _ in range(3))


def memory(folder, settings):
    print_header(f"one record of {settings.record_megabases:g} Mb", "options", "seconds", "peak MB")
    for species in settings.species or ("human",):
        fasta = write_chromosome(folder / "long.fa", species, settings.record_megabases)
        for options in (["--threads", "2"], ["--threads", "2", "--posteriors"]):
            seconds, peak = run_process(*predict(fasta, species, *options))
            print_row(species, f"`{' '.join(options)}`", f"{seconds:.1f}", f"{peak:,.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--species", action="append", choices=PEER_NAMES, help="may be repeated")
    parser.add_argument("--megabases", type=float, default=10, help="of the input of `speed`")
    parser.add_argument("--peer-megabases", type=float, help="time the peers on only this much of it")
    parser.add_argument("--record-megabases", type=float, default=250, help="of the input of `memory`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts or parts:
            parts[part](Path(scratch), arguments)
