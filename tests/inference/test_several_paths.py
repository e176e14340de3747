"""The n best paths and paths drawn from the posterior."""

from collections import Counter

import numpy as np
import pytest

import viterbio as vb
from tests import reference
from tests.enumeration import all_paths, emitting
from tests.problems import LR, TICKER, W, patchy_dna, shaped_model, tiny_problem
from viterbio.inference.n_best import n_best_many
from viterbio.inference.path_sampling import sample_paths_many

SHAPES = ["dense", "sticky", "sparse", "periodic", "left-to-right", "separate", "extreme", "silent"]


def names(path):
    return "".join(path.model.states[state] for state in path.full_states)


def test_four_best_paths_of_the_known_case():
    paths = vb.n_best(W, "aba", 4)
    assert [names(path) for path in paths] == ["HLH", "HHH", "HLL", "LLH"]
    assert np.exp([path.log_prob for path in paths]) == pytest.approx(
        [0.046656, 0.023814, 0.015552, 0.013824]
    )


def test_the_donor_toy_has_fourteen_paths():
    paths = vb.n_best(vb.load("donor-toy"), "CTTCATGTGAAAGCAGACGTAAGTCA", 100)
    assert len(paths) == 14
    assert [path.segments()[1].end for path in paths[:3]] == [19, 23, 16]
    assert np.logaddexp.reduce([path.log_prob for path in paths]) == pytest.approx(-40.447426)


@pytest.mark.parametrize("seed", range(120))
def test_n_best_lists_the_top_of_all_paths(seed):
    model, codes = tiny_problem(seed)
    if not (expected := all_paths(model, codes)):
        with pytest.raises(vb.ImpossibleSequenceError):
            vb.n_best(model, codes, 3)
        return
    best, scores = vb.viterbi(model, codes), reference.emission_scores(model, codes).astype(float)
    for n, sequence in [(1, codes), (2, codes), (7, scores), (min(len(expected), 300) + 1, codes)]:
        paths = vb.n_best(model, sequence, n)
        full = [tuple(path.full_states) for path in paths]
        top = sorted(expected.values(), reverse=True)[:n]
        assert len(set(full)) == len(top)
        assert [expected[path] for path in full] == pytest.approx(top)
        assert np.exp([path.log_prob for path in paths]) == pytest.approx(top)
        assert [tuple(path.states) for path in paths] == [emitting(model, path) for path in full]
    assert (full[0], paths[0].log_prob) == (tuple(best.full_states), best.log_prob)


def test_tied_paths_are_distinct_and_start_with_viterbis():
    flat = vb.HMM.from_arrays([1 / 3] * 3, np.full((3, 3), 1 / 3), [[1]] * 3, ["a"])
    paths = vb.n_best(flat, "a" * 30_000, 20)
    assert len({path.states.tobytes() for path in paths}) == 20
    np.testing.assert_array_equal(paths[0].states, vb.viterbi(flat, "a" * 30_000).states)


def top_scores(model, codes, n):
    """The textbook list Viterbi, for a model without silent states or an end."""
    scores, moves = reference.emission_scores(model, codes).astype(float), reference.log(model.transitions)
    lists = np.full((len(model.states), n), -np.inf)
    lists[:, 0] = reference.log(model.start) + scores[0]
    for row in scores[1:]:
        offers = (moves.T[:, :, None] + lists).reshape(len(lists), -1)
        lists = -np.sort(-offers, axis=1)[:, :n] + row[:, None]
    return [float(score) for score in -np.sort(-lists.ravel())[:n] if score > -np.inf]


@pytest.mark.parametrize("shape", SHAPES)
def test_n_best_across_the_cuts_of_a_long_sequence(shape):
    model, codes = shaped_model(shape, 6, order=1), patchy_dna(12_000)
    paths = vb.n_best(model, codes, 12)
    log_probs = [path.log_prob for path in paths]
    np.testing.assert_array_equal(paths[0].full_states, vb.viterbi(model, codes).full_states)
    assert len({path.full_states.tobytes() for path in paths}) == len(paths)
    assert log_probs == sorted(log_probs, reverse=True)
    assert [vb.log_joint(model, codes, path) for path in paths] == pytest.approx(log_probs, rel=1e-11)
    if shape != "silent":
        assert log_probs == pytest.approx(top_scores(model, codes, 12), rel=1e-11)


