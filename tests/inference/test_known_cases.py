"""Textbook examples, and the cases in which other libraries go wrong."""

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hmmlearn.hmm import CategoricalHMM

import viterbio as vb
from tests.problems import LAMBDA, LR, THREE_WAYS, TICKER, W, patchy_dna, shaped_model

DONOR_SEQUENCE = "CTTCATGTGAAAGCAGACGTAAGTCA"


def spelt(path):
    return "".join(path.model.states[state] for state in path.states)


@pytest.mark.parametrize(
    ("name", "sequence", "states", "best", "total"),
    [("gc-toy", "GCAT", "HHLL", 0.0016128, 0.0036748), ("helix-toy", "GWM", "HCC", 0.016128, 0.04064)],
)
def test_toys(name, sequence, states, best, total):
    model = vb.load(name)
    path = vb.viterbi(model, sequence)
    assert (spelt(path), np.exp(path.log_prob)) == (states, pytest.approx(best, rel=1e-11))
    assert np.exp(vb.log_likelihood(model, sequence)) == pytest.approx(total, rel=1e-12)
    assert np.exp(vb.log_joint(model, sequence, states)) == pytest.approx(best, rel=1e-12)


def test_gc_toy_posteriors_and_segments():
    model = vb.load("gc-toy")
    assert vb.posteriors(model, "GCAT")[:, 1] == pytest.approx(
        [0.163165, 0.183194, 0.749755, 0.800697], abs=1e-6
    )
    assert [segment[:2] for segment in vb.viterbi(model, "GCAT").segments()] == [(0, 2), (2, 4)]


def test_donor_toy():
    model = vb.load("donor-toy")
    path = vb.viterbi(model, DONOR_SEQUENCE)
    assert path.segments() == [(0, 18, "exon"), (18, 19, "donor"), (19, 26, "intron")]
    assert path.log_prob == pytest.approx(-41.219678, abs=1e-6)
    assert vb.log_likelihood(model, DONOR_SEQUENCE) == pytest.approx(-40.447426, abs=1e-6)
    donor = vb.posteriors(model, DONOR_SEQUENCE)[:, 1]
    assert np.count_nonzero(donor) == 14
    assert donor[[18, 22, 15]] == pytest.approx([0.461972, 0.281965, 0.118265], abs=1e-6)
    assert vb.log_likelihood(model, "CCCC") == -np.inf
    with pytest.raises(vb.ImpossibleSequenceError, match=r"position 4: .* can end here"):
        vb.viterbi(model, "CCCC")


def test_donor_toy_without_an_end():
    toy, sequence = vb.load("donor-toy"), "CTTCATGTGAAGCAGACGTAAGTCA"
    model = vb.HMM.from_arrays(toy.start, toy.transitions + np.diag(toy.end), toy.emissions, states="E5I")
    path = vb.viterbi(model, sequence)
    assert (spelt(path), path.log_prob) == ("E" * 17 + "5" + "I" * 7, pytest.approx(-36.793275, abs=1e-6))
    assert vb.log_likelihood(model, sequence) == pytest.approx(-35.717056, abs=1e-6)


@pytest.mark.parametrize("call", [vb.viterbi, vb.posteriors, vb.decode])
def test_an_impossible_sequence_names_the_position(call):
    assert vb.log_likelihood(LR, "aba") == -np.inf
    with pytest.raises(vb.ImpossibleSequenceError, match="position 3"):
        call(LR, "aba")


@pytest.mark.parametrize(
    ("sequence", "named"),
    [
        ("ac", "'c'"),
        (b"ac", "'c'"),
        ("aé", "'é'"),
        (["a", "c"], "'c'"),
        ([0, -1], "-1"),
        (np.array([0, 3], "u1"), "3"),
    ],
)
def test_a_foreign_symbol_is_named_with_its_position(sequence, named):
    with pytest.raises(vb.SymbolError, match=f"sequence 2, position 2: {named} is not"):
        vb.log_likelihood_many(W, [sequence[:1], sequence])


def test_a_foreign_symbol_deep_in_a_chromosome():
    with pytest.raises(vb.SymbolError, match=r"position 3000001: 'E' is not a DNA letter. Is this a protein"):
        vb.viterbi(vb.load("gc-toy"), "ACG" * 1_000_000 + "EQ" * 1_000_000)


def test_sequences_are_never_joined():
    assert vb.log_likelihood_many(W, ["ab", "ba"]) == pytest.approx([-1.565421, -1.634756], abs=1e-6)
    assert not any(len(call(W, [])) for call in (vb.log_likelihood_many, vb.viterbi_many, vb.posteriors_many))
    with pytest.raises(vb.ViterbioError, match="put a single one in"):
        vb.log_likelihood_many(W, "abba")


def test_a_missing_symbol():
    assert np.exp(vb.log_likelihood(W, "a-a")) == pytest.approx(0.3837)
    assert spelt(vb.viterbi(W, "a-a")) == "HHH"
    assert vb.posteriors(W, "a-a")[1, 0] == pytest.approx(0.737295, abs=1e-6)


def test_three_decoders_give_three_answers():
    methods = {"viterbi": [0, 0], "posterior": [0, 1], "posterior-viterbi": [1, 1]}
    assert {
        method: vb.decode(THREE_WAYS, "aa", method=method).codes.tolist() for method in methods
    } == methods


