"""Time the engine's Python API beside hmmlearn and, if it is installed, dynamax.

Usage: python benchmarks/engine.py [floors] [grid] [other] [tiny] [--jobs JOB,...] [--no-peers]
"""

import argparse
from functools import partial

import numpy as np
import peers
from common import best_time, best_times, one_core, print_header, print_row, random_codes, random_model

import viterbio as vb


def rounds_from(model, texts, threads):
    """Return a call that trains for one more round each time, as hmmlearn's `fit` does."""

    def one_round():
        nonlocal model
        model = vb.reestimate(model, vb.expected_counts(model, texts, threads=threads))

    return one_round


# Each makes a call from a model, sequences and `threads`.
JOBS = {
    "viterbi": partial(partial, vb.viterbi_many),
    "likelihood": partial(partial, vb.log_likelihood_many),
    "posteriors": partial(partial, vb.posteriors_many),
    "training": rounds_from,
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
        calls = [JOBS[job](model, texts, threads=1)] * 3
        calls += [peers.hmmlearn_call(job, model, codes)] if with_peers else []
        calls += [peers.dynamax_call(job, model, codes)] if with_peers and peers.has_dynamax(job) else []
        times = best_times(calls) * 1e9 / sum(map(len, codes))
    _, texts = inputs_for(model, shape, scale=6)
    alone, together = best_times([JOBS[job](model, texts, threads=threads) for threads in (1, 2)], 15, 2)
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


def speed_up(job, model, shape):
    """Return ns a symbol, and how many times faster that is than hmmlearn."""
    codes, texts = inputs_for(model, shape)
    some = codes
    if len(model.states) > 32:  # It would take minutes, so it gets a quarter.
        some = [codes[0][: len(codes[0]) // 4]] if shape == "long" else codes[: len(codes) // 4]
    with one_core():
        calls = [JOBS[job](model, texts, threads=1)] * 3 + [peers.hmmlearn_call(job, model, some)]
        *ours, theirs = best_times(calls, repeats=30, budget=0.5)
    ours = min(ours) * 1e9 / sum(map(len, codes))
    return ours, theirs * 1e9 / sum(map(len, some)) / ours


def floors(options):
    """The rows that the engine is held to, on one thread."""
    shapes, jobs = ("long", "short"), options.jobs.split(",")
    rows = {
        "the grid": [(n, None, shape) for n in (2, 8, 32, 128) for shape in shapes],
        "3, 11, 24 and 90 states": [(n, None, shape) for n in (3, 11, 24, 90) for shape in shapes],
        "one sequence of 1,000": [(n, None, 1000) for n in (2, 8, 32)],
        "one sequence of 50,000": [(n, None, 50_000) for n in (2, 8, 32)],
        "sticky models": [(n, 0.9999, "long") for n in (2, 8)],
    }
    print_header("states", "input", *(f"{job}: ns a symbol, x hmmlearn" for job in jobs))
    ratios = {row: [] for row in rows}
    for row, cases in rows.items():
        for n, stay, shape in cases:
            cells = [speed_up(job, random_model(n, stay=stay), shape) for job in jobs]
            ratios[row] += [ratio for _, ratio in cells]
            print_row(f"{n}, sticky" if stay else n, shape, *(f"{ns:,.1f}, {x:.1f}x" for ns, x in cells))
    print_header("against hmmlearn", "geometric mean", "worst cell")
    for row, found in ratios.items():
        print_row(row, f"{np.exp(np.log(found).mean()):.1f}x", f"{min(found):.1f}x")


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
    parts = {part.__name__: part for part in (floors, grid, other, tiny)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--jobs", default=",".join(JOBS))
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)
