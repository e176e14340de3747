"""Counts against enumeration on tiny models, and against the plain reference on long sequences."""

import pickle

import numpy as np
import pytest

import viterbio as vb
from tests import reference
from tests.enumeration import all_paths, emitting
from tests.problems import W, patchy_dna, shaped_model, tiny_problem
from viterbio.training.data import Data

FIELDS = ("start", "transitions", "end", "emission_table")


def emission_counts(model, codes, shares):
    """`shares` is (length, states)."""
    alphabet, counts = model.alphabet, np.zeros(model.emission_table.shape)
    rows, context = {run: row for row, run in enumerate(alphabet.contexts(model.order))}, ()
    for code, share in zip(codes, shares, strict=True):
        row = rows[context]
        if code < len(alphabet):
            counts[:, row, code] += share
            context = (*context, alphabet.symbols[code])[-model.order :] if model.order else ()
            continue
        if alphabet.letters[code] != alphabet.missing:
            parts = model.emission_table[:, row] * alphabet.members[code - len(alphabet)]
            counts[:, row] += share[:, None] * parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
        context = ()
    return counts


def counts_along(model, codes, weighted_paths):
    n = len(model.states)
    start, moves, end, shares = np.zeros(n), np.zeros((n, n)), np.zeros(n), np.zeros((len(codes), n))
    for path, weight in weighted_paths.items():
        if path:
            start[path[0]] += weight
            np.add.at(moves, (np.array(path[:-1], int), np.array(path[1:], int)), weight)
            end[path[-1]] += weight * model.has_end
            shares[range(len(codes)), list(emitting(model, path))] += weight
    return start, moves, end, emission_counts(model, codes, shares)


def reference_counts(model, codes, scores):
    alpha, beta = reference.forward(model, scores), reference.backward(model, scores)
    total = reference.log_likelihood(model, scores)
    # Entering a silent state emits nothing, and entering another emits the next symbol.
    entered = np.where(
        model.silent, beta, np.vstack([scores + beta[1:], np.full(len(model.states), -np.inf)])
    )
    logs = reference.log(model.transitions)
    moves = sum(
        np.exp(before[:, None] + logs + after - total) for before, after in zip(alpha, entered, strict=True)
    )
    start, end = (
        np.exp(reference.log(model.start) + entered[0] - total),
        np.exp(alpha[-1] - total) * model.end,
    )
    return start, moves, end, emission_counts(model, codes, reference.posteriors(model, scores))


def assert_counts(counts, expected):
    for field, values in zip(FIELDS, expected, strict=True):
        assert getattr(counts, field) == pytest.approx(np.asarray(values, float), rel=1e-8, abs=1e-9), field


@pytest.mark.parametrize("seed", range(120))
def test_expected_counts_average_all_paths_that_fit_the_labels(seed):
    model, codes = tiny_problem(seed)
    labels = np.random.default_rng(seed).integers(-3, len(model.label_names), len(codes)).clip(-1)
    paths = {
        path: probability
        for path, probability in all_paths(model, codes).items()
        if ((labels < 0) | (labels == model.label_codes[list(emitting(model, path))])).all()
    }
    if not paths:
        with pytest.raises(vb.ImpossibleSequenceError):
            vb.expected_counts(model, [codes], [labels])
        return
    total = sum(paths.values())
    expected = counts_along(model, codes, {path: value / total for path, value in paths.items()})
    counts = vb.expected_counts(model, [codes], [labels])
    assert_counts(counts, expected)
    assert counts.log_likelihood == pytest.approx(np.log(total))
    if len(codes) and (labels < 0).all():
        plain = reference_counts(model, codes, reference.emission_scores(model, codes))
        assert_counts(counts, plain)

    best = tuple(vb.viterbi(model, codes, labels=labels).full_states)
    data = Data(model, [codes] * 2, [labels] * 2, [1, 2])
    for counts in (data.best_path_counts(model), data.path_counts([np.array(best)] * 2)):
        assert_counts(counts, counts_along(model, codes, {best: 3}))
        assert counts.log_likelihood == pytest.approx(3 * np.log(paths[best]), abs=1e-9)


@pytest.mark.parametrize(
    "case",
    [
        ("dense", 2, 0),
        ("dense", 11, 1),
        ("sticky", 4, 3),
        ("sparse", 24, 1),
        ("periodic", 3, 0),
        ("left-to-right", 4, 0),
        ("separate", 2, 0),
        ("extreme", 5, 0),
        ("silent", 7, 1),
    ],
    ids=str,
)
def test_long_sequences_are_counted_across_cuts(case, cut_small_inputs):
    model, codes = shaped_model(case[0], case[1], order=case[2]), patchy_dna(6000)
    pieces, weights = [codes[:5000], codes[5000:5010], codes[5010:]], [2, 0.5, 1]
    parts = [reference_counts(model, piece, reference.emission_scores(model, piece)) for piece in pieces]
    expected = [
        sum(w * part for w, part in zip(weights, field, strict=True)) for field in zip(*parts, strict=True)
    ]
    counts = vb.expected_counts(model, pieces, weights=weights, threads=2)
    assert_counts(counts, expected)
    alone = vb.expected_counts(model, pieces, weights=weights, threads=1)
    assert all(np.array_equal(getattr(counts, field), getattr(alone, field)) for field in FIELDS)

    data = Data(model, pieces, weights=weights)
    along_paths = data.path_counts(vb.viterbi_many(model, pieces))
    assert_counts(data.best_path_counts(model), [getattr(along_paths, field) for field in FIELDS])


def test_counts_add_up_and_travel():
    texts = ["aab", "ba-b", "b"]
    parts = [pickle.loads(pickle.dumps(vb.expected_counts(W, [text]))) for text in texts]
    whole = vb.expected_counts(W, [*texts, texts[0]])
    assert_counts(sum(parts[1:]) + 2 * parts[0], [getattr(whole, field) for field in FIELDS])
    assert sum(parts).log_likelihood == pytest.approx(vb.log_likelihood_many(W, texts).sum())
    other = vb.load("donor-toy")
    with pytest.raises(vb.ModelError, match="same model"):
        whole + vb.expected_counts(other, ["CGT"])
    with pytest.raises(vb.ModelError, match="not made with"):
        vb.reestimate(other, whole)


def test_log_emission_scores_train_the_transitions_alone():
    scores = np.log(W.emissions.T[[0, 0, 1, 0, 1, 1]])
    for method in ("baum-welch", "viterbi"):
        given, spelt = (
            vb.train(W, [sequence], method=method, max_iterations=1, pseudocount=0).model
            for sequence in (scores, "aababb")
        )
        assert given.transitions == pytest.approx(spelt.transitions)
    assert np.array_equal(vb.train(W, [scores]).model.emissions, W.emissions)
