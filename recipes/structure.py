"""Rebuild the models `structure-1` to `structure-4`, in about eight minutes on one core.

Usage: python recipes/structure.py [NUMBER ...]

The chains marked "validation" are held out, and give the accuracy that is printed.
"""

import sys

import numpy as np
from common import SHARED, ship

import viterbio as vb
from viterbio.annotate.structure import MODELS
from viterbio.model.edges import Edges

STATES = {"H": 44, "E": 32, "C": 52}
RAREST_MOVE = 1e-3


def read_chains(validation):
    pairs = zip(
        *(vb.read_sequences(SHARED / f"structure/train{kind}.fa.gz") for kind in ("", ".ss3")), strict=True
    )
    chosen = [pair for pair in pairs if ("validation" in pair[0].description) == validation]
    return [[record.sequence.decode() for record in records] for records in zip(*chosen, strict=True)]


def pruned(model):
    """Drop the transitions that are hardly used, which makes the model small and quick."""
    moves = np.where(model.transitions < RAREST_MOVE, 0, model.transitions)
    moves /= moves.sum(axis=1, keepdims=True)
    return model.replace(edges=Edges(*np.nonzero(moves), moves[moves > 0]))


def reachable(model):
    """Give each state that serves only the start of a chain a faint way in.

    Otherwise its probability sinks without end, and the engine must use its slower, wider arithmetic.
    """
    moves, visits = model.transitions.copy(), model.start @ np.linalg.matrix_power(model.transitions, 4096)
    moves[visits.argmax(), visits < 1e-12] += 1e-6
    moves /= moves.sum(axis=1, keepdims=True)
    return model.replace(edges=Edges(*np.nonzero(moves), moves[moves > 0]))


def train(chains, seed):
    model = vb.starting_model("protein", STATES, mean_lengths={"H": 10, "E": 5, "C": 5}, seed=seed)
    model = vb.train(model, *chains, batch_size=15_000, max_iterations=5, pseudocount=0.5, seed=seed).model
    settings = {"method": "discriminative", "batch_size": 30_000, "pseudocount": 0.02, "seed": seed}
    model = vb.train(model, *chains, max_iterations=3, learning_rate=0.1, **settings).model
    return reachable(vb.train(pruned(model), *chains, max_iterations=9, learning_rate=0.1, **settings).model)


def report(name, models):
    sequences, labels = read_chains(validation=True)
    scores = vb.evaluate(labels, vb.predict_structure_many(sequences, models=models))
    print(
        f"{name}: Q3 {scores.accuracy:.2%}, SOV {scores.overall.sov:.2%} on the validation chains", flush=True
    )


if __name__ == "__main__":
    for number in map(int, sys.argv[1:] or range(1, len(MODELS) + 1)):
        description = (
            "Secondary structure, trained on the NetSurfP-2.0 chains; `structure` averages these models"
        )
        ship(train(read_chains(validation=False), number), MODELS[number - 1], description)
        report(MODELS[number - 1], [vb.load(MODELS[number - 1])])
    if not sys.argv[1:]:
        report("together", None)
