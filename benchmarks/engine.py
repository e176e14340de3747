"""Time the engine's Python API beside hmmlearn and, if it is installed, dynamax.

Usage: python benchmarks/engine.py [grid] [other] [tiny] [--jobs JOB,...] [--no-peers]
"""

import argparse
from functools import partial

import numpy as np
import peers
from common import best_times, one_core, print_header, print_row, random_codes, random_model

import viterbio as vb

JOBS = {
    "viterbi": vb.viterbi_many,
    "likelihood": vb.log_likelihood_many,
    "posteriors": vb.posteriors_many,
}


def lengths_for(model, shape):
    """About the same work at every size, and never fewer than 2,000 short sequences."""
    total = min(16_000_000, 4_000_000_000 // (len(model.edges.sources) + 32 * len(model.states)) // 2)
    total = min(total, 50_000_000 // len(model.states))
    if shape == "short":
        return np.random.default_rng(2).integers(30, 570, max(2000, total // 300))
    return [total if shape == "long" else shape]


def peer_share(model, sequences):
    """The start of the input, as much as a peer gets through in a fraction of a second."""
    symbols = 120_000_000 // (len(model.states) ** 2 + 200)
    return [sequences[0][:symbols]] if len(sequences) == 1 else sequences[: max(symbols // 300, 32)]


def measure(job, model, shape, with_peers):
    """Return ns a symbol on one core for viterbio, hmmlearn and dynamax, and the gain from two threads."""
    codes = random_codes(model, lengths_for(model, shape))
    texts, share = [model.alphabet.spell(sequence) for sequence in codes], peer_share(model, codes)
    one, two = (partial(JOBS[job], model, texts, threads=threads) for threads in (1, 2))
    with one_core():
        hmmlearn = peers.hmmlearn_calls(job, model, share) if with_peers else []
        dynamax = [peers.dynamax_call(job, model, share)] if with_peers and peers.has_dynamax(job) else []
        ours, *theirs = best_times([one, *hmmlearn, *dynamax]) * 1e9
    theirs = np.array(theirs) / sum(map(len, share))
    alone, together = best_times([one, two], repeats=15, budget=2.0)
    return (
        ours / sum(map(len, texts)),
        min(theirs[: len(hmmlearn)], default=np.nan),
        min(theirs[len(hmmlearn) :], default=np.nan),
        alone / together,
    )


def compare(cases, options):
    print_header("job", "states", "input", "ns a symbol", "x hmmlearn", "x dynamax", "gain from 2 threads")
    ratios = []
    for job in options.jobs.split(","):
        for name, model, shape in cases:
            ours, hmmlearn, dynamax, gain = measure(job, model, shape, options.peers)
            ratios.append(hmmlearn / ours)
            print_row(
                job, name, shape, f"{ours:,.1f}", f"{ratios[-1]:.1f}", f"{dynamax / ours:.1f}", f"{gain:.2f}"
            )
    print(
        f"\nAgainst hmmlearn: geometric mean {np.exp(np.log(ratios).mean()):.1f}x, least {min(ratios):.1f}x."
    )


def grid(options):
    compare([(n, random_model(n), shape) for n in (2, 8, 32, 128) for shape in ("long", "short")], options)


def other(options):
    cases = [(n, random_model(n), "long") for n in (3, 5, 13, 50)]
    cases += [(f"{n}, protein", random_model(n, "protein"), "short") for n in (3, 20, 100)]
    cases += [("128, 3 edges each", random_model(128, edges=3), shape) for shape in ("long", "short")]
    cases += [(f"{n}, sticky", random_model(n, stay=0.9999), "long") for n in (2, 8)]
    cases += [(n, random_model(n), length) for n in (2, 8, 32) for length in (1000, 50_000)]
    compare(cases, options)


def tiny(options):
    model, codes = vb.load("gc-toy"), np.array([2, 1, 0, 3])
    print_header("job on GCAT", "microseconds", "hmmlearn", "x hmmlearn")
    for job, call in {
        "viterbi": vb.viterbi,
        "likelihood": vb.log_likelihood,
        "posteriors": vb.posteriors,
    }.items():
        calls = [partial(call, model, "GCAT"), *peers.hmmlearn_calls(job, model, [codes])]
        ours, *modes = (best_times([call], repeats=2000)[0] for call in calls)
        theirs = min(modes)
        print_row(job, f"{ours * 1e6:.0f}", f"{theirs * 1e6:.0f}", f"{theirs / ours:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (grid, other, tiny)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--jobs", default=",".join(JOBS))
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)
