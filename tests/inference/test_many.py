import pickle

import numpy as np
import pytest

import viterbio as vb
from tests.problems import W
from viterbio.engine.batch import Batch

TEXTS = ["ab", "", "bba", "a" * 7]


def test_many_acts_as_a_list():
    paths = vb.viterbi_many(W, TEXTS)
    alone = [vb.viterbi(W, text).states.tolist() for text in TEXTS]
    assert [path.states.tolist() for path in paths] == alone
    assert [path.states.tolist() for path in paths[::-2]] == alone[::-2]
    assert paths[-1].states.tolist() == alone[-1]
    assert paths.joined().tolist() == [state for states in alone for state in states]
    assert [path.states.tolist() for path in pickle.loads(pickle.dumps(paths))] == alone
    with pytest.raises(IndexError):
        paths[len(TEXTS)]


@pytest.mark.parametrize("kind", [str, str.encode, list])
@pytest.mark.parametrize("piece", [1, 2, 3, 5])
def test_encoding_in_pieces_changes_nothing(monkeypatch, kind, piece):
    whole = Batch(W, TEXTS).observations
    monkeypatch.setattr("viterbio.sequences.encoding._PIECE", piece)
    assert np.array_equal(Batch(W, list(map(kind, TEXTS))).observations, whole)
    with pytest.raises(vb.SymbolError, match="sequence 5, position 6: 'c'"):
        Batch(W, list(map(kind, [*TEXTS, "aaaaacb"])))
