import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

import viterbio as vb
from tests.problems import LAMBDA, LR, LS, TICKER, W, patchy_dna, rows, shaped_model, tiny_model


def one_round(model, sequences, pseudocount=0):
    return vb.baum_welch(model, sequences, max_iterations=1, pseudocount=pseudocount).model


def never_falls(history):
    return (np.diff(history) >= -1e-9 * np.abs(history[1:]) - 1e-12).all()


def two_states(stay, emissions, alphabet=("a", "b")):
    return vb.HMM.from_arrays([0.5, 0.5], [[stay, 1 - stay], [1 - stay, stay]], emissions, alphabet, "HL")


def labelled_sample(model, count, length, seed=0):
    rng, sequences, labels = np.random.default_rng(seed), [], []
    for _ in range(count):
        path = [rng.choice(len(model.states), p=model.start)]
        for chance in rng.random(length - 1):
            path.append(np.searchsorted(model.transitions[path[-1]].cumsum(), chance))
        sequences.append((model.emissions[path].cumsum(axis=1) < rng.random((length, 1))).sum(axis=1))
        labels.append(model.label_codes[path])
    return sequences, labels


def test_a_row_with_no_counts_keeps_its_values():
    assert one_round(LR, ["aab"]).transitions.tolist() == LR.transitions.tolist()


def test_an_impossible_sequence_is_named():
    with pytest.raises(vb.ImpossibleSequenceError, match="sequence 2, position 3"):
        vb.baum_welch(LR, ["abb", "aba"])
    with pytest.raises(vb.ImpossibleSequenceError, match="validation sequence 1, position 3"):
        vb.train(LR, ["abb"], validation=["aba"])


def test_one_round_by_hand():
    model = one_round(W, ["aa"])
    assert model.transitions == pytest.approx(np.array([[0.913043, 0.086957], [0.75, 0.25]]), abs=1e-6)
    assert model.emissions.tolist() == [[1, 0], [1, 0]]
    for pseudocount, row in {0: [0.463918, 0.536082], 1: [0.483333, 0.516667]}.items():
        assert one_round(LS, ["aab"], pseudocount).transitions == pytest.approx(
            np.array([row, [0, 1]]), abs=1e-6
        )


def test_the_objective_includes_the_prior_and_running_out_is_not_convergence():
    model = two_states(0.9, [[0.99, 0.01], [0.01, 0.99]])
    fit = vb.baum_welch(model, ["aaabbb"], max_iterations=2, pseudocount=1)
    assert fit.log_likelihood == pytest.approx(vb.log_likelihood(fit.model, "aaabbb"))
    assert fit.log_likelihood < vb.log_likelihood(model, "aaabbb")
    assert len(fit.history) == 3
    assert never_falls(fit.history)
    assert not fit.converged
    assert vb.baum_welch(model, ["aaabbb"], max_iterations=1000, pseudocount=1).converged


