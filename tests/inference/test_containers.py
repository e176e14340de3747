"""What users hold their sequences in is read the same way by every function, or refused."""

import numpy as np
import pandas as pd
import pytest

import viterbio as vb

TOY = vb.load("gc-toy")
TEXT = "GCATTAGGC"
CODES = np.array(["ACGT".index(letter) for letter in TEXT])
ONE_SEQUENCE = {
    "column": CODES[:, None],
    "column of letters": np.array(list(TEXT))[:, None],
    "frame": pd.DataFrame({"G": CODES}),
    "frame of letters": pd.DataFrame({"sequence": list(TEXT)}),
    "nullable frame": pd.DataFrame({"x": pd.array(CODES, "Int64")}),
    "categories": pd.DataFrame({"x": pd.Categorical(list(TEXT))}),
}


def die(alphabet=(1, 2, 3), states=None):
    emissions = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]
    return vb.HMM.from_arrays([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], emissions, alphabet, states)


@pytest.mark.parametrize("given", ONE_SEQUENCE.values(), ids=ONE_SEQUENCE)
def test_a_column_is_one_sequence_everywhere(given):
    expected = vb.log_likelihood(TOY, TEXT)
    assert vb.log_likelihood(TOY, given) == expected
    assert vb.log_likelihood_many(TOY, given).tolist() == [expected]
    assert vb.log_likelihood_many(TOY, [given]).tolist() == [expected]
    assert vb.decode_many(TOY, given)[0].segments() == vb.decode(TOY, TEXT).segments()
    fitted = vb.baum_welch(TOY, given, max_iterations=2).model
    assert fitted == vb.baum_welch(TOY, [TEXT], max_iterations=2).model


def test_a_column_of_labels_goes_with_a_column_of_symbols():
    labels = list("HHLLLLHHH")
    expected = vb.log_likelihood(TOY, TEXT, labels=labels)
    for given in (pd.DataFrame({"label": labels}), (np.array(labels) == "L").astype(int)[:, None]):
        assert vb.log_likelihood_many(TOY, CODES[:, None], labels=given).tolist() == [expected]


@pytest.mark.parametrize(
    "given", [CODES, pd.Series(CODES), pd.Series(list(TEXT)), np.array(list(TEXT)), CODES[:, None].tolist()]
)
def test_one_sequence_is_not_taken_for_many_of_one_symbol(given):
    with pytest.raises(vb.ViterbioError, match=r"single one|For one sequence"):
        vb.log_likelihood_many(TOY, given)


def test_pandas_gives_its_values_and_never_its_column_names():
    texts = ["GCAT", "AT", "G"]
    expected = vb.log_likelihood_many(TOY, texts).tolist()
    assert vb.log_likelihood_many(TOY, pd.Series(texts, index=[7, 3, 5])).tolist() == expected
    assert vb.log_likelihood_many(TOY, pd.DataFrame({"cat": texts})).tolist() == expected
    with pytest.raises(vb.ViterbioError, match="columns a, c: pass one"):
        vb.log_likelihood_many(TOY, pd.DataFrame({"a": texts, "c": texts}))


def test_a_frame_of_scores_goes_by_the_names_of_its_columns():
    scores = np.log(np.random.default_rng(1).random((6, 2)))
    expected = vb.log_likelihood(TOY, scores)
    for frame in (pd.DataFrame(scores), pd.DataFrame({"L": scores[:, 1], "H": scores[:, 0]})):
        assert vb.log_likelihood(TOY, frame) == expected
        assert vb.log_likelihood_many(TOY, frame).tolist() == [expected]


@pytest.mark.parametrize("hold", [list, tuple, np.array, pd.Series, lambda rolls: np.array(rolls)[:, None]])
def test_numbers_are_symbols_where_the_symbols_are_numbers(hold):
    assert vb.log_likelihood(die(), hold([1])) == pytest.approx(np.log(0.4))
    assert vb.log_likelihood(die(), hold([1, 3, 2])) == vb.log_likelihood(die(), "132")
    assert vb.log_likelihood(die([10, -1, 0]), hold([10, 0, -1])) == vb.log_likelihood(die(), "132")
    assert vb.log_likelihood(die(list("abc")), hold([0, 2, 1])) == vb.log_likelihood(die(), "132")
    with pytest.raises(vb.SymbolError, match="position 2: '0' is not in the model's alphabet"):
        vb.viterbi(die(), hold([1, 0]))


def test_numbers_that_could_be_names_or_places_of_states_are_refused():
    model = die(states=[1, 2])
    path = vb.viterbi(model, "1133")
    assert vb.log_joint(model, "1133", path.states) == pytest.approx(path.log_prob)
    assert vb.log_joint(model, "1133", "1122") == pytest.approx(path.log_prob)
    with pytest.raises(vb.SequenceError, match="names or places"):
        vb.log_joint(model, "1133", [1, 1, 1, 1])
    with pytest.raises(vb.SequenceError, match="names or places"):
        vb.log_likelihood(model, "1133", labels=[1, 1, 2, 2])
    with pytest.raises(vb.SequenceError, match="2 is not the code of a label"):
        vb.log_likelihood(model, "1133", labels=np.array([1, 1, 2, 2]))


