"""An untrained model and default settings find the model that made the data."""

import numpy as np
import pytest

import viterbio as vb
from tests.training.test_train import never_falls, two_states
from viterbio.training.methods.convergence import has_converged
from viterbio.training.search import first_round
from viterbio.training.search.untrained import is_untrained


def segments_model(lengths, emissions, alphabet):
    n, lengths = len(lengths), np.array(lengths, float)
    moves = np.diag(1 - 1 / lengths) + (1 - np.eye(n)) / (n - 1) / lengths[:, None]
    return vb.HMM.from_arrays(np.full(n, 1 / n), moves, emissions, alphabet)


def cycle_model(weights):
    n, emissions = len(weights), np.array(weights) / np.sum(weights, axis=1, keepdims=True)
    return vb.HMM.from_arrays(np.full(n, 1 / n), np.roll(np.eye(n), 1, axis=1), emissions, "dna")


def drawn(model, length, count=1):
    return [one.sequence for one in vb.sample_many(model, count, length, seed=1)]


def gc(*shares):
    return [[(1 - share) / 2, share / 2, share / 2, (1 - share) / 2] for share in shares]


RARE_SYMBOL = segments_model([8000, 4000], [[0.99, 0.01], [0.9995, 0.0005]], ["o", "h"])
PLAIN = segments_model([1000, 200], gc(0.4, 0.65), "dna")
AFTER = np.array([0.1 + 0.6 * np.eye(4), 0.1 + 0.6 * np.roll(np.eye(4), 1, axis=1)])
CASES = {
    "rare symbol": (RARE_SYMBOL, 100_000, 1),
    "rare state": (segments_model([20_000, 60], gc(0.4, 0.85), "dna"), 60_000, 1),
    "faint": (segments_model([5000, 5000], gc(0.47, 0.53), "dna"), 60_000, 1),
    "mixed lengths": (segments_model([10, 100, 1000, 3000], gc(0.95, 0.15, 0.4, 0.55), "dna"), 40_000, 1),
    "reads": (segments_model([1e6, 1e6, 1e6], gc(0.3, 0.5, 0.7), "dna"), 100, 200),
    "fast switching": (segments_model([1.25, 1.25], gc(0.2, 0.8), "dna"), 5000, 1),
    "short visits": (segments_model([2, 3, 5], 0.05 + 0.8 * np.eye(4)[:3], "dna"), 3000, 1),
    "codons": (cycle_model([[3, 2, 4, 1], [3, 2, 2, 3], [1, 4, 4, 1]]), 1000, 4),
    "faint cycle": (cycle_model(gc(0.44, 0.5, 0.56, 0.5)), 12_000, 1),
    "contexts alone": (segments_model([300, 100], AFTER, "dna"), 10_000, 2),
}


def shortfall(truth, start, sequences, **options):
    fit = vb.train(start, sequences, **options)
    return vb.train(truth, sequences).log_likelihood - fit.log_likelihood


@pytest.mark.parametrize("case", CASES)
def test_defaults_do_as_well_as_a_start_from_the_truth(case):
    truth, length, count = CASES[case]
    sequences = drawn(truth, length, count)
    fit = vb.train(vb.starting_model(truth.alphabet, len(truth.states), order=truth.order), sequences)
    assert fit.log_likelihood > vb.train(truth, sequences).log_likelihood - 3
    assert fit.converged
    assert never_falls(fit.history)
    assert not is_untrained(fit.model)


@pytest.mark.parametrize("shape", [{"min_lengths": 5}, {"states": {"a": 2, "b": 2}, "min_lengths": 2}])
def test_a_model_of_another_shape_finds_the_signal_and_keeps_its_shape(shape):
    start = vb.starting_model(["o", "h"], **{"states": 2, **shape})
    sequences = drawn(RARE_SYMBOL, 100_000)
    fit = vb.train(start, sequences, max_iterations=20)
    assert fit.log_likelihood > vb.train(RARE_SYMBOL, sequences).log_likelihood - 3
    assert np.array_equal(fit.model.transitions > 0, start.transitions > 0)
    assert fit.model.tied == start.tied


@pytest.mark.parametrize("unit", ["AC", "ACG", "AACC"])
def test_a_tandem_repeat_is_a_cycle(unit):
    assert vb.train(vb.starting_model("dna", len(unit)), [unit * 300]).log_likelihood > -1


def test_the_given_start_competes_after_training(monkeypatch):
    monkeypatch.setattr(first_round.FastStateSearch, "may_improve", lambda *_: False)
    truth, length, _ = CASES["fast switching"]
    start = vb.starting_model("dna", 2, mean_lengths=2, seed=2)
    assert shortfall(truth, start, drawn(truth, length)) < 1