def test_counting_along_paths():
    model = vb.estimate(W, ["aab", "b-"], ["HHL", ["L", "H"]], pseudocount=1)
    assert model.start.tolist() == [0.5, 0.5]
    assert model.transitions == pytest.approx(rows(np.array([[2, 2], [2, 1]])))
    assert model.emissions == pytest.approx(rows(np.array([[3, 1], [1, 3]])))
    by_labels = vb.baum_welch(W, ["aab", "b-"], ["HHL", "LH"], pseudocount=1)
    assert by_labels.converged
    assert by_labels.model.transitions == pytest.approx(model.transitions)
    assert vb.estimate(TICKER, ["aaaa"], ["AS" * 4]).end.tolist() == [0, 0.25]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["HL", "HLH"], "sequence 2, position 3: .* the step from 'L' to 'H'"),
        (["HL", "LLL"], "sequence 2, position 1: .* from the start to 'L'"),
        (["H", "HLL"], "sequence 1: the path has 1 emitting states, but there are 2"),
        (["HL", "HLLL"], "sequence 2: the path has 4 emitting states, but there are 3"),
        (["HL"], "2 sequences, but 1 paths"),
    ],
)
def test_paths_that_do_not_fit(paths, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.estimate(LS, ["ab", "aba"], paths)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["HL", "HL"]}, "sequence 2: there are 3 symbols, but 2 labels"),
        ({"labels": ["HL", "HXL"]}, "sequence 2, position 2: 'X' is not a label"),
        ({"labels": [None, [0, 7, -1]]}, "sequence 2, position 2: 7 is not the code of a label"),
        ({"labels": [vb.Labelling(np.array([0, 1]), ("L", "M")), None]}, "position 2: 'M' is not a label"),
        ({"labels": ["HL"]}, "2 sequences, but labels for 1"),
        ({"labels": "HL"}, "must be a list"),
        ({"weights": [1, -1]}, "weights must be 2 finite numbers"),
        ({"weights": [0, 0]}, "no symbols"),
        ({"pseudocount": np.nan}, "pseudocount must be a number"),
        ({"max_iterations": 1.5}, "max_iterations must be a whole number"),
        ({"method": "discriminative"}, "needs labels"),
        ({"method": "viterbi", "batch_size": 5}, "no mini-batches"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.train(W, ["ab", "aba"], **options)


def test_ten_rounds_equal_hmmlearn():
    model, codes = shaped_model("dense", 5), patchy_dna(30_000) % 4
    lengths = [20_000, 1, 9_999]
    peer = CategoricalHMM(5, n_features=4, init_params="", n_iter=10, tol=-np.inf, implementation="scaling")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = model.start, model.transitions, model.emissions
    peer.fit(codes[:, None], lengths)
    fit = vb.baum_welch(model, np.split(codes, np.cumsum(lengths)[:-1]), max_iterations=10, tolerance=0)
    assert fit.history[:-1] == pytest.approx(list(peer.monitor_.history), rel=1e-10)
    assert fit.model.start == pytest.approx(peer.startprob_, abs=1e-9)
    assert fit.model.transitions == pytest.approx(peer.transmat_, abs=1e-9)
    assert fit.model.emissions == pytest.approx(peer.emissionprob_, abs=1e-9)


def test_the_lambda_fit():
    (record,) = vb.read_sequences(LAMBDA)
    model = two_states(0.999, [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]], "dna")
    assert vb.baum_welch(model, [record.sequence]).converged
    fit = vb.baum_welch(model, [record.sequence], max_iterations=13, tolerance=0)
    assert fit.log_likelihood == pytest.approx(-66678.071, abs=1e-3)
    expected = [[0.2697, 0.2085, 0.1984, 0.3235], [0.2464, 0.2475, 0.2983, 0.2078]]
    assert fit.model.emissions == pytest.approx(np.array(expected), abs=1e-4)
    assert fit.model.transitions[[0, 1], [1, 0]] == pytest.approx([2.260e-4, 1.156e-4], rel=1e-3)
    starts = [segment.start for segment in vb.viterbi(fit.model, record.sequence).segments()]
    assert starts == [0, 176, 22499, 31224, 33186, 38365, 46493]
    assert fit.n_parameters == 9
    assert fit.aic == pytest.approx(2 * 9 + 2 * 66678.071)
    assert fit.bic == pytest.approx(9 * np.log(48502) + 2 * 66678.071)


@pytest.mark.parametrize(
    "options",
    [{}, {"batch_size": 3000, "max_iterations": 25}, {"restarts": 2}],
    ids=lambda options: str(options),
)
def test_a_sampled_model_is_recovered(options):
    truth = vb.HMM.from_arrays(
        [0.5, 0.5], [[0.97, 0.03], [0.08, 0.92]], [[0.85, 0.15], [0.2, 0.8]], ["a", "b"]
    )
    sequences, _ = labelled_sample(truth, 2, 20_000)
    fit = vb.train(two_states(0.8, [[0.7, 0.3], [0.4, 0.6]]), sequences, **options)
    order = np.argsort(-fit.model.emissions[:, 0])
    assert fit.model.emissions[order] == pytest.approx(truth.emissions, abs=0.02)
    assert fit.model.transitions[np.ix_(order, order)] == pytest.approx(truth.transitions, abs=0.01)


@pytest.mark.parametrize("method", ["baum-welch", "viterbi", "discriminative"])
@pytest.mark.parametrize("seed", range(30))
def test_the_objective_never_falls_and_zeros_stay_zero(method, seed):
    model, rng = tiny_model(seed), np.random.default_rng(seed)
    candidates = [rng.choice(3, rng.integers(1, 12), p=[0.45, 0.45, 0.1]) for _ in range(60)]
    sequences = [codes for codes in candidates if vb.log_likelihood(model, codes) > -np.inf] or [[2]]
    if vb.log_likelihood(model, sequences[0]) == -np.inf:
        pytest.skip("this model emits none of the candidates")
    labels = [
        np.where(rng.random(len(path)) < 0.5, -1, model.label_codes[path.states])
        for path in vb.viterbi_many(model, sequences)
    ]
    fit = vb.train(model, sequences, labels, method=method, max_iterations=8, pseudocount=seed % 2 / 2)
    assert never_falls(fit.history)
    for field in ("start", "transitions", "end", "emission_table"):
        assert not getattr(fit.model, field)[getattr(model, field) == 0].any()
    assert fit.log_likelihood == pytest.approx(
        vb.log_likelihood_many(fit.model, sequences, labels=labels).sum()
    )


