import pickle

import numpy as np
import pytest

import viterbio as vb
from tests.problems import W
from viterbio.engine.batch import Batch
from viterbio.errors import SymbolError
from viterbio.sequences.alphabet import DNA
from viterbio.sequences.encoding import symbol_encoder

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


@pytest.mark.parametrize("place", [0, 15, 16, 40, 47, 48, 49])
def test_every_byte_is_read_or_refused_wherever_it_lies(place):
    encoder = symbol_encoder(DNA)
    for byte in range(256):
        text = bytearray(b"GATtaca" * 8)[:50]
        text[place] = byte
        if byte < 128 and chr(byte).lower() in DNA.codes:
            expected = [DNA.codes[chr(one).lower()] for one in text]
            assert encoder.encode([bytes(text)], 1)[0][:-1].tolist() == expected
        else:
            with pytest.raises(SymbolError, match=f"position {place + 1}:"):
                encoder.encode([bytes(text)], 1)