@pytest.mark.parametrize("shape", ["dense", "separate", "silent"])
def test_n_best_of_many_is_that_of_each(shape):
    model = shaped_model(shape, 5)
    sequences = [patchy_dna(length, length) for length in (3, 9000, 1, 0, 40, 2)]
    for together, sequence in zip(n_best_many(model, sequences, 9), sequences, strict=True):
        alone = vb.n_best(model, sequence, 9)
        assert [path.log_prob for path in together] == pytest.approx([path.log_prob for path in alone])
        assert [names(path) for path in together] == [names(path) for path in alone]


@pytest.mark.parametrize("seed", range(80))
def test_paths_are_drawn_as_often_as_they_are_probable(seed):
    model, codes = tiny_problem(seed)
    if not (expected := all_paths(model, codes)):
        with pytest.raises(vb.ImpossibleSequenceError):
            vb.sample_paths(model, codes)
        return
    sequence = reference.emission_scores(model, codes).astype(float) if seed % 3 == 0 else codes
    paths, total = vb.sample_paths(model, sequence, 2000, seed=seed), sum(expected.values())
    counts = Counter(tuple(path.full_states.tolist()) for path in paths)
    assert set(counts) <= set(expected)
    for path, probability in expected.items():
        mean = 2000 * probability / total
        assert abs(counts[path] - mean) < 5 * mean**0.5 + 3
    for path in paths[:20]:
        assert np.exp(path.log_prob) == pytest.approx(expected[tuple(path.full_states)])
        assert tuple(path.states) == emitting(model, path.full_states)


@pytest.mark.parametrize("shape", SHAPES)
def test_draws_along_a_long_sequence_follow_its_posteriors(shape):
    model, codes = shaped_model(shape, 6, order=1), patchy_dna(12_000)
    paths = vb.sample_paths(model, codes, 200, seed=1, threads=2)
    states, expected = np.array([path.states for path in paths]), 200 * vb.posteriors(model, codes)
    counts = (states[:, :, None] == np.arange(6)).sum(axis=0)
    assert (abs(counts - expected) < 6 * expected**0.5 + 4 * (expected > 0) + 1e-9).all()
    for path in paths[:3]:
        assert path.log_prob == pytest.approx(vb.log_joint(model, codes, path), rel=1e-11)
    again = vb.sample_paths(model, codes, 2, seed=1, threads=1)
    np.testing.assert_array_equal([path.states for path in again], states[:2])


def test_a_path_that_fell_beyond_the_range_of_doubles_is_still_drawn():
    model = vb.HMM.from_arrays([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]], ["a", "b"])
    assert {names(path) for path in vb.sample_paths(model, "a" * 400 + "b" * 800, 50, seed=0)} == {"1" * 1200}
    even = vb.sample_paths(model, "a" * 20_000 + "b" * 20_000, 200, seed=0)
    assert 70 < sum(path.states.all() for path in even) < 130


def test_a_generator_draws_the_same_in_one_call_or_several():
    sequences, generator = ["abab" * 9, "b", "ba-a" * 5], np.random.default_rng(3)
    apart = [vb.sample_paths(W, sequence, 4, seed=generator) for sequence in sequences]
    together = sample_paths_many(W, sequences, 4, seed=3)
    assert [[*map(names, paths)] for paths in together] == [[*map(names, paths)] for paths in apart]
    assert names(together[0][0]) != names(vb.sample_paths(W, sequences[0], seed=4)[0])


@pytest.mark.parametrize("find", [vb.n_best, vb.sample_paths])
def test_silent_states_and_refusals(find):
    (path, *_) = find(TICKER, "a" * 50, 3)
    assert (names(path), path.log_prob) == ("AS" * 50, pytest.approx(-50 * np.log(2)))
    with pytest.raises(vb.ImpossibleSequenceError, match="position 3"):
        find(LR, "aba", 2)
    for n in (0, -1, 2.5, "2", 10**7):
        with pytest.raises(vb.ViterbioError, match="number of paths must be a whole number"):
            find(W, "ab", n)
    with pytest.raises(vb.ViterbioError, match="limit is 8 GB"):
        find(W, "a" * 100_000, 100_000)


@pytest.mark.parametrize("seed", [-1, 0.5, "one"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(vb.ViterbioError, match="seed"):
        vb.sample_paths(W, "ab", seed=seed)
