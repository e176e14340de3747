"""Every decoder with some positions held to a label."""

import numpy as np
import pytest

import viterbio as vb
from tests import reference
from tests.enumeration import all_paths, emitting
from tests.problems import W, patchy_dna, shaped_model, tiny_problem


def test_position_two_held_to_h():
    assert np.exp(vb.log_likelihood(W, "aba", labels="?H?")) == pytest.approx(0.02829)
    for decoder in (vb.viterbi, vb.beam_search):
        assert decoder(W, "aba", labels="?H?").states.tolist() == [0, 0, 0]
    paths = vb.n_best(W, "aba", 8, labels="?H?")
    assert (len(paths), sum(np.exp(path.log_prob) for path in paths)) == (4, pytest.approx(0.02829))


@pytest.mark.parametrize("seed", range(120))
def test_only_the_paths_that_fit_the_labels_count(seed):
    model, codes = tiny_problem(seed)
    rng, positions = np.random.default_rng(seed), np.arange(len(codes))
    held = np.where(rng.random(len(codes)) < 0.5, -1, rng.integers(len(model.label_names), size=len(codes)))
    paths, expected = {}, np.zeros((len(codes), len(model.label_names)))
    for path, probability in all_paths(model, codes).items():
        labels = model.label_codes[list(emitting(model, path))]
        if ((held < 0) | (held == labels)).all():
            paths[path] = probability
            expected[positions, labels] += probability
    total = sum(paths.values())
    sequence = reference.emission_scores(model, codes).astype(float) if seed % 3 == 0 else codes
    assert np.exp(vb.log_likelihood(model, sequence, labels=held)) == pytest.approx(total, rel=1e-12, abs=0)
    if not paths:
        for decoder in (vb.viterbi, vb.decode, vb.posteriors, vb.sample_paths, vb.beam_search):
            with pytest.raises(vb.SequenceError):
                decoder(model, sequence, labels=held)
        return

    expected, top = expected / total, sorted(paths.values(), reverse=True)[:5]
    np.testing.assert_allclose(vb.posteriors(model, sequence, labels=held, by="label"), expected, atol=1e-12)
    for path in (vb.viterbi(model, sequence, labels=held), vb.beam_search(model, sequence, labels=held)):
        assert (np.exp(path.log_prob), paths[tuple(path.full_states)]) == pytest.approx((top[0], top[0]))
    assert [paths[tuple(p.full_states)] for p in vb.n_best(model, sequence, 5, labels=held)] == pytest.approx(
        top
    )
    assert all(
        tuple(p.full_states) in paths for p in vb.sample_paths(model, sequence, 30, seed=0, labels=held)
    )

    best_each = vb.decode(model, sequence, labels=held, method="posterior")
    np.testing.assert_allclose(expected[positions, best_each.codes], expected.max(axis=1))
    legal = vb.decode(model, sequence, labels=held, method="posterior-viterbi")
    products = [expected[positions, model.label_codes[list(emitting(model, path))]].prod() for path in paths]
    assert expected[positions, legal.codes].prod() == pytest.approx(max(products))
    means = [expected[start:end, code].mean() for start, end, code in zip(*legal.runs(), strict=True)]
    np.testing.assert_allclose(vb.segment_confidence(model, sequence, legal, labels=held), means)


@pytest.mark.parametrize("shape", ["dense", "sticky", "silent"])
def test_labels_hold_across_the_cuts_of_a_long_sequence(shape):
    model, codes = shaped_model(shape, 6), patchy_dna(20_000)
    rng = np.random.default_rng(0)
    held = np.repeat(rng.choice([-1, -1, 0, 1], 400), 50)
    scores = reference.emission_scores(model, codes).astype(float)
    scores[(held[:, None] >= 0) & (held[:, None] != model.label_codes)] = -np.inf
    assert vb.log_likelihood(model, codes, labels=held) == pytest.approx(vb.log_likelihood(model, scores))
    np.testing.assert_allclose(
        vb.posteriors(model, codes, labels=held), vb.posteriors(model, scores), atol=1e-9
    )
    best = vb.viterbi(model, scores).log_prob
    paths = [vb.viterbi(model, codes, labels=held), vb.beam_search(model, codes, labels=held)]
    assert [path.log_prob for path in paths] == pytest.approx([best, best])
    paths += vb.n_best(model, codes, 3, labels=held) + vb.sample_paths(model, codes, 3, seed=0, labels=held)
    for labelling in [vb.decode(model, codes, labels=held), *(path.labelling() for path in paths)]:
        np.testing.assert_array_equal(labelling.codes[held >= 0], held[held >= 0])
