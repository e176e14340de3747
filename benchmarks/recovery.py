"""How often `starting_model` and `train`, with all defaults, find the model that made the data.

    python benchmarks/recovery.py [FIRST_SEED [COUNT]]

Each seed gives a true model and a sample of it. A fit succeeds if its log-likelihood is no more than three
nats below that of a fit started from the true model. The search was tuned on seeds below 2000.
"""

import sys
import time

import numpy as np

import viterbio as vb

ALPHABETS = (("o", "h"), ("a", "b", "c"), "dna", "dna", tuple("abcdefgh"), "protein")
NEAR = 3.0
VISITS = 8  # To each state, if a million symbols allow.


def true_model(rng):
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


def simulate(seed):
    rng = np.random.default_rng(seed)
    truth, lengths, contrast = true_model(rng)
    total, records = int(np.clip(VISITS * lengths.sum(), 30_000, 1_000_000)), int(rng.choice([1, 1, 5]))
    sequences = [drawn.sequence for drawn in vb.sample_many(truth, records, total // records, seed=seed)]
    return truth, sequences, f"{lengths.min():.0f}-{lengths.max():.0f}\t{contrast:.0f}\t{total}"


def main(first=2000, count=100):
    print("seed\tstates\tsymbols\tlengths\tcontrast\tsize\tshortfall\trounds\tconverged\tseconds")
    near = converged = 0
    for seed in range(first, first + count):
        truth, sequences, description = simulate(seed)
        began = time.process_time()
        fit = vb.train(vb.starting_model(truth.alphabet, len(truth.states)), sequences, threads=1)
        seconds = time.process_time() - began
        shortfall = vb.train(truth, sequences, threads=1).log_likelihood - fit.log_likelihood
        near, converged = near + (shortfall <= NEAR), converged + fit.converged
        outcome = f"{shortfall:.1f}\t{len(fit.history) - 1}\t{fit.converged}\t{seconds:.1f}"
        print(seed, len(truth.states), len(truth.alphabet), description, outcome, sep="\t", flush=True)
    print(f"{near} of {count} within {NEAR:g} nats; {converged} converged")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