def test_long_guesses_ask_for_segments():
    sequences = ["AC" * 500 + "AC" * 150 + "GC" * 50 + "AT" * 200]
    stays = [
        vb.train(vb.starting_model("dna", 2, mean_lengths=guess), sequences).model.transitions.diagonal()
        for guess in (None, 1000)
    ]
    assert stays[0].max() < 0.1
    assert stays[1].min() > 0.9


def test_frozen_probabilities_survive_the_search():
    start = vb.starting_model("dna", 2, mean_lengths=500).replace(frozen={"next": ["0", "1"]})
    fitted = vb.train(start, drawn(PLAIN, 20_000)).model
    assert fitted.transitions == pytest.approx(start.transitions)
    assert sorted(fitted.emissions[:, 1:3].sum(axis=1)) == pytest.approx([0.4, 0.65], abs=0.03)


@pytest.mark.parametrize("lengths", [{"sea": 5000, "island": 50}, {"island": 50, "sea": 5000}])
def test_the_label_guessed_to_be_longer_gets_the_longer_segments(lengths):
    start = vb.starting_model("dna", dict.fromkeys(lengths, 1), mean_lengths=lengths)
    fitted = vb.train(start, drawn(PLAIN, 20_000)).model
    assert fitted.emissions[fitted.state_numbers["island"], 1:3].sum() == pytest.approx(0.65, abs=0.03)


def test_a_sample_stands_for_a_large_input(monkeypatch):
    monkeypatch.setattr(first_round, "_SAMPLE", 30_000)
    sequences = [text[:9000] + "N" * 3000 + text[9000:] for text in drawn(PLAIN, 70_000, 3)]
    assert shortfall(PLAIN, vb.starting_model("dna", 2), sequences) < 1


def test_a_sequence_of_no_weight_is_not_searched():
    sequences, start = drawn(PLAIN, 20_000), vb.starting_model("dna", 2)
    fit = vb.train(start, [*sequences, "A" * 5000], weights=[1, 0])
    assert fit.log_likelihood == pytest.approx(vb.train(PLAIN, sequences).log_likelihood, abs=0.1)


@pytest.mark.parametrize("sequences", [["A"], ["", "ACGTAC"], ["N" * 500], ["A" * 500], ["AC"] * 50])
def test_data_with_nothing_to_find(sequences):
    fit = vb.train(vb.starting_model("dna", 3, order=1), sequences)
    assert never_falls(fit.history)
    assert fit.log_likelihood == pytest.approx(vb.log_likelihood_many(fit.model, sequences).sum(), abs=1e-9)


def test_threads_do_not_change_the_search():
    sequences, start = drawn(RARE_SYMBOL, 300_000), vb.starting_model(["o", "h"], 2)
    assert vb.train(start, sequences, threads=1).model == vb.train(start, sequences, threads=3).model


def test_only_an_unchanged_starting_model_is_searched_for(tmp_path):
    start, sequences = vb.starting_model("dna", 2), drawn(PLAIN, 5000)
    vb.save(start, tmp_path / "m.toml")
    assert is_untrained(vb.load(tmp_path / "m.toml"))
    assert is_untrained(vb.train(start, sequences, max_iterations=0).model)
    edited = start.replace(emission_table=np.array(gc(0.6, 0.45))[:, None])
    for model, method in (edited, vb.train), (start, vb.baum_welch):
        fitted = method(model, sequences, max_iterations=1, pseudocount=1).model
        by_hand = vb.reestimate(model, vb.expected_counts(model, sequences), 1)
        assert fitted.emissions == pytest.approx(by_hand.emissions)


def test_a_model_on_a_plateau_leaves_it():
    sequences = drawn(RARE_SYMBOL, 100_000)
    start = two_states(0.99, [[0.52, 0.48], [0.47, 0.53]], ["o", "h"])
    assert shortfall(RARE_SYMBOL, start, sequences) < 1
    assert not vb.baum_welch(start, sequences, max_iterations=20).converged


@pytest.mark.parametrize(
    ("gains", "converged"),
    [
        ([1e5, 1e-4], False),
        ([1e5, 1e-4, 1e-4, 1e-4], False),
        ([1e-4 * 1.01**n for n in range(9)], False),
        ([1e-3 * 0.999**n for n in range(9)], False),
        ([0.5**n for n in range(9)], True),
        ([1e5, 0], True),
    ],
)
def test_small_gains_must_also_shrink(gains, converged):
    assert has_converged(np.cumsum([-2e5, *gains]).tolist(), 0.1) == converged
