"""Seeded models and sequences for tests."""

from pathlib import Path

import numpy as np

import viterbio as vb

W = vb.HMM.from_arrays(
    [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], ["a", "b"], "HL", missing="-"
)
LR = vb.HMM.from_arrays([1, 0], [[0.5, 0.5], [0, 1]], [[1, 0], [0, 1]], ["a", "b"], "HL")
LS = vb.HMM.from_arrays([1, 0], [[0.5, 0.5], [0, 1]], W.emissions, ["a", "b"], "HL")
THREE_WAYS = vb.HMM.from_arrays([0.4, 0.3, 0.3], [[1, 0, 0], [0, 1, 0], [0, 1, 0]], [[1]] * 3, ["a"], "HLM")
TICKER = vb.HMM.from_arrays([1, 0], [[0, 1], [0.5, 0]], [[1], [0]], ["a"], "AS", end=[0, 0.5])
LAMBDA = Path(__file__).parents[1] / "examples" / "lambda.fa"


def rows(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def with_zeros(rng, shape, share):
    """Random rows in which about `share` of the entries, but never all, are zero."""
    weights = rng.uniform(0.05, 1, shape)
    return np.where((rng.random(shape) < share) & (weights < weights.max(axis=-1, keepdims=True)), 0, weights)


def tiny_model(seed):
    """Up to five states, some silent or sharing labels, with zeros, perhaps ends, and order 0 to 2."""
    rng = np.random.default_rng(seed)
    n, order = rng.integers(1, 6), rng.integers(3)
    silent = rng.random(n) < rng.choice([0, 0.4])
    silent[loud := rng.integers(n)] = False
    moves, rank = with_zeros(rng, (n, n), 0.35), rng.permutation(n)
    moves[np.outer(silent, silent) & (rank[:, None] >= rank)] = 0
    moves[moves.sum(axis=1) == 0, loud] = 1
    leaving = rows(np.column_stack([moves, with_zeros(rng, n, 0.4) * rng.integers(2)]))
    emissions = rows(with_zeros(rng, (n, *[2] * (order + 1)), 0.2))
    emissions[silent] = 0
    start, labels = rows(with_zeros(rng, n, 0.3)), rng.choice(list("xyz"), n)
    return vb.HMM.from_arrays(
        start, leaving[:, :n], emissions, ["a", "b"], None, labels, leaving[:, n], missing="-"
    )


def tiny_problem(seed):
    rng = np.random.default_rng([seed, 1])
    return tiny_model(seed), rng.choice(3, rng.integers(5), p=[0.42, 0.42, 0.16])


def shaped_model(shape, n, seed=0, order=0):
    """A DNA model whose transitions have a shape that is hard in its own way."""
    rng, step = np.random.default_rng(seed), np.roll(np.eye(n), 1, axis=1)
    moves, start = rng.uniform(0.05, 1, (n, n)), np.ones(n)
    emissions = rows(rng.uniform(0.3, 1, (n, *[4] * (order + 1))))
    end = np.zeros(n)
    if shape == "sticky":
        moves = np.eye(n) + 1e-5 * moves
    elif shape == "sparse":
        moves *= np.eye(n) + step + np.eye(n)[rng.permutation(n)] > 0
    elif shape == "periodic":
        moves = step
    elif shape == "left-to-right":
        moves, start = np.eye(n) + 1e-3 * np.eye(n, k=1), np.eye(n)[0]
    elif shape == "separate":
        moves = np.eye(n)
    elif shape == "extreme":
        moves *= 10.0 ** -rng.integers(0, 300, (n, n))
        emissions = rows(emissions * 10.0 ** -rng.choice([0, 0, 150, 305], emissions.shape))
    elif shape == "silent":
        silent = np.arange(n) % 3 > 0
        moves[np.outer(silent, silent) & np.tri(n, dtype=bool).T] = 0
        emissions[silent], end = 0, rng.uniform(0, 0.01, n)
    leaving = rows(np.column_stack([moves, end]))
    labels = [f"label{state % 2}" for state in range(n)]
    return vb.HMM.from_arrays(
        rows(start), leaving[:, :n], emissions, labels=labels, end=leaving[:, n], name=shape
    )


def patchy_dna(length, seed=0):
    """Codes whose composition drifts, with scattered ambiguity codes and one run of N."""
    rng = np.random.default_rng(seed)
    patches = [rng.choice(4, 700, p=rng.dirichlet([8] * 4)) for _ in range(length // 700 + 1)]
    codes = np.concatenate(patches)[:length]
    ambiguous = rng.random(length) < 0.01
    codes[ambiguous] = rng.integers(4, 15, ambiguous.sum())
    codes[length // 3 : length // 3 + length // 10] = 4
    return codes
