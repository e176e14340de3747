"""Enumeration checks the plain reference, and both check the engine, on tiny random models."""

import numpy as np
import pytest

import viterbio as vb
from tests import reference
from tests.enumeration import all_paths, emitting
from tests.problems import tiny_problem

pytestmark = pytest.mark.parametrize("seed", range(120))


def enumerated_posteriors(model, paths, length):
    table = np.zeros((length, len(model.states)))
    for path, probability in paths.items():
        table[np.arange(length), list(emitting(model, path))] += probability
    return table / sum(paths.values())


def test_likelihood_is_the_sum_over_paths(seed):
    model, codes = tiny_problem(seed)
    expected = float(reference.log(sum(all_paths(model, codes).values())))
    scores = reference.emission_scores(model, codes)
    assert reference.log_likelihood(model, scores) == pytest.approx(expected, abs=1e-12)
    assert vb.log_likelihood(model, codes) == pytest.approx(expected, abs=1e-12)
    assert vb.log_likelihood(model, scores.astype(float)) == pytest.approx(expected, abs=1e-12)


def test_viterbi_finds_the_best_path(seed):
    model, codes = tiny_problem(seed)
    if not (paths := all_paths(model, codes)):
        with pytest.raises(vb.ImpossibleSequenceError):
            vb.viterbi(model, codes)
        return
    best = max(paths.values())
    log_prob, states = reference.viterbi(model, reference.emission_scores(model, codes))
    assert (np.exp(log_prob), paths[tuple(states)]) == pytest.approx((best, best))
    path = vb.viterbi(model, codes)
    assert (np.exp(path.log_prob), paths[tuple(path.full_states)]) == pytest.approx((best, best), rel=1e-12)
    assert tuple(path.states) == emitting(model, path.full_states)


def test_posteriors_weigh_every_path(seed):
    model, codes = tiny_problem(seed)
    if not (paths := all_paths(model, codes)):
        with pytest.raises(vb.ImpossibleSequenceError):
            vb.posteriors(model, codes)
        return
    expected = enumerated_posteriors(model, paths, len(codes))
    scores = reference.emission_scores(model, codes)
    np.testing.assert_allclose(reference.posteriors(model, scores), expected, atol=1e-12)
    np.testing.assert_allclose(vb.posteriors(model, codes), expected, atol=1e-12)
    by_label = vb.posteriors(model, codes, by="label")
    np.testing.assert_allclose(by_label, reference.label_posteriors(model, scores), atol=1e-12)


def test_posterior_decoders_maximise_the_product_of_label_posteriors(seed):
    model, codes = tiny_problem(seed)
    if not (paths := all_paths(model, codes)):
        with pytest.raises(vb.ImpossibleSequenceError):
            vb.decode(model, codes, method="posterior-viterbi")
        return
    by_label = vb.posteriors(model, codes, by="label")
    legal = {tuple(model.label_codes[list(emitting(model, path))]) for path in paths}
    products = {labels: by_label[np.arange(len(codes)), list(labels)].prod() for labels in legal}
    kept = vb.decode(model, codes, method="posterior-viterbi")
    assert products[tuple(kept.codes)] == pytest.approx(max(products.values()))
    np.testing.assert_array_equal(vb.decode(model, codes, method="posterior").codes, by_label.argmax(axis=1))


def test_joint_and_prior_of_a_named_path(seed):
    model, codes = tiny_problem(seed)
    paths, priors = all_paths(model, codes), all_paths(model, [2] * len(codes))
    for path in list(priors)[:: len(priors) // 8 + 1]:
        assert np.exp(vb.log_prior(model, path)) == pytest.approx(priors[path])
        assert np.exp(vb.log_joint(model, codes, path)) == pytest.approx(paths.get(path, 0))
