"""Rebuild the models `cpg` and `cpg-textbook`, in about ten seconds.

Usage: python recipes/cpg.py [--validate]

With --validate, nothing is saved: each half of the training set is scored by a model of the other.
"""

import re
import sys

import numpy as np
from common import SHARED, ship

import viterbio as vb

LABELS = ("sea", "island")
STATES = {"sea": 8, "island": 4}
ORDERS = {"sea": 3, "island": 2}  # There is sixty times more sea to learn from.
SMOOTHING = 0.2
BLOCK = 250_000
SOURCE = "trained on 7 Mb of human chromosome 20 (GRCh37) with UCSC's islands"


def read_blocks():
    """Return (sequence, label codes, transcription starts) for each block of the training set."""
    records = list(vb.read_sequences(SHARED / "cpg/train.fa.gz"))
    islands, starts = (
        vb.read_labels(
            SHARED / "cpg" / file, records, label_names=LABELS, background="sea", interval_label="island"
        )
        for file in ("train.bed", "train.tss.bed")
    )
    return [
        [part[first : first + BLOCK] for part in (sequence, islands[name].codes, starts[name].codes == 1)]
        for name, sequence in ((record.name, record.sequence) for record in records)
        for first in range(0, len(sequence), BLOCK)
    ]


def both_strands(blocks):
    complement = bytes.maketrans(b"ACGT", b"TGCA")
    sequences = [strand for text, *_ in blocks for strand in (text, text.translate(complement)[::-1])]
    strands = [strand for _, codes, _ in blocks for strand in (codes, codes[::-1].copy())]
    return sequences, [vb.Labelling(codes, (*LABELS, "?")) for codes in strands]


def train(blocks):
    """States find their roles at order 1, where they have few parameters; then they get their contexts."""
    examples = both_strands(blocks)
    model = vb.starting_model("dna", STATES, order=1, mean_lengths={"sea": 40_000, "island": 700})
    model = vb.train(model, *examples, batch_size=1_000_000, max_iterations=6).model
    orders = [ORDERS[label] for label in model.labels]
    rows = [model.alphabet.contexts(1).index(run[-1:]) for run in model.alphabet.contexts(max(orders))]
    model = model.replace(orders=orders, emission_table=model.emission_table[:, rows])
    return smooth_sea(vb.train(model, *examples, batch_size=1_000_000, max_iterations=6).model)


def smooth_sea(model):
    """Draw each sea state towards their mean: in contexts that it rarely met, one can outbid the islands."""
    table, sea = model.emission_table.copy(), np.array(model.labels) == "sea"
    table[sea] += SMOOTHING * (table[sea].mean(axis=0) - table[sea])
    return model.replace(emission_table=table)


def train_textbook(blocks):
    """A state for each base inside islands and outside. The labels fix the path, so a round is counting."""
    states, labels = [base + sign for sign in "-+" for base in "ACGT"], np.repeat(LABELS, 4)
    model = vb.HMM.from_arrays(
        [1 / 8] * 8, np.full((8, 8), 1 / 8), np.tile(np.eye(4), (2, 1)), "dna", states, labels
    )
    pieces = [
        (run[0], codes[slice(*run.span())])
        for text, codes, _ in blocks
        for run in re.finditer(b"[^N]+", text)
    ]
    sequences, codes = zip(*pieces, strict=True)
    return vb.train(model, sequences, codes, max_iterations=1).model


def validate(blocks):
    models = [train(blocks[1::2]), train(blocks[::2])]
    truth = [vb.Labelling(codes, (*LABELS, "?")) for _, codes, _ in blocks]
    print(f"the reference covers {covered(blocks, truth):.3f} of transcription starts")
    for least in (0.05, 0.1, 0.2, 0.5):
        calls = [vb.Labelling(np.zeros(len(codes), np.uint8), LABELS) for _, codes, _ in blocks]
        for number, (sequence, *_) in enumerate(blocks):
            for island in vb.cpg_islands(sequence, model=models[number % 2], rule=vb.IslandRule(least)):
                calls[number].codes[island.start : island.end] = 1
        scores = vb.evaluate(truth, calls).by_label["island"]
        print(
            f"least posterior {least}: F1 {scores.positions.f1:.3f} by base, "
            f"{scores.segments.f1:.3f} by island, starts covered {covered(blocks, calls):.3f}"
        )


def covered(blocks, labellings):
    return np.mean(
        [
            (labelling.codes[max(site - 500, 0) : site + 501] == 1).any()
            for (*_, starts), labelling in zip(blocks, labellings, strict=True)
            for site in np.flatnonzero(starts)
        ]
    )


if __name__ == "__main__":
    if "--validate" in sys.argv:
        validate(read_blocks())
    else:
        ship(train(read_blocks()), "cpg", f"CpG islands, {SOURCE}")
        ship(train_textbook(read_blocks()), "cpg-textbook", f"The eight-state CpG island model, {SOURCE}")
