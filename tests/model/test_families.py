"""Emissions that are scored a block at a time."""

import tracemalloc

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM

import viterbio as vb
from tests.model.gaussian import UnitGaussians
from tests.problems import patchy_dna, shaped_model
from viterbio.engine.batch import Batch
from viterbio.model.emissions.symbols import Symbols

TRUE = vb.load("gc-toy").replace(
    family=UnitGaussians(np.array([0.0, 2.0])), transitions=[[0.95, 0.05], [0.1, 0.9]]
)
START = TRUE.replace(family=UnitGaussians(np.array([-0.5, 1.0])), transitions=[[0.7, 0.3], [0.3, 0.7]])


class Scored(Symbols):
    """Symbols that do without their table in the engine."""

    look_up = None

    def checked(self, states, tied, normalize):
        return self

    def log_scores(self, observations, positions):
        return Symbols(self.alphabet, self.table, self.orders).log_scores(observations, positions)

    def statistics(self, observations, positions, posteriors):
        return Symbols(self.alphabet, self.table, self.orders).statistics(observations, positions, posteriors)


@pytest.mark.usefixtures("cut_small_inputs")
@pytest.mark.parametrize("shape", ["dense", "sticky", "silent", "left-to-right", "extreme"])
def test_scored_blocks_give_what_the_table_gives(shape, monkeypatch):
    monkeypatch.setattr("viterbio.engine.blocks._BLOCK_CELLS", 1 << 9)
    model = shaped_model(shape, 5, order=2)
    scored = model.replace(family=Scored(model.alphabet, model.emission_table, model.orders))
    sequences = [patchy_dna(length, length) for length in (6000, 1, 40, 2500)]

    def results(model):
        paths, counts = vb.viterbi_many(model, sequences), vb.expected_counts(model, sequences)
        drawn = vb.sample_paths(model, sequences[2], seed=1)[0]
        along = vb.train(model, sequences, method="viterbi", max_iterations=0)
        return (
            vb.log_likelihood_many(model, sequences),
            [path.log_prob for path in (*paths, *vb.beam_search_many(model, sequences), drawn)],
            [vb.log_joint(model, *pair) for pair in zip(sequences, paths, strict=True)],
            [path.log_prob for path in vb.n_best(model, sequences[3], 3)],
            vb.posteriors_many(model, sequences).joined(),
            *(counts.emission_table, counts.moves, along.history),
        )

    for ours, expected in zip(results(scored), results(model), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-8, atol=1e-8)


def test_a_family_of_the_callers_own_trains_as_hmmlearn_does():
    signal = vb.sample(TRUE, 3000, seed=1).sequence
    peer = GaussianHMM(2, init_params="", params="stm", n_iter=5, tol=-np.inf)
    peer.startprob_, peer.transmat_ = START.start, START.transitions
    peer.means_, peer.covars_ = START.family.means[:, None], np.ones((2, 1))
    assert vb.log_likelihood(START, signal) == pytest.approx(peer.score(signal[:, None]))
    fit = vb.baum_welch(START, [signal], max_iterations=5, tolerance=0)
    peer.fit(signal[:, None])
    assert fit.model.family.means == pytest.approx(peer.means_[:, 0])
    assert fit.model.transitions == pytest.approx(peer.transmat_)
    assert fit.n_parameters == 5


@pytest.mark.parametrize(
    ("labelled", "options"),
    [
        (False, {}),
        (False, {"batch_size": 2000}),
        (True, {"method": "viterbi"}),
        (True, {"method": "discriminative"}),
    ],
)
def test_every_method_of_training_takes_such_a_family(labelled, options):
    signal, path = vb.sample(TRUE, 8000, seed=2)
    model = vb.train(START, [signal], [path] if labelled else None, **options).model
    assert np.diff(model.family.means) == pytest.approx(2, abs=0.2)
    assert np.mean(vb.viterbi(model, signal).states == path.states) > 0.9


def test_a_matrix_of_scores_is_not_copied():
    model, scores = vb.load("gc-toy"), -np.random.default_rng(0).random((3_000_000, 2))
    vb.log_likelihood(model, scores[:100_000])
    tracemalloc.start()
    vb.log_likelihood(model, scores, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < scores.nbytes / 4
    assert np.shares_memory(Batch(model, [scores]).observations, scores)