def test_replace_takes_the_matrices_that_a_model_shows():
    changed = TOY.replace(transitions=[[1, 0], [0.5, 0.5]], emissions=TOY.emissions[::-1])
    assert changed.transitions.tolist() == [[1, 0], [0.5, 0.5]]
    assert changed.emissions.tolist() == TOY.emissions[::-1].tolist()
    assert TOY.replace(transitions=TOY.transitions, emissions=TOY.emissions) == TOY
    with pytest.raises(vb.ModelError, match="Did you mean 'transitions'"):
        TOY.replace(transition=TOY.transitions)


def test_a_trellis_reads_numbers_as_the_decoders_do():
    assert vb.trellis(die(), [1, 3, 3]).log_prob == vb.viterbi(die(), "133").log_prob


def test_several_sequences_may_be_a_path_records_a_mapping_or_a_list(tmp_path):
    path, named = tmp_path / "two.fa", {"a": "GCAT", "b": "ATTAG"}
    path.write_text(">a\nGCAT\n>b\nATTAG\n")
    labels = {"b": "LLLHH", "a": "HH?L"}
    expected = vb.log_likelihood_many(TOY, [*named.values()], labels=["HH?L", "LLLHH"]).tolist()
    for give in (lambda: path, lambda: str(path), lambda: vb.read_sequences(path), lambda: named):
        assert vb.log_likelihood_many(TOY, give(), labels=labels).tolist() == expected
        assert (
            vb.decode_many(TOY, give()).joined().tolist()
            == vb.decode_many(TOY, [*named.values()]).joined().tolist()
        )
        assert (
            vb.train(TOY, give(), labels, batch_size=5).model
            == vb.train(TOY, named, labels, batch_size=5).model
        )
    with pytest.raises(vb.ViterbioError, match="no record 'b'"):
        vb.decode_many(TOY, path, labels={"a": "HHLL"})
    with pytest.raises(vb.ViterbioError, match="put a single one in"):
        vb.decode_many(TOY, "GCAT")
    path.write_text(">a\nGCAT\n>b\nATE\n")
    with pytest.raises(vb.SymbolError, match=r"two\.fa, record 'b', position 3"):
        vb.decode_many(TOY, path)


def test_pandas_labels_decide_the_order():
    start = pd.Series({"L": 0.9, "H": 0.1})
    moves = pd.DataFrame(TOY.transitions, ["H", "L"], ["H", "L"]).loc[["L", "H"], ["H", "L"]]
    emissions = pd.DataFrame(TOY.emissions, ["H", "L"], list("acgt"))[list("atgc")]
    expected = vb.HMM.from_arrays([0.1, 0.9], TOY.transitions, TOY.emissions, states="HL")
    assert vb.HMM.from_arrays(start, moves, emissions, states="HL") == expected
    assert expected.replace(start=start, transitions=moves, emissions=emissions) == expected
    assert vb.log_likelihood(vb.HMM.from_arrays(start, moves, emissions), TEXT) == pytest.approx(
        vb.log_likelihood(expected, TEXT)
    )
    texts, labels = pd.Series({"a": "GC", "b": "AT"}), pd.Series({"b": "LL", "a": "HH"})
    found = vb.log_likelihood_many(TOY, texts, labels=labels)
    assert found.tolist() == vb.log_likelihood_many(TOY, ["GC", "AT"], labels=["HH", "LL"]).tolist()


def test_named_columns_go_by_name_in_every_function():
    texts, labels = pd.Series({"a": "GGCC", "b": "ATAT"}), pd.Series({"b": "LLLL", "a": "HHHH"})
    weights = pd.Series({"b": 1.0, "a": 100.0})
    expected = vb.train(TOY, [*texts], ["HHHH", "LLLL"], weights=[100, 1]).model.start.tolist()
    for train in (vb.train, vb.train_on_records):
        assert train(TOY, texts, labels, weights=weights).model.start.tolist() == expected
        assert train(TOY, dict(texts), dict(labels), weights=dict(weights)).model.start.tolist() == expected
    assert vb.evaluate(labels, labels[::-1]).accuracy == 1
    assert vb.evaluate(labels, vb.decode_records(TOY, texts, labels=labels)).accuracy == 1
    with pytest.raises(vb.ViterbioError, match="'a'"):
        list(vb.decode_records(TOY, pd.Series(["GG", "AT"], ["a", "a"])))


def test_a_column_that_names_another_state_is_refused():
    with pytest.raises(vb.ViterbioError, match="has L, high where H, L belong"):
        vb.viterbi(TOY, pd.DataFrame({"L": [0.0], "high": [-9.0]}))


def test_a_path_in_a_list_is_not_a_peptide(tmp_path):
    (path := tmp_path / "p.fa").write_text(">p\nMKW\n")
    for given in ([path], [str(path)] * 2):
        with pytest.raises(vb.ViterbioError, match="is a file, in a list"):
            vb.align(given)
