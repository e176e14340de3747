"""Invariants that hold for any model and sequence."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import viterbio as vb
from tests.problems import tiny_model

models = st.integers(0, 10**6).map(tiny_model)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@seeded
@given(models, st.integers(1, 6))
def test_all_sequences_of_a_length_together_are_as_likely_as_missing_data(model, length):
    total = np.exp(vb.log_likelihood_many(model, list(map("".join, product("ab", repeat=length))))).sum()
    if model.order == 0 or not model.has_end:
        assert total == pytest.approx(np.exp(vb.log_likelihood(model, "-" * length)))
    assert total <= 1 + 1e-12


@seeded
@given(models, st.text("ab-", max_size=300))
def test_the_best_path_rescores_and_never_beats_the_sum(model, sequence):
    if (total := vb.log_likelihood(model, sequence)) > -np.inf:
        path = vb.viterbi(model, sequence)
        assert vb.log_joint(model, sequence, path) == pytest.approx(path.log_prob, abs=1e-9)
        assert path.log_prob <= total + 1e-9
        np.testing.assert_allclose(vb.posteriors(model, sequence).sum(axis=1), 1)
