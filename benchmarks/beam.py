"""Beam search against exact Viterbi, on sparse models of 5,000 states and sequences drawn from them.

A beam works if the symbols soon tell the states apart, so there is one model where they do and one where they
hardly do.
"""

import math
from functools import partial

import numpy as np
from common import best_time, print_header, print_row

import viterbio as vb
from viterbio.inference.beam import beam_search_many
from viterbio.inference.sampling import sample_many
from viterbio.model.edges import Edges
from viterbio.model.emissions.symbols import Symbols

STATES, EDGES = 5000, 4
SEQUENCES, LENGTH = 16, 2000
BEAMS = [(16, math.inf), (64, math.inf), (256, math.inf), (1024, math.inf), (1024, 10), (1024, 15)]


def sparse_model(alphabet, concentration):
    """Each state leads to the next and to a few others at random. Paths may start anywhere."""
    rng, alphabet = np.random.default_rng(0), vb.Alphabet.of(alphabet)
    jumps = [[1, *(2 + rng.choice(STATES - 1, EDGES - 1, replace=False))] for _ in range(STATES)]
    sources, names = np.repeat(np.arange(STATES), EDGES), tuple(map(str, range(STATES)))
    return vb.HMM(
        states=names,
        labels=names,
        start=np.full(STATES, 1 / STATES),
        end=np.zeros(STATES),
        edges=Edges(
            sources, (sources + np.ravel(jumps)) % STATES, rng.dirichlet(np.ones(EDGES), STATES).ravel()
        ),
        family=Symbols.from_array(
            rng.dirichlet(np.full(len(alphabet), concentration), STATES), STATES, alphabet
        ),
    )


def compare(title, model):
    sequences = [one.sequence for one in sample_many(model, SEQUENCES, LENGTH, seed=1)]
    exact, symbols = vb.viterbi_many(model, sequences), SEQUENCES * LENGTH
    exact_time = best_time(partial(vb.viterbi_many, model, sequences, threads=1), budget=1)
    print_header(title, "µs a symbol", "speed-up", "same state", "same path", "nats lost in 1,000 symbols")
    print_row("exact Viterbi", f"{1e6 * exact_time / symbols:.2f}", "", "", "", "")
    for width, margin in BEAMS:
        search = partial(beam_search_many, model, sequences, width, margin=margin, threads=1)
        pairs = list(zip(exact, found := search(), strict=True))
        seconds = best_time(search, budget=0.3)
        print_row(
            f"width {width:,}" + f", margin {margin}" * (margin < math.inf),
            f"{1e6 * seconds / symbols:.2f}",
            f"{exact_time / seconds:.1f}x",
            f"{np.mean(found.joined() == exact.joined()):.2%}",
            f"{sum(np.array_equal(best.states, path.states) for best, path in pairs)} of {SEQUENCES}",
            f"{1000 * sum(best.log_prob - path.log_prob for best, path in pairs) / symbols:.2f}",
        )


if __name__ == "__main__":
    compare("protein, distinct emissions", sparse_model("protein", 0.1))
    compare("DNA, similar emissions", sparse_model("dna", 2))
