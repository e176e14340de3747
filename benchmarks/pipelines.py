"""barrnap and Prokka, unchanged, with HMMER's programs and then with ours first on the PATH.

Needs ../shared and Debian's hmmer, barrnap and prokka. Debian's Prokka comes without its main databases, so
it gets a few proteins for BLAST and the sample of Pfam, which leaves most genes to hmmscan. All runs use one
core. The exit status is 1 if an annotation differs.
"""

import argparse
import gzip
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from common import SHARED, VITERBIO, one_core, print_header, print_row

import viterbio as vb
from viterbio.formats.output import write_file
from viterbio.formats.sequences.fasta import format_fasta

PROTEINS = SHARED / "data" / "proteins"


def run(command, path, uses=None):
    """Return standard output, wall seconds and CPU seconds. The log must show that it `uses` the PATH's."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    finished = subprocess.run(
        list(map(str, command)), env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    if finished.returncode or (uses and shutil.which(uses, path=path) not in finished.stderr):
        sys.exit(finished.stderr[-2000:])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return finished.stdout, time.perf_counter() - started, sum(after[:2]) - sum(before[:2])


def barrnap(genome, _folder, path):
    text, *seconds = run(["barrnap", "--threads", 1, genome], path, "nhmmer")
    return text.splitlines()[1:], seconds


def prokka(genome, folder, path):
    proteins, library = folder / "kingdom/Bacteria/sprot", folder / "hmm/Pfam.hmm"
    if not library.exists():
        proteins.parent.mkdir(parents=True)
        library.parent.mkdir()
        yeast = islice(vb.read_sequences(PROTEINS / "proteomes/yeast_s288c.faa.gz"), 20)
        write_file(
            proteins,
            format_fasta(
                (f"p{number} ~~~~~~yeast protein", one.sequence) for number, one in enumerate(yeast)
            ),
        )
        library.write_bytes(gzip.decompress((PROTEINS / "profiles/pfam35_sample.hmm.gz").read_bytes()))
        run(["makeblastdb", "-dbtype", "prot", "-in", proteins], path)
        run(["hmmpress", library], path)
    options = ["--dbdir", folder, "--outdir", folder / "out", "--force", "--prefix", "p", "--locustag", "P"]
    _, *seconds = run(["prokka", *options, "--cpus", 1, genome], path, "hmmscan")
    return [line for line in (folder / "out/p.gff").read_text().splitlines() if "\t" in line], seconds


def without_score(line):
    fields = line.split("\t")
    return fields[:5] + fields[6:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipelines", nargs="*", default=["barrnap", "prokka"])
    parser.add_argument("--genome", default="ecoli_k12")
    parser.add_argument("--bases", type=int, help="by default all for barrnap, and 400,000 for Prokka")
    parser.add_argument("--repeats", type=int, default=2, help="the first run of ours fills the cache")
    arguments, differs = parser.parse_args(), False
    record = next(vb.read_sequences(SHARED / f"data/genes/bacteria/{arguments.genome}.fa.gz"))
    print_header(
        "pipeline", "bases", "programs", "s", "CPU s", "features", "from HMMs", "same", "same score too"
    )
    with tempfile.TemporaryDirectory() as name, one_core():
        folder = Path(name)
        subprocess.run([VITERBIO, "hmmer", "--link", folder / "bin"], check=True)
        paths = {"HMMER": os.environ["PATH"], "viterbio": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        for pipeline in arguments.pipelines:
            bases = record.sequence[: arguments.bases or {"prokka": 400_000}.get(pipeline)]
            write_file(genome := folder / "genome.fa", format_fasta([(record.name, bases)]))
            annotate, theirs = {"barrnap": barrnap, "prokka": prokka}[pipeline], None
            for programs, path in paths.items():
                runs = [annotate(genome, folder / programs, path) for _ in range(arguments.repeats)]
                features, (wall, cpu) = min(runs, key=lambda one: one[1])
                theirs = features if theirs is None else theirs
                same = sum(without_score(one) in map(without_score, theirs) for one in features)
                differs |= not same == len(features) == len(theirs)
                found = sum("barrnap" in one or "protein motif" in one for one in features)
                counts = len(features), found, same, len(set(features) & set(theirs))
                print_row(pipeline, f"{len(bases):,}", programs, f"{wall:.1f}", f"{cpu:.1f}", *counts)
    sys.exit(differs)


if __name__ == "__main__":
    main()
