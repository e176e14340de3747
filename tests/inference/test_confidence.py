import tracemalloc

import numpy as np
import pytest

import viterbio as vb
from tests.problems import LR, W, patchy_dna, shaped_model
from viterbio.inference.confidence import segment_confidence_many


def mean_posteriors(model, sequence, labelling):
    table = vb.posteriors(model, sequence, by="label")
    return [table[start:end, code].mean() for start, end, code in zip(*labelling.runs(), strict=True)]


def test_the_textbook_example():
    model = vb.load("gc-toy")
    expected = [1 - (0.163165 + 0.183194) / 2, (0.749755 + 0.800697) / 2]
    for labelling in ("HHLL", vb.viterbi(model, "GCAT"), vb.decode(model, "GCAT")):
        assert vb.segment_confidence(model, "GCAT", labelling) == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(
        vb.segment_confidence(model, "GCAT", "L??L"), [0.163165, np.nan, 0.800697], 1e-5
    )


@pytest.mark.parametrize("shape", ["dense", "sticky", "periodic", "left-to-right", "extreme", "silent"])
@pytest.mark.parametrize("decoder", [vb.decode_many, vb.viterbi_many])
def test_segments_that_span_cuts_and_neighbouring_sequences(shape, decoder):
    model = shaped_model(shape, 6, order=1)
    sequences = [patchy_dna(length, length) for length in (1, 60_000, 0, 0, 30, 30, 5000)]
    found = decoder(model, sequences)
    confidences = segment_confidence_many(model, sequences, found)
    for sequence, one, confidence in zip(sequences, found, confidences, strict=True):
        labelling = one.labelling() if isinstance(one, vb.StatePath) else one
        np.testing.assert_allclose(confidence, mean_posteriors(model, sequence, labelling), atol=1e-9)
    listed = segment_confidence_many(model, sequences, list(found), threads=1)
    np.testing.assert_array_equal(listed.joined(), confidences.joined())


def test_memory_does_not_hold_the_table_of_posteriors():
    model = shaped_model("sticky", 20).replace(labels=tuple("abcdefghijklmnopqrst"))
    codes = np.tile(patchy_dna(100_000).astype(np.uint8), 20)
    labelling = vb.decode(model, codes)
    vb.segment_confidence(model, codes[:50_000], vb.decode(model, codes[:50_000]))
    tracemalloc.start()
    vb.segment_confidence(model, codes, labelling, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(codes) * 20 * 8 / 2


def test_labellings_that_do_not_fit_are_refused():
    with pytest.raises(vb.SequenceError, match="3 symbols, but 2 labels"):
        vb.segment_confidence(W, "aba", "HL")
    with pytest.raises(vb.SequenceError, match="'X' is not a label"):
        vb.segment_confidence(W, "aba", "HLX")
    with pytest.raises(vb.SequenceError, match="sequence 1: there are 2 symbols, but 1 labels"):
        segment_confidence_many(W, ["ab", "a"], vb.decode_many(W, ["a", "ab"]))
    with pytest.raises(vb.ImpossibleSequenceError, match="position 3"):
        vb.segment_confidence(LR, "aba", "HLL")