@pytest.mark.parametrize("batch_size", [None, 500])
def test_discriminative_training_reaches_the_best_conditional_likelihood(batch_size):
    """With states that are drawn afresh each time, that is the share of each label under each symbol."""
    model = two_states(0.5, [[0.6, 0.4], [0.5, 0.5]]).replace(
        frozen={"start": ["H", "L"], "next": ["H", "L"]}
    )
    sequences, labels = ["aaaabbb"] * 600, ["HHHLHLL"] * 600
    fit = vb.train(model, sequences, labels, method="discriminative", pseudocount=0, batch_size=batch_size)
    assert vb.posteriors(fit.model, "ab")[:, 0] == pytest.approx([3 / 4, 1 / 3], abs=0.005)
    assert max(fit.history) == pytest.approx(600 * np.log((3 / 4) ** 3 / 4 / 3 * (2 / 3) ** 2), rel=1e-4)


def test_tied_parameters_pool_their_counts_and_frozen_ones_stay():
    model = two_states(0.9, [[0.5, 0.5]] * 2).replace(tied={"emit": [["H", "L"]], "next": [["H", "L"]]})
    fitted = vb.estimate(model, ["aaaab"], ["HHHHL"])
    assert fitted.emissions.tolist() == [[0.8, 0.2]] * 2
    assert fitted.transitions.tolist() == [[0.75, 0.25], [0.25, 0.75]]
    assert vb.train(model, ["ab"], max_iterations=0).n_parameters == 3

    fitted = vb.estimate(model.replace(frozen={"emit": ["L"], "start": ["L"]}), ["aaaab"], ["HHHHL"])
    assert (fitted.emissions.tolist(), fitted.start.tolist()) == ([[0.5, 0.5]] * 2, [0.5, 0.5])


def test_a_state_of_lower_order_pools_its_contexts():
    model = shaped_model("dense", 2, order=1).replace(orders=[0, 1])
    fitted = vb.estimate(model, ["ACACG"], ["00001"])
    assert fitted.emissions[0].tolist() == [[0.5, 0.5, 0, 0]] * 4
    assert fitted.emissions[1, 1].tolist() == [0, 0, 1, 0]
    assert np.array_equal(fitted.emissions[1, 0], model.emissions[1, 0])


def test_a_weight_counts_as_repeats():
    weighted = vb.train(W, ["aab", "bb"], weights=[3, 1], max_iterations=4)
    assert weighted.history == pytest.approx(vb.train(W, ["aab"] * 3 + ["bb"], max_iterations=4).history)


def test_validation_keeps_the_best_round_and_stops_early():
    model, codes = shaped_model("dense", 8, order=1), patchy_dna(1400) % 4
    fit = vb.train(model, [codes[:300]], validation=[codes[300:700]], pseudocount=0.1, patience=3)
    assert fit.best_round == np.argmax(fit.validation_history) == len(fit.history) - 4
    assert vb.log_likelihood(fit.model, codes[300:700]) == pytest.approx(max(fit.validation_history))
    assert not fit.converged
    assert fit.model.training["rounds"] == fit.best_round


def test_restarts_are_seeded_and_leave_a_saddle():
    model, sequences, seen = two_states(0.9, [[0.5, 0.5]] * 2), [("a" * 20 + "b" * 20) * 5], []
    stuck = vb.train(model, sequences)
    fit = vb.train(
        model, sequences, restarts=3, seed=4, on_round=lambda now, best: seen.append(now.history[-1])
    )
    assert fit.history[-1] == max(seen) > stuck.history[-1] + 50
    assert fit.restart > 0
    assert fit.model == vb.train(model, sequences, restarts=3, seed=4).model


def test_a_weight_has_the_same_limit_as_in_a_file():
    with pytest.raises(vb.ViterbioError, match=r"at most 1e\+100, not 1e\+308"):
        vb.expected_counts(vb.load("gc-toy"), ["GCAT"], weights=[1e308])


@pytest.mark.parametrize("method", [vb.train, vb.baum_welch])
def test_the_symbols_of_one_sequence_are_not_taken_for_many(method):
    model = two_states(0.9, [[0.5, 0.5], [0.8, 0.2]], ["H", "T"])
    with pytest.raises(
        vb.ViterbioError, match=r"each of the 3 sequences is one symbol long.*put it in \[ \]"
    ):
        method(model, ["H", "T", "H"])
    assert method(model, [["H", "T", "H"]]).n_symbols == 3
    assert method(model, ["H"]).n_symbols == 1
    assert method(model, ["H", "TH"]).n_symbols == 3
    assert method(model, ["H", "T"], ["H", "L"]).n_symbols == 2
