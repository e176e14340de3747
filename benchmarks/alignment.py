"""Accuracy and CPU time of multiple alignment beside Clustal Omega, MAFFT and FAMSA, where installed.

Usage: python benchmarks/alignment.py [balifam100] [balifam1000] [references] [scaling]. Needs ../shared.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from common import SHARED, VITERBIO, one_core, print_header, print_row, run_process

import viterbio as vb
from viterbio.formats.output import write_file
from viterbio.formats.sequences.fasta import format_fasta

sys.path.insert(0, str(SHARED / "tools"))
from score_alignment import read_rows, score

DATA = SHARED / "data" / "proteins"


def families(part):
    """Yield each family's sequences by name, and its reference."""
    folder = DATA / ("balifam100" if part == "references" else part)
    for path in sorted((folder / "in").iterdir()):
        reference = read_rows(next((folder / "ref").glob(f"{path.name.partition('.')[0]}.*")))
        sequences = {record.name: record.sequence.decode() for record in vb.read_sequences(path)}
        yield {name: sequences[name] for name in reference} if part == "references" else sequences, reference


def ours(sequences, _=None):
    alignment = vb.align(sequences, alphabet="protein", threads=1).alignment
    return {name: alignment[row] for row, name in enumerate(alignment.names)}


def famsa(sequences, _):
    import pyfamsa

    given = [pyfamsa.Sequence(name.encode(), text.encode()) for name, text in sequences.items()]
    return {row.id.decode(): row.sequence.decode() for row in pyfamsa.Aligner(threads=1).align(given)}


def program(*command):
    def run(sequences, folder):
        write_file(folder / "in.fa", format_fasta((name, text.encode()) for name, text in sequences.items()))
        (folder / "out.fa").write_bytes(
            subprocess.run([*command, folder / "in.fa"], capture_output=True, check=True).stdout
        )
        return read_rows(folder / "out.fa")

    return run if shutil.which(command[0]) else None


def compare(part, folder):
    aligners = {"viterbio": ours, "FAMSA": find_spec("pyfamsa") and famsa}
    if part == "balifam1000":
        aligners["MAFFT"] = program("mafft", "--quiet", "--anysymbol")
    else:
        aligners["Clustal Omega"] = program("clustalo", "--threads=1", "-i")
    cases = list(families(part))
    ours(cases[-1][0])  # Loads the kernels.
    print_header(part, "SP / TC", "families tuned on", "the others", "CPU seconds")
    for name, aligner in ((name, aligner) for name, aligner in aligners.items() if aligner):
        started = sum(os.times()[:4])
        with one_core():
            results = [aligner(sequences, folder) for sequences, _ in cases]
        seconds = sum(os.times()[:4]) - started
        scores = np.array(
            [[*score(case[1], rows).values()] for case, rows in zip(cases, results, strict=True)]
        )
        tuned = np.array(
            [
                path.name.partition(".")[0] in TUNED_ON
                for path in sorted((DATA / (part if "bali" in part else "balifam100") / "in").iterdir())
            ]
        )
        means = (
            "{:.3f} / {:.3f}".format(*chosen.mean(axis=0))
            for chosen in (scores, scores[tuned], scores[~tuned])
        )
        print_row(name, *means, f"{seconds:.1f}")


def scaling(folder):
    """A family of 1,000, repeated with one residue in twenty changed."""
    texts, rng = [*next(families("balifam1000"))[0].values()], np.random.default_rng(0)
    letters = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)

    def changed(number):
        codes = np.frombuffer(texts[number % len(texts)].encode(), np.uint8)
        return f"s{number}", np.where(
            rng.random(len(codes)) < 0.05, rng.choice(letters, len(codes)), codes
        ).tobytes()

    print_header("sequences", "seconds", "peak MB")
    for count in (5_000, 15_000, 50_000):
        write_file(folder / "many.fa", format_fasta(map(changed, range(count))))
        seconds, megabytes = run_process(VITERBIO, "align", folder / "many.fa", "--threads", 1)
        print_row(f"{count:,}", f"{seconds:.1f}", f"{megabytes:,.0f}")


TUNED_ON = [path.name.partition(".")[0] for path in sorted((DATA / "balifam100" / "in").iterdir())][::2]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("balifam100", "balifam1000", "references", "scaling"):
            scaling(Path(scratch)) if part == "scaling" else compare(part, Path(scratch))
