import numpy as np
import pytest
from numpy.testing import assert_allclose

import viterbio as vb
from tests import reference
from tests.problems import LR, patchy_dna, shaped_model, tiny_problem

GC = vb.load("gc-toy")


@pytest.mark.parametrize(
    ("kind", "log_prob", "expected"),
    [
        ("viterbi", 0.0016128, [[0.2, 0.056, 0.00392, 0.0002744], [0.05, 0.006, 0.00672, 0.0016128]]),
        ("forward", 0.0036748, [[0.2, 0.064, 0.00484, 0.0007324], [0.05, 0.009, 0.00984, 0.0029424]]),
    ],
)
def test_gcat_equals_the_textbook(kind, log_prob, expected):
    table = vb.trellis(GC, "GCAT", kind)
    assert_allclose(np.exp(table.logs.T), expected)
    assert_allclose(np.exp(table.log_prob), log_prob)
    assert table.symbols == tuple("GCAT")


def test_gcat_posteriors():
    logs = vb.trellis(GC, "GCAT", "posterior").logs
    assert_allclose(np.exp(logs[:, 1]), [0.163165, 0.183194, 0.749755, 0.800697], atol=1e-6)


def test_the_leader_after_two_symbols_is_not_on_the_winning_path():
    table = vb.trellis(vb.load("helix-toy"), "GWM")
    assert_allclose(np.exp(table.logs), [[0.36, 0.08], [0.0648, 0.0576], [0.003888, 0.016128]])
    assert table.path.tolist() == [0, 1, 1]
    assert table.pointers.tolist() == [[-1, -1], [0, 0], [0, 1]]


def check_against_reference(model, codes, window):
    scores, rows = reference.emission_scores(model, codes), slice(window[0] + 1, window[1] + 1)
    forward, backward = reference.forward(model, scores), reference.backward(model, scores)
    log_likelihood = reference.log_likelihood(model, scores)
    expected = {"forward": forward, "backward": backward}
    if log_likelihood > -np.inf:
        expected["viterbi"] = reference.forward(model, scores, np.maximum)
        expected["posterior"] = forward + backward - log_likelihood
    for kind, logs in expected.items():
        table = vb.trellis(model, codes, kind, window=window)
        assert_allclose(table.logs, logs[rows].astype(float), atol=1e-7, err_msg=kind)
        assert_allclose(table.emissions[:-1], np.exp(scores[slice(*window)]).astype(float))
        if kind != "viterbi":
            assert_allclose(table.log_prob, log_likelihood, atol=1e-9)
            continue
        assert table.path.tolist() == vb.viterbi(model, codes).states[slice(*window)].tolist()
        assert (table.pointers[table.logs == -np.inf] == -1).all()
        for row, state in np.argwhere(table.logs > -np.inf):
            t, source, emits = window[0] + row + 1, table.pointers[row, state], not model.silent[state]
            assert source >= 0 or t == 1
            move = model.transitions[source, state] if source >= 0 else model.start[state]
            before = logs[t - emits, source] if source >= 0 else 0.0
            reached = before + np.log(move) + (scores[t - 1, state] if emits else 0.0)
            assert_allclose(table.logs[row, state], float(reached), atol=1e-7)


@pytest.mark.parametrize("seed", [seed for seed in range(150) if len(tiny_problem(seed)[1])])
def test_tiny_problems_equal_the_reference(seed):
    model, codes = tiny_problem(seed)
    for window in {(0, len(codes)), (len(codes) // 2, len(codes) // 2 + 1)}:
        check_against_reference(model, codes, window)


@pytest.mark.parametrize("shape", ["dense", "sparse", "silent", "extreme"])
@pytest.mark.parametrize("window", [(512, 520), (1190, 1200)])
def test_a_window_deep_in_a_sequence_equals_the_reference(shape, window):
    check_against_reference(shaped_model(shape, 9, order=2), patchy_dna(1200), window)


def test_a_long_sequence_is_shown_through_a_window():
    assert vb.trellis(GC, "GCAT" * 100).logs.shape == (20, 2)
    table = vb.trellis(GC, "GCAT" * 100, window=(398, 500))
    assert (table.start, table.end, table.symbols) == (398, 400, ("A", "T"))
    assert "398:400 of 400 symbols" in repr(table)


def test_the_last_cell_of_millions_is_the_best_paths_score():
    codes = np.random.default_rng(0).integers(4, size=4_000_000, dtype=np.uint8)
    table = vb.trellis(GC, codes, window=(len(codes) - 1, len(codes)))
    assert table.logs.max() == pytest.approx(table.log_prob, abs=1e-6)


def test_an_impossible_sequence_has_only_sums():
    assert vb.trellis(LR, "aba", "forward").log_prob == -np.inf
    for kind in ("viterbi", "posterior"):
        with pytest.raises(vb.ImpossibleSequenceError, match="position 3"):
            vb.trellis(LR, "aba", kind)


@pytest.mark.parametrize(
    ("sequence", "options", "message"),
    [
        ("GCAT", {"kind": "best"}, "kind must be one of"),
        ("GCAT", {"window": (2, 2)}, "start < end"),
        ("GCAT", {"window": (-1, 2)}, "start < end"),
        ("GCAT", {"window": 3}, "two whole numbers"),
        ("GCAT", {"window": (4, 9)}, "after the last of its 4 symbols"),
        ("", {}, "empty"),
        (np.zeros((3, 2)), {}, "needs symbols"),
    ],
)
def test_refusals(sequence, options, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.trellis(GC, sequence, **options)
