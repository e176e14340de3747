"""Time every command on a small input, a usual one and ten times that, in shapes that nothing was tuned to.

Usage: python benchmarks/corners.py [--cold] [--avx2] [WORD ...]

Only commands that hold one of the words run. --cold gives the time of a first run on the small input, and
--avx2 compiles for a processor without AVX-512. Needs GNU time.
"""

import argparse
import os
import subprocess
import tempfile
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from common import SHARED, VITERBIO, print_header, print_row, random_model, run_process

import viterbio as vb
from viterbio.formats.output import write_file
from viterbio.formats.sequences.fasta import format_fasta

AVX2 = {"VITERBIO_PROCESSOR": "avx2"}
PFAM = Path(__file__).parents[1] / "examples/pfam.hmm"
SCALES = (1, 100, 1000)
PATIENCE = 40  # seconds

# A capital word is an input. `gc-toy` changes its label every few bases, so its output is highly fragmented.
COMMANDS = [
    *(
        f"{command} {shape}"
        for command in (
            "cpg",
            "segment",
            "genes predict --species human",
            "genes predict --species human --posteriors",
            "splice --species human",
            "score MODEL",
            "decode MODEL",
            "decode gc-toy",
            "decode gc-toy --confidence --format gff3",
            "decode MODEL --format fasta --method posterior",
            "decode MODEL --n-best 3",
            "decode MODEL --sample-paths 3",
            "decode MODEL --beam 4",
            "posterior MODEL --bin 100",
            "posterior gc-toy --only H --format bedgraph",
            "train MODEL --max-iterations 3",
        )
        for shape in ("RECORD", "READS")
    ),
    "score MODEL FASTQ",
    "posterior MODEL RECORD --only 0 --bin 10 -o OUT.bw",
    "train gc-toy RECORD --labels FRAGMENTS --max-iterations 3",
    "train gc-toy READS --labels READ_LABELS --max-iterations 3",
    "init --alphabet dna --states 2 --labels FRAGMENTS --sequences RECORD",
    "evaluate FRAGMENTS FRAGMENTS",
    "evaluate READ_LABELS READ_LABELS",
    "sample MODEL --length BASES",
    "sample donor-toy -n COUNT --paths OUT.bed",
    "explain MODEL RECORD --logs",
    "plot posteriors MODEL RECORD -o OUT.png",
    "genes evaluate GENES GENES",
    "structure PROTEINS",
    "structure PEPTIDES",
    "structure PROTEINS --confidence",
    "profile search PFAM PROTEINS",
    "profile scan PFAM PEPTIDES",
    "profile search PFAM FAMILY --domtblout OUT.txt",
    "profile align PFAM FAMILY --name HTH_AraC",
    "profile build ALIGNMENT",
    "align FAMILY",
]


@cache
def _human():
    return b"".join(record.sequence for record in vb.read_sequences(SHARED / "data/cpg/train.fa.gz")).replace(
        b"N", b""
    )


@cache
def _proteome():
    paths = sorted((SHARED / "data/proteins/proteomes").glob("*.fa*"))
    return [record.sequence for path in paths for record in vb.read_sequences(path)]


def _pieces(text, length, count):
    text *= length * count // len(text) + 1
    return [text[first : first + length] for first in range(0, length * count, length)]


def record(scale):
    """50 kb, 5 Mb and 50 Mb."""
    return _pieces(_human(), 50_000 * scale, 1)


def reads(scale):
    """A thousand reads of 100 bases, up to a million."""
    return _pieces(_human(), 100, 1000 * scale)


def proteins(scale):
    """50 proteins, up to 50,000."""
    return [*islice(cycle(_proteome()), 50 * scale)]


def peptides(scale):
    """A thousand peptides of 12 residues, up to a million."""
    return _pieces(b"".join(_proteome()), 12, 1000 * scale)


def family_profile():
    return next(profile for profile in vb.read_profiles(PFAM) if profile.name == "HTH_AraC")


def family(scale):
    """20 members of one family, all of them hits, up to 20,000."""
    profile = family_profile()
    rng, rows = np.random.default_rng(0), np.tile([*profile.consensus.upper().encode()], (20 * scale, 1))
    changed = rng.random(rows.shape) < 0.3
    rows[changed] = rng.choice([*b"ACDEFGHIKLMNPQRSTVWY"], changed.sum())
    return [bytes(row.tolist()) for row in rows]


SEQUENCES = {"RECORD": record, "READS": reads, "PROTEINS": proteins, "PEPTIDES": peptides, "FAMILY": family}
SEQUENCES["ALIGNMENT"] = family
MADE_BY = {
    "FRAGMENTS": "decode gc-toy RECORD",
    "READ_LABELS": "decode gc-toy READS",
    "GENES": "genes predict --species arabidopsis RECORD",
}


@cache
def argument(word, scale, folder):
    path = folder / f"{word}-{scale}"
    if word in SEQUENCES:
        write_file(path, format_fasta((f"s{n}", text) for n, text in enumerate(SEQUENCES[word](scale))))
    elif word == "FASTQ":
        write_file(
            path,
            [b"".join(b"@s%d\n%s\n+\n%s\n" % (n, text, b"I" * 100) for n, text in enumerate(reads(scale)))],
        )
    elif word in MADE_BY:
        subprocess.run([*command_line(MADE_BY[word], scale, folder), "-o", path], check=True)
    elif word == "MODEL":
        vb.save(random_model(6, stay=0.998, seed=5), path)
    else:
        fixed = {
            "BASES": 50_000 * scale,
            "COUNT": 1000 * scale,
            "PFAM": PFAM,
        }
        return str(folder / word if word.startswith("OUT") else fixed.get(word, word))
    return str(path)


def command_line(command, scale, folder):
    return [VITERBIO, *(argument(word, scale, folder) for word in command.split())]


def cell(line):
    try:
        seconds, megabytes = run_process("timeout", PATIENCE, *line)
    except subprocess.CalledProcessError as error:
        return f"over {PATIENCE}" if error.returncode == 124 else error.stderr.decode().splitlines()[0]
    return f"{seconds:.1f} s, {megabytes:,.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--avx2", action="store_true")
    options = parser.parse_args()
    os.environ.update(AVX2 if options.avx2 else {})
    print_header("command", *(["first run"] if options.cold else ["small", "usual", "ten times"]))
    with tempfile.TemporaryDirectory() as scratch:
        for number, command in enumerate(COMMANDS):
            if not options.words or any(word in command for word in options.words):
                lines = [
                    command_line(command, scale, Path(scratch))
                    for scale in SCALES[: 1 if options.cold else None]
                ]
                if options.cold:
                    lines = [["env", f"VITERBIO_CACHE_DIR={scratch}/cache{number}", *lines[0]]]
                else:
                    cell(lines[0])  # Compiles.
                print_row(f"`{command}`", *map(cell, lines))
