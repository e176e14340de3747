import pickle

import pytest

import viterbio as vb

TEXT = """
format = 1
alphabet = ["a", "b"]
[tied]
emit = [["one", "two"]]
next = [["one", "two"]]
[frozen]
emit = ["sea"]
[states.sea]
start = 1.0
emit = { a = 0.5, b = 0.5 }
next = { sea = 0.9, one = 0.1 }
[states.one]
emit = { a = 0.9, b = 0.1 }
emit_after = { a = { a = 0.2, b = 0.8 } }
next = { one = 0.7, two = 0.3 }
[states.two]
next = { two = 0.7, sea = 0.3 }
"""


def load(tmp_path, text):
    (tmp_path / "m.toml").write_text(text)
    return vb.load(tmp_path / "m.toml")


def test_a_tied_state_takes_the_emissions_of_the_first_and_all_is_saved(tmp_path):
    model = load(tmp_path, TEXT)
    assert model.emissions[2].tolist() == [[0.2, 0.8], [0.9, 0.1]]
    assert (model.tied["next"], model.frozen) == ((("one", "two"),), {"emit": ("sea",)})
    vb.save(model, tmp_path / "again.toml")
    assert vb.load(tmp_path / "again.toml") == model == pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("two = 0.7, sea = 0.3", "two = 0.3, sea = 0.7", "tied.next: 'two' must have the same"),
        ("two = 0.7, sea = 0.3", "sea = 0.7, one = 0.3", "tied.next: 'two' must have the same"),
        ("[states.two]", "[states.two]\nemit = { a = 0.9, b = 0.1 }", "tied.emit: 'two' must have the same"),
        ('["sea"]', '["see"]', "frozen.emit: there is no state 'see'. Did you mean 'sea'"),
        ('emit = ["sea"]', 'emits = ["sea"]', "frozen.emits: unknown key. Did you mean 'emit'"),
        ('emit = [["one", "two"]]', 'emit = ["one", "two"]', "tied.emit: must be a list of groups"),
        ('emit = [["one", "two"]]', 'emit = [["one"]]', "two or more states"),
        ('emit = [["one", "two"]]', 'emit = [["one", "two"], ["two", "sea"]]', "'two' is given twice"),
    ],
)
def test_faulty_constraints_are_named(tmp_path, old, new, message):
    with pytest.raises(vb.ModelError, match=message):
        load(tmp_path, TEXT.replace(old, new))
