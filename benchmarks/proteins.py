"""Distinct real proteins from ../shared, in two sets that have no species in common."""

from common import SHARED

import viterbio as vb
from viterbio.sequences.genetic_code import amino_acids

_GENES, _PROTEINS = SHARED / "data" / "genes", SHARED / "data" / "proteins"
_SETS = {
    "tuning": (
        ["ecoli_k12.faa.gz", "yeast_s288c.faa.gz"],
        ["halobacterium_salinarum", "methanococcus_maripaludis"],
        ["arabidopsis"],
        [],
    ),
    "held-out": (
        [],
        ["aeropyrum_pernix", "mycobacterium_tuberculosis", "mycoplasma_mycoides", "synechocystis"],
        ["celegans", "drosophila", "human", "ustilago"],
        ["cryptococcus", "ostreococcus", "plasmodium", "populus"],
    ),
}


def real_proteins(name):
    """Return the sequences of the "tuning" or the "held-out" set."""
    proteomes, microbes, trained, further = _SETS[name]
    found = [one.sequence for file in proteomes for one in vb.read_sequences(_PROTEINS / "proteomes" / file)]
    for microbe in microbes:
        stem, code = _GENES / "bacteria" / microbe, 4 if microbe.startswith("mycoplasma") else 11
        found += _translated(f"{stem}.fa.gz", f"{stem}.gff3.gz", code)
    for folder in (_GENES / species for species in trained):
        found += _translated(folder / "train.fa.gz", folder / "train.gff3.gz")
    for folder in (_GENES / "new_species" / species for species in further):
        found += _translated(folder / "genome.fa.gz", folder / "genes.gff3.gz")
    return list(dict.fromkeys(found))


def _translated(genome, annotation, code=1):
    records, letters = {one.name: one.sequence for one in vb.read_sequences(genome)}, amino_acids(code)
    return [vb.translate(gene, records[gene.record], letters).encode() for gene in vb.read_genes(annotation)]