def test_a_silent_state_between_all_symbols():
    assert vb.log_likelihood(TICKER, "a" * 50) == pytest.approx(-50 * np.log(2))
    assert vb.viterbi(TICKER, "a" * 50).full_states.tolist() == [0, 1] * 50
    assert not vb.posteriors(TICKER, "a" * 50)[:, 1].any()


def test_a_state_is_not_lost_to_underflow():
    model = vb.HMM.from_arrays([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]], ["a", "b"])
    assert vb.log_likelihood(model, "a" * 400 + "b" * 800) == pytest.approx(-1006.015597, abs=1e-6)
    assert vb.viterbi(model, "a" * 400 + "b" * 800).states.all()


def test_lambda_boundaries():
    path = vb.viterbi(vb.load(LAMBDA.with_suffix(".toml")), "".join(LAMBDA.read_text().splitlines()[1:]))
    assert [segment.start for segment in path.segments()] == [0, 176, 22499, 31224, 33186, 38365, 46493]


@pytest.mark.parametrize(
    "sequence",
    [
        "gcau",
        b"GCAT",
        bytearray(b"GCAT"),
        Seq("GCAT"),
        SeqRecord(Seq("GCAT")),
        list("GCAT"),
        np.array(list("GCAT")),
        (2, 1, 0, 3),
        np.array([2, 1, 0, 3], np.int16),
        np.array([[2], [1], [0], [3]]),
        np.array([2, 9, 1, 9, 0, 9, 3])[::2],
    ],
    ids=lambda sequence: type(sequence).__name__,
)
def test_every_kind_of_sequence(sequence):
    assert np.exp(vb.log_likelihood(vb.load("gc-toy"), sequence)) == pytest.approx(0.0036748)


@pytest.mark.parametrize(
    "sequence",
    [
        None,
        7,
        np.array([0.0, 1.0]),
        np.zeros((3, 2), int),
        np.zeros((3, 5)),
        np.full((3, 2), np.nan),
        [0, 2**70],
    ],
    ids=repr,
)
def test_what_is_not_a_sequence(sequence):
    with pytest.raises(vb.SequenceError):
        vb.viterbi(W, sequence)


@pytest.mark.parametrize("symbols", [["up", "down"], ["↑", "↓"], ["?", "!"]])
def test_other_kinds_of_symbol(symbols):
    model = vb.HMM.from_arrays(W.start, W.transitions, W.emissions, symbols)
    for sequence in (symbols, model.alphabet.spell(np.array([0, 1]))):
        assert vb.log_likelihood(model, sequence) == pytest.approx(-1.565421, abs=1e-6)
    with pytest.raises(vb.SymbolError):
        vb.log_likelihood(model, "Ω")


def test_hundreds_of_symbols_and_states():
    rng = np.random.default_rng(0)
    arrays = rng.dirichlet(np.ones(300)), rng.dirichlet(np.ones(300), 300), rng.dirichlet(np.ones(400), 300)
    peer, codes = CategoricalHMM(300), rng.integers(400, size=60)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = arrays
    model = vb.HMM.from_arrays(*arrays, [f"s{symbol}" for symbol in range(400)])
    np.testing.assert_array_equal(vb.viterbi(model, codes).states, peer.predict(codes[:, None]))


@pytest.mark.parametrize("shape", ["dense", "sticky", "sparse"])
def test_a_long_sequence_equals_hmmlearn(shape):
    model, codes = shaped_model(shape, 6), patchy_dna(400_000) % 4
    peer = CategoricalHMM(6, implementation="scaling")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = model.start, model.transitions, model.emissions
    log_likelihood, table = peer.score_samples(codes[:, None])
    assert vb.log_likelihood(model, codes) == pytest.approx(log_likelihood, rel=1e-11)
    np.testing.assert_allclose(vb.posteriors(model, codes), table, atol=1e-9)
    path = vb.viterbi(model, codes)
    assert vb.log_joint(model, codes, path) == pytest.approx(peer.decode(codes[:, None])[0], rel=1e-11)


def test_ten_thousand_states_with_a_long_silent_chain():
    """A path may skip ahead through delete states, whose probabilities shrink far below a double's range."""
    from scipy.sparse import block_array, eye_array

    n, step = 5000, eye_array(5000, k=1)
    transitions = block_array([[0.9 * step, 0.1 * step], [0.5 * step, 0.5 * step]])
    start, end = np.eye(1, 2 * n)[0], np.tile(np.eye(1, n, n - 1)[0], 2)
    emissions = np.vstack([np.full((n, 4), 0.25), np.zeros((n, 4))])
    model = vb.HMM.from_arrays(start, transitions, emissions, end=end)
    expected = np.log(0.25) + np.log(0.1) + (n - 2) * np.log(0.5)
    assert vb.log_likelihood(model, "A") == pytest.approx(expected, rel=1e-12)
    path = vb.viterbi(model, "ACGT" * 10)
    assert len(path.full_states) == n
    assert vb.log_joint(model, "ACGT" * 10, path) == pytest.approx(path.log_prob, rel=1e-10)


def test_a_path_that_does_not_fit():
    with pytest.raises(vb.SequenceError, match="position 2: 'Q' in the path is not a state"):
        vb.log_prior(W, "HQ")
    with pytest.raises(vb.SequenceError, match="2 emitting states, but there are 3 symbols"):
        vb.log_joint(W, "aba", "HL")
    assert vb.log_prior(LR, "HLH") == -np.inf
