"""Sequences drawn from a model."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

import viterbio as vb
from tests.enumeration import all_paths, emitting
from tests.problems import TICKER, W, shaped_model, tiny_model
from viterbio.inference import sampling
from viterbio.inference.sampling import sample_many


def outcomes(model, length):
    """{(sequence, full path): probability} for all sequences of one length."""
    return {
        (model.alphabet.spell(np.array(codes, int)), path): probability
        for codes in product(range(2), repeat=length)
        for path, probability in all_paths(model, codes).items()
    }


def check_frequencies(model, samples, expected, total):
    counts = Counter((sequence, tuple(path.full_states.tolist())) for sequence, path in samples)
    for outcome, probability in expected.items():
        mean = len(samples) * probability / total
        assert abs(counts[outcome] - mean) < 5 * mean**0.5 + 3
    for sequence, path in samples[:10]:
        assert path.log_prob == pytest.approx(vb.log_joint(model, sequence, path))
        assert tuple(path.states) == emitting(model, path.full_states)
    return counts


@pytest.mark.parametrize("seed", range(60))
def test_sequences_of_a_length_come_as_often_as_they_are_probable(seed):
    model = tiny_model(seed)
    if not (expected := outcomes(model, 3)):
        with pytest.raises(vb.ModelError, match="has a length of 3"):
            vb.sample(model, 3)
        return
    counts = check_frequencies(
        model, sample_many(model, 1500, 3, seed=seed), expected, sum(expected.values())
    )
    assert set(counts) <= set(expected)


@pytest.mark.parametrize("seed", [seed for seed in range(60) if tiny_model(seed).has_end])
def test_a_model_with_an_end_runs_until_it_ends(seed):
    model = tiny_model(seed)
    reach = np.linalg.matrix_power(np.eye(len(model.states)) + model.transitions, 5) > 0
    if ((model.start @ reach > 0) & (reach @ model.end == 0)).any():
        with pytest.raises(vb.ModelError, match="may never end"):
            vb.sample(model)
        return
    expected = outcomes(model, 0) | outcomes(model, 1) | outcomes(model, 2)
    check_frequencies(model, sample_many(model, 1500, seed=seed), expected, 1.0)


def test_no_end_and_no_length_is_an_error():
    with pytest.raises(vb.ModelError, match=r"has no end.*give a length"):
        vb.sample(W)


@pytest.mark.parametrize("end", [1e-12, 1e-300])
def test_an_end_too_far_off_is_refused_unless_a_length_is_given(end):
    model = vb.HMM.from_arrays([1], [[1 - end]], [[1]], ["a"], end=[end])
    with pytest.raises(vb.ModelError, match="on average"):
        vb.sample(model)
    assert vb.sample(model, 4).sequence == "aaaa"


def test_samples_that_run_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SYMBOLS", 100)
    for length in (None, 2):
        with pytest.raises(vb.ViterbioError, match="at most 100 symbols"):
            sample_many(TICKER, 1000, length, seed=0)


def test_a_length_is_met_however_unlikely():
    _, path = vb.sample(TICKER, 100_000, seed=0)
    assert (len(path.full_states), path.log_prob) == (200_000, pytest.approx(-100_000 * np.log(2)))


@pytest.mark.parametrize("shape", ["dense", "silent"])
def test_a_long_sample_has_the_models_emissions(shape):
    model = shaped_model(shape, 4, order=2)
    sequence, path = vb.sample(model, 300_000, seed=1)
    assert path.log_prob == pytest.approx(vb.log_joint(model, sequence, path))
    codes, counts = np.array(["ACGT".index(base) for base in sequence]), np.zeros(model.emissions.shape)
    np.add.at(counts, (path.states[2:], codes[:-2], codes[1:-1], codes[2:]), 1)
    means = counts.sum(axis=-1, keepdims=True) * model.emissions
    assert (abs(counts - means) <= 5 * means**0.5).all()


@pytest.mark.parametrize(("model", "length"), [(W, 40), (TICKER, None), (vb.load("donor-toy"), 40)])
def test_a_seed_fixes_the_samples_however_they_are_asked_for(model, length):
    generator = np.random.default_rng(5)
    apart = [vb.sample(model, length, seed=generator).sequence for _ in range(20)]
    assert [one.sequence for one in sample_many(model, 20, length, seed=5)] == apart
    assert [one.sequence for one in sample_many(model, 20, length, seed=6)] != apart


def test_rows_kept_as_written_never_lead_into_a_dead_end():
    model = vb.HMM.from_arrays([1, 0], [[0.5, 0.5], [0, 0]], np.eye(2), ["a", "b"], normalize=False)
    assert {one.sequence for one in sample_many(model, 50, 3, seed=0)} == {"aaa", "aab"}


@pytest.mark.parametrize("length", [-1, 2.5, 10**10])
def test_a_bad_length_is_refused(length):
    with pytest.raises(vb.ViterbioError, match="length must be a whole number"):
        vb.sample(W, length)
