"""Time the engine's Python API beside hmmlearn and, if it is installed, dynamax.

Usage: python benchmarks/engine.py [grid] [other] [tiny] [--jobs JOB,...] [--no-peers]
"""

import argparse
from functools import partial

import numpy as np
import peers
from common import best_time, best_times, one_core, print_header, print_row, random_codes, random_model

import viterbio as vb

JOBS = {
    "viterbi": vb.viterbi_many,
    "likelihood": vb.log_likelihood_many,
    "posteriors": vb.posteriors_many,
    "training": lambda model, texts, threads: vb.reestimate(
        model, vb.expected_counts(model, texts, threads=threads)
    ),
}


def inputs_for(model, shape, scale=1):
    """About the same work at every size, and never fewer than 2,000 short sequences."""
    total = min(4_000_000, max(100_000, 16_000_000 // len(model.states) // max(len(model.states) // 16, 1)))
    lengths = [total * scale if shape == "long" else shape]
    if shape == "short":
        mean = min(300, total // 2000)
        lengths = np.random.default_rng(2).integers(mean // 10, mean * 19 // 10, total * scale // mean)
    codes = random_codes(model, lengths)
    return codes, [model.alphabet.spell(sequence) for sequence in codes]


def measure(job, model, shape, with_peers):
    """Return ns a symbol on one core for viterbio, hmmlearn and dynamax, and the gain from two threads."""
    codes, texts = inputs_for(model, shape)
    with one_core():
        # Several calls in each of our turns, since a peer's turn empties the processor's caches.
        calls = [partial(JOBS[job], model, texts, threads=1)] * 3
        calls += [peers.hmmlearn_call(job, model, codes)] if with_peers else []
        calls += [peers.dynamax_call(job, model, codes)] if with_peers and peers.has_dynamax(job) else []
        times = best_times(calls) * 1e9 / sum(map(len, codes))
    _, texts = inputs_for(model, shape, scale=6)
    alone, together = best_times(
        [partial(JOBS[job], model, texts, threads=threads) for threads in (1, 2)], 15, 2
    )
    return min(times[:3]), *[*times[3:], np.nan, np.nan][:2], alone / together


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
        calls = partial(call, model, "GCAT"), peers.hmmlearn_call(job, model, [codes])
        ours, theirs = (best_time(call, repeats=2000) for call in calls)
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
