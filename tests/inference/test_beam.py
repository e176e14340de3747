import numpy as np
import pytest

import viterbio as vb
from tests import reference
from tests.problems import LR, TICKER, W, patchy_dna, rows, shaped_model, tiny_problem
from viterbio.inference import beam


def plain_beam(model, codes, width, margin):
    """Return the log probability that a full table finds if each column is pruned."""
    moves, scores = reference.log(model.transitions), reference.emission_scores(model, codes)

    def through_silent(column):
        for state in model.silent_order:
            column[state] = max(column[state], (column + moves[:, state]).max())
        return column

    start = reference.log(model.start)
    arriving = np.maximum(
        start, (through_silent(np.where(model.silent, start, -np.inf)) + moves.T).max(axis=1)
    )
    for row in scores:
        column = arriving + row
        column[np.argsort(-column)[width:]] = -np.inf
        column[column < column.max() - margin] = -np.inf
        arriving = (through_silent(column) + moves.T).max(axis=1)
    return float((column + reference.log(model.end if model.has_end else ~model.silent)).max())


@pytest.mark.parametrize("seed", range(120))
def test_a_beam_that_drops_nothing_is_viterbi(seed):
    model, codes = tiny_problem(seed)
    if vb.log_likelihood(model, codes) == -np.inf:
        with pytest.raises(vb.SequenceError, match="beam"):
            vb.beam_search(model, codes)
        return
    exact, found = vb.viterbi(model, codes), vb.beam_search(model, codes, 5)
    assert (found.full_states.tolist(), found.log_prob) == (exact.full_states.tolist(), exact.log_prob)
    scores = reference.emission_scores(model, codes).astype(float)
    assert vb.beam_search(model, scores).log_prob == pytest.approx(exact.log_prob)


@pytest.mark.parametrize("shape", ["dense", "sparse", "periodic", "extreme", "silent"])
@pytest.mark.parametrize(("width", "margin"), [(1, np.inf), (3, np.inf), (17, np.inf), (17, 1.5), (90, 0)])
def test_the_beam_keeps_the_best_states_of_each_column(shape, width, margin):
    model, codes = shaped_model(shape, 90, order=1), np.random.default_rng(0).integers(4, size=150)
    path = vb.beam_search(model, codes, width, margin=margin)
    assert path.log_prob == pytest.approx(plain_beam(model, codes, width, margin))
    assert path.log_prob == pytest.approx(vb.log_joint(model, codes, path))


@pytest.mark.parametrize("shape", ["dense", "sticky", "sparse", "left-to-right", "separate", "silent"])
def test_legs_do_not_change_the_path(shape, monkeypatch):
    model = shaped_model(shape, 12, order=2)
    sequences = [patchy_dna(length, length) for length in (20_000, 5, 700)]
    whole = beam.beam_search_many(model, sequences, 4, threads=1).joined()
    monkeypatch.setattr(beam, "_LONGEST_LEG", 1)
    monkeypatch.setattr(beam, "_TASK_CELLS", 1)
    np.testing.assert_array_equal(beam.beam_search_many(model, sequences, 4, threads=2).joined(), whole)
    exact, found = vb.viterbi(model, sequences[0]), vb.beam_search(model, sequences[0], 12)
    np.testing.assert_array_equal(found.states, exact.states)
    assert found.log_prob == pytest.approx(exact.log_prob, rel=1e-12)


def test_ties_at_the_edge_fill_the_beam_and_no_more():
    flat = vb.HMM.from_arrays(rows(np.ones(50)), rows(np.ones((50, 50))), [[1]] * 50, ["a"])
    for width in (1, 7, 50):
        path = vb.beam_search(flat, "a" * 100, width)
        assert (path.states.tolist(), path.log_prob) == ([0] * 100, pytest.approx(-100 * np.log(50)))


def test_the_narrowest_beam_passes_silent_states():
    assert len(vb.beam_search(TICKER, "a" * 50, 1).full_states) == 100


def test_losing_every_path_is_an_error_that_says_where():
    trap = vb.HMM.from_arrays([0.9, 0.1], np.eye(2), [[1, 0], [0.5, 0.5]], ["a", "b"])
    assert vb.beam_search(trap, "aab", 2).states.tolist() == [1, 1, 1]
    with pytest.raises(
        vb.SequenceError, match=r"sequence 2, position 3: the beam lost every path here\. Widen"
    ):
        beam.beam_search_many(trap, ["a", "aab"], 1)
    with pytest.raises(vb.SequenceError, match="position 3"):
        vb.beam_search(LR, "aba")
    with pytest.raises(vb.SequenceError, match="position 4: no path in the beam can end here"):
        vb.beam_search(vb.load("donor-toy"), "CCCC")


@pytest.mark.parametrize("bad", [{"width": 0}, {"width": 1.5}, {"margin": -1}, {"margin": np.nan}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(vb.ViterbioError, match=f"beam's {next(iter(bad))}"):
        vb.beam_search(W, "ab", **bad)
