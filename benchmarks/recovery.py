"""How often `starting_model` and `train`, with all defaults, find the model that made the data.

    python benchmarks/recovery.py [segments|fast [FIRST_SEED [COUNT]]]

Each seed gives a true model and a sample of it: one with long segments, or one whose states switch fast or
take turns. A fit succeeds if its log-likelihood is no more than three nats below that of a fit started from
the true model. The search was tuned on seeds below 2000.
"""

import sys
import time

import numpy as np

import viterbio as vb

ALPHABETS = (("o", "h"), ("a", "b", "c"), "dna", "dna", tuple("abcdefgh"), "protein")
NEAR = 3.0
VISITS = 8  # To each state, if a million symbols allow.


def segments_model(rng):
    """Return a model, its states' mean lengths, and the nats by which a typical visit stands out."""
    n, alphabet = rng.integers(2, 9), vb.Alphabet.of(ALPHABETS[rng.integers(len(ALPHABETS))])
    typical, spread = rng.uniform(1, 5), rng.choice([0.2, 0.5, 1.5])
    lengths = 10 ** (typical + rng.uniform(-spread, spread, n)).clip(1, 5)
    popularity = np.ones(n)
    if n > 2 and rng.random() < 0.3:
        popularity[0] = 0.1  # A rare state.
    moves = rng.dirichlet(np.full(n, 2.0), n) * popularity * (1 - np.eye(n))
    moves = moves / moves.sum(axis=1, keepdims=True) / lengths[:, None] + np.diag(1 - 1 / lengths)

    background = rng.dirichlet(np.full(len(alphabet), 5.0))
    if rng.random() < 0.3:
        background[-1] *= 0.02  # A rare symbol.
    background /= background.sum()
    contrast = 10 ** rng.uniform(0.5, 2.5)
    shifts = rng.standard_normal((n, len(alphabet))) / np.sqrt(background * len(alphabet))
    shifts *= np.sqrt(2 * contrast / lengths)[:, None]
    emissions = background * np.exp(shifts.clip(-3, 3))
    emissions /= emissions.sum(axis=1, keepdims=True)
    return vb.HMM.from_arrays(popularity / popularity.sum(), moves, emissions, alphabet), lengths, contrast


def fast_model(rng):
    """The same for mean lengths of 1 to 10, or a cycle of 2 to 4 states: exact, slipping or interrupted."""
    kind, alphabet = rng.integers(6), vb.Alphabet.of(ALPHABETS[rng.integers(len(ALPHABETS))])
    n = rng.integers(2, 5)
    if kind < 3:
        leaving = 10 ** -rng.uniform(0, 1, (n, 1))
        exits = rng.dirichlet(np.full(n, 2.0), n) * (1 - np.eye(n))
        moves = leaving * exits / exits.sum(axis=1, keepdims=True) + (1 - leaving) * np.eye(n)
    else:
        slip = rng.uniform(0, 0.3) if kind == 4 else 0
        moves = (1 - slip) * np.roll(np.eye(n), 1, axis=1) + slip / n
    if kind == 5:  # As genes lie between other DNA.
        moves, n = np.pad(moves, (0, 1)), n + 1
        leave, enter = 10 ** -rng.uniform(1.5, 2.5, 2)
        moves[-2, [0, -1]], moves[-1, [0, -1]] = (1 - leave, leave), (enter, 1 - enter)
    spread = rng.uniform(0.4, 1.5)
    emissions = rng.dirichlet(np.full(len(alphabet), 5.0)) * rng.lognormal(0, spread, (n, len(alphabet)))
    emissions /= emissions.sum(axis=1, keepdims=True)
    lengths, usual = 1 / (1 - moves.diagonal()), emissions.mean(axis=0)
    contrast = np.mean(lengths * (emissions * np.log(emissions / usual)).sum(axis=1))
    return vb.HMM.from_arrays(np.full(n, 1 / n), moves, emissions, alphabet), lengths, contrast


FAMILIES = {"segments": segments_model, "fast": fast_model}


def simulate(family, seed):
    rng = np.random.default_rng(seed)
    truth, lengths, contrast = FAMILIES[family](rng)
    total, records = int(np.clip(VISITS * lengths.sum(), 30_000, 1_000_000)), int(rng.choice([1, 1, 5]))
    sequences = [drawn.sequence for drawn in vb.sample_many(truth, records, total // records, seed=seed)]
    return truth, sequences, f"{lengths.min():.0f}-{lengths.max():.0f}\t{contrast:.3g}\t{total}"


def main(family="segments", first=2000, count=100):
    print("seed\tstates\tsymbols\tlengths\tcontrast\tsize\tshortfall\trounds\tconverged\tseconds")
    near = converged = 0
    for seed in range(first, first + count):
        truth, sequences, description = simulate(family, seed)
        began = time.process_time()
        fit = vb.train(vb.starting_model(truth.alphabet, len(truth.states)), sequences, threads=1)
        seconds = time.process_time() - began
        shortfall = vb.train(truth, sequences, threads=1).log_likelihood - fit.log_likelihood
        near, converged = near + (shortfall <= NEAR), converged + fit.converged
        outcome = f"{shortfall:.1f}\t{len(fit.history) - 1}\t{fit.converged}\t{seconds:.1f}"
        print(seed, len(truth.states), len(truth.alphabet), description, outcome, sep="\t", flush=True)
    print(f"{near} of {count} within {NEAR:g} nats; {converged} converged")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
