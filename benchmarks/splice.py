"""Average precision of the site models, on MaxEntScan's windows and the human test set. Needs ../shared."""

import gzip

import numpy as np
from common import SHARED, print_header, print_row

import viterbio as vb
from viterbio.genes.designs import NARROW
from viterbio.genes.kernels.layout import ACCEPTOR, DONOR, PAD
from viterbio.genes.pieces import Piece
from viterbio.genes.strands import Strand, encode

# Each kind's name, and how many bases of its window lie before the site.
WINDOWS = {DONOR: ("donor", 3), ACCEPTOR: ("acceptor", 20)}


def average_precision(scores, true):
    """Equal scores are one threshold."""
    _, ranks = np.unique(-scores, return_inverse=True)
    hits, calls = np.bincount(ranks, true), np.bincount(ranks)
    return (hits * hits.cumsum() / calls.cumsum()).sum() / hits.sum()


def read_windows(kind, part):
    name, before = WINDOWS[kind]
    with gzip.open(SHARED / "data" / "splice" / f"{name}.{part}.tsv.gz") as file:
        labels, windows = zip(*map(bytes.split, file), strict=True)
    words = Strand(encode(b"".join(windows)), False).words
    return words, np.arange(len(windows)) * len(windows[0]) + before, np.array(labels) == b"1"


def narrow_model(kind):
    words, positions, true = read_windows(kind, "train")
    return NARROW[kind].fit(NARROW[kind].describe(words, positions), true, np.arange(len(true)))


def on_human_test(kind, narrow):
    """Over every GT or AG of both strands. Sites that the full model rejects come last."""
    folder, species, rows = SHARED / "data" / "genes" / "human", vb.load_species("human"), []
    genes, signal = vb.read_genes(folder / "test.gff3.gz"), species.sensors.signals[kind]
    for record in vb.read_sequences(folder / "test.fa.gz"):
        piece = Piece(encode(record.sequence), [gene for gene in genes if gene.record == record.name], False)
        for strand in (Strand(piece.codes, False), Strand(piece.codes, True)):
            sites = strand.candidates(kind, species.amino_acids)
            full = np.full(len(sites), -np.inf)
            kept, scores = signal.find(strand.words, sites)
            full[sites.searchsorted(kept)] = scores
            is_gc = (kind == DONOR) & (strand.words[PAD + sites + 1] & 3 == 1)
            true = np.isin(sites, piece.true_sites(kind, strand.minus))
            rows.append(np.array([narrow.score(strand.words, sites), full, true])[:, ~is_gc])
    *scores, true = np.hstack(rows)
    return [average_precision(one, true) for one in scores]


if __name__ == "__main__":
    print_header(
        "site", "benchmark windows", "human test set, the same model", "human test set, full context"
    )
    for kind, (name, _) in WINDOWS.items():
        model, (words, positions, true) = narrow_model(kind), read_windows(kind, "test")
        figures = average_precision(model.score(words, positions), true), *on_human_test(kind, model)
        print_row(name, *(f"{figure:.4f}" for figure in figures))
