"""Searching a bacterial genome with --translate, against searching the proteins of its annotation.

Both use the profiles' gathering cutoffs. A protein's domain is found if the same profile has a domain on the
same strand and in the same frame that covers half of it.
"""

import argparse
import time

from common import SHARED, print_header, print_row

import viterbio as vb
from viterbio.sequences.genetic_code import amino_acids

GENOMES = SHARED / "data/genes/bacteria"
PFAM = SHARED / "data/proteins/profiles/pfam35_sample.hmm.gz"
CODES = {"ecoli_k12": 11, "mycoplasma_mycoides": 4}


def timed_domains(profiles, targets, **settings):
    started = time.process_time()
    hits = vb.search_profiles(profiles, targets, thresholds=vb.Thresholds(cutoff="GA"), threads=1, **settings)
    return [(hit, one) for hit in hits for one in hit.domains if one.included], time.process_time() - started


def compare(profiles, name, code):
    (record,) = vb.read_sequences(GENOMES / f"{name}.fa.gz")
    genes = vb.read_genes(GENOMES / f"{name}.gff3.gz")
    letters = amino_acids(code)
    in_proteins, protein_seconds = timed_domains(
        profiles, [vb.translate(gene, record, letters) for gene in genes]
    )
    in_frames, seconds = timed_domains(profiles, [record], translate=True, genetic_code=code)
    matched, found, same = set(), 0, 0
    for hit, domain in in_proteins:
        gene = genes[hit.target.number]
        start = (
            gene.exons[0].start + 3 * domain.start
            if gene.strand == "+"
            else gene.exons[0].end - 3 * domain.end
        )
        end = start + 3 * (domain.end - domain.start)
        twins = [
            one
            for other, one in in_frames
            if (other.profile.number, other.strand, one.start % 3)
            == (hit.profile.number, gene.strand, start % 3)
            and 2 * (min(end, one.end) - max(start, one.start)) >= end - start
        ]
        matched.update(twins)
        found, same = found + bool(twins), same + any((one.start, one.end) == (start, end) for one in twins)
    extra = len(in_frames) - len(matched)
    print_row(name, code, len(in_proteins), found, same, extra, f"{protein_seconds:.1f}", f"{seconds:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genomes", nargs="*", default=CODES)
    profiles = list(vb.read_profiles(PFAM))
    vb.search_profiles(profiles, ["ACGT" * 100], translate=True)  # Loads the kernels.
    print_header(
        *(
            "Genome",
            "Code",
            "Domains in the proteins",
            "Found in the DNA",
            "With the same ends",
            "In the DNA alone",
        ),
        *("CPU seconds, proteins", "CPU seconds, DNA"),
    )
    for name in parser.parse_args().genomes:
        compare(profiles, name, CODES.get(name, 11))


if __name__ == "__main__":
    main()
