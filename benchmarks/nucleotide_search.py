"""Nucleotide search against nhmmer: python benchmarks/nucleotide_search.py [rrna] [made1] [alu] [made1-large]

Each job is a whole process on one core. It needs HMMER's programs, and takes up to a minute.
"""

import gzip
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

SIGNIFICANT = 1e-5

_BACTERIA = [
    "genomes/vibrio_cholerae_N16961",
    *(f"genes/bacteria/{name}" for name in ("ecoli_k12", "mycoplasma_mycoides", "synechocystis")),
]
_HUMAN = ["cpg/train", "cpg/test"]
JOBS = {
    "rrna": ("rrna.hmm.gz", _BACTERIA),
    "made1": ("MADE1_GA28.hmm", _HUMAN),
    "alu": (None, _HUMAN),
    "made1-large": ("MADE1_GA28.hmm", ["genes/human/train", *_HUMAN]),
}


class Locus(NamedTuple):
    lane: tuple[str, str, str]  # sequence, profile and strand
    start: int
    end: int
    evalue: float
    score: float


def read_table(path):
    rows = (line.split() for line in Path(path).read_text().splitlines() if not line.startswith("#"))
    return [Locus((r[0], r[2], r[11]), *sorted(map(int, r[6:8])), float(r[12]), float(r[13])) for r in rows]


def partners(loci, others):
    """Pair each significant locus with the likest of `others` that shares half of the shorter, or None."""
    by_lane = defaultdict(list)
    for other in others:
        by_lane[other.lane].append(other)

    def partner(locus):
        near = [
            other
            for other in by_lane[locus.lane]
            if 2 * (min(other.end, locus.end) - max(other.start, locus.start))
            >= min(other.end - other.start, locus.end - locus.start)
        ]
        return min(
            near, key=lambda one: abs(one.start - locus.start) + abs(one.end - locus.end), default=None
        )

    return [(locus, partner(locus)) for locus in loci if locus.evalue <= SIGNIFICANT]


def agreement(theirs, ours):
    """Return the shares of their loci and of ours that the other has; and of like scores and like ends."""
    paired = partners(theirs, ours)
    found = [(one, other) for one, other in paired if other]
    return (
        len(found) / len(paired),
        np.mean([other is not None for _, other in partners(ours, theirs)]),
        np.mean([abs(one.score - other.score) <= 1 for one, other in found]),
        np.mean([max(abs(one.start - other.start), abs(one.end - other.end)) <= 5 for one, other in found]),
    )


def build_alu(shared, folder):
    """From one copy on chromosome 20, and the close ones in 400 kb of other DNA."""
    import viterbio as vb

    records = {record.name: record for record in vb.read_sequences(shared / "data/cpg/train.fa.gz")}
    copy, others, aligned, profile = (folder / name for name in ("alu.fa", "some.fa", "alu.sto", "alu.hmm"))
    copy.write_bytes(b">Alu\n" + records["chr20_30000000_33000000"].sequence[566_656:566_944] + b"\n")
    with gzip.open(shared / "data/genes/human/train.fa.gz") as file:
        others.write_bytes(file.read(400_000))
    for command in (
        ["nhmmer", "--dna", "--incT", "150", "-A", aligned, copy, others],
        ["hmmbuild", "--dna", "-n", "Alu", profile, aligned],
    ):
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return profile


def main(names):
    from common import SHARED, VITERBIO, one_core, print_header, print_row, run_process

    def unpacked(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    shares = "Found", "Ours that it has", "Scores within a bit", "Ends within 5"
    print_header("Job", "Mb", "nhmmer's hits", *shares, "nhmmer, s", "viterbio, s", "Ratio", "Peak MB")
    for name in names or JOBS:
        with tempfile.TemporaryDirectory() as scratch, one_core():
            folder, (given, sources) = Path(scratch), JOBS[name]
            profile, targets = folder / "query.hmm", folder / "targets.fa"
            profile.write_bytes(
                unpacked(SHARED / "faults/profiles" / given if given else build_alu(SHARED, folder))
            )
            targets.write_bytes(b"".join(unpacked(SHARED / f"data/{one}.fa.gz") for one in sources))
            commands = [
                [*program, "--tblout", folder / table, profile, targets]
                for table, program in (
                    ("theirs", ["nhmmer", "--cpu", 0, "--noali"]),
                    ("ours", [VITERBIO, "profile", "search", "--threads", 1]),
                )
            ]
            runs = [[run_process(*command) for command in commands] for _ in range(2)]
            (slow, _), (quick, peak) = np.min(runs, axis=0)
            theirs, ours = read_table(folder / "theirs"), read_table(folder / "ours")
            print_row(
                *(
                    name,
                    f"{targets.stat().st_size / 1e6:.0f}",
                    sum(one.evalue <= SIGNIFICANT for one in theirs),
                ),
                *(f"{share:.1%}" for share in agreement(theirs, ours)),
                *(f"{slow:.2f}", f"{quick:.2f}", f"{slow / quick:.1f}", f"{peak:.0f}"),
            )


if __name__ == "__main__":
    main(sys.argv[1:])
