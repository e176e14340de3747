from itertools import groupby, product

import numpy as np
import pytest

import viterbio as vb


def allowed(model, length):
    """Return the label strings of a length that some path spells, by following the edges."""
    paths = {(model.labels[state], state) for state in np.flatnonzero(model.start)}
    for _ in range(length - 1):
        paths = {
            (text + model.labels[target], target)
            for text, state in paths
            for target in np.flatnonzero(model.transitions[state])
        }
    return {text for text, _ in paths}


def label_moves(model):
    pairs = zip(model.edges.sources, model.edges.targets, strict=True)
    return {model.labels[a] + model.labels[b] for a, b in pairs if model.labels[a] != model.labels[b]}


@pytest.mark.parametrize("directed", [(), ("a", "b")])
@pytest.mark.parametrize("count", [1, 3])
def test_only_segments_at_the_ends_may_be_short(count, directed):
    minima = {"a": 3, "b": 2, "c": 1}
    model = vb.starting_model("dna", dict.fromkeys("abc", count), min_lengths=minima, directed=directed)
    expected = {
        "".join(text)
        for text in product("abc", repeat=7)
        if all(size >= minima[k] for k, size in [(k, len(list(run))) for k, run in groupby(text)][1:-1])
    }
    assert allowed(model, 7) == expected


def test_a_long_chain_adds_few_edges_and_parameters():
    model = vb.starting_model("dna", {"sea": 2, "island": 3}, min_lengths={"island": 200}, order=2)
    assert (len(model.states), model.order) == (204, 2)
    assert len(model.edges.sources) == 198 + 3 + 3 * 5 + 2 * 3
    assert sorted(map(len, model.tied["emit"])) == [66, 66, 67]


def test_the_mean_length_includes_the_chain():
    model = vb.starting_model("dna", {"a": 3, "b": 1}, min_lengths={"a": 5}, mean_lengths={"a": 40})
    inside = np.flatnonzero(model.label_codes == 0)
    visits = np.linalg.inv(np.eye(len(inside)) - model.transitions[np.ix_(inside, inside)])
    assert visits[0].sum() == pytest.approx(40)


def test_examples_give_the_labels_and_their_moves():
    model = vb.starting_model("protein", {"M": 2}, examples=["IIMMOO", "SSOMMI", "S??I", "I?P"])
    assert model.labels == ("M", "M", "I", "O", "S", "P")
    # Seen moves lead from S to I, but nothing shows how P is reached.
    assert label_moves(model) == {"IM", "MO", "SO", "OM", "MI", "IP"}


def test_a_directed_label_leads_on_as_the_examples_do():
    model = vb.starting_model("dna", 1, examples=["IIMMMOO", "OOMMMII", "SM?"], directed=["M"])
    crossings = {text for text in allowed(model, 3) if text.count("M") == 1 and text[1] == "M"}
    assert crossings == {"IMO", "OMI", "SMI", "SMO"}


def test_the_seed_decides_the_model():
    first, again, other = (vb.starting_model("dna", {"a": 2}, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("states", [2, {"x": 2}])
def test_training_pulls_the_states_apart(states, seed):
    rng = np.random.default_rng(0)
    blocks = [rng.choice(4, 200, p=p) for p in [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]] * 10]
    fit = vb.baum_welch(vb.starting_model("dna", states, seed=seed), [np.concatenate(blocks)])
    assert sorted(fit.model.emissions[:, 1:3].sum(axis=1)) == pytest.approx([0.2, 0.8], abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": 0}, "1 to 10,000 states"),
        ({"states": 10**12}, "1 to 10,000 states"),
        ({"states": {}}, "1 to 10,000 states"),
        ({"states": {"a": 2.5}}, "whole number"),
        ({"states": 9_000}, "transitions"),
        ({"states": {"a": 9_000}}, "transitions"),
        ({"states": {"a": 0}}, "at least 1"),
        ({"states": {"a": 1}, "min_lengths": {"a": 10**12}}, "1 to 10,000 states"),
        ({"states": {"a": 1}, "order": 9}, "0 to 8"),
        ({"states": {"sea": 1}, "directed": ["see"]}, "no label 'see'. Did you mean 'sea'"),
        ({"states": {"x": 1}, "examples": ["ab"]}, "no label 'x'"),
        ({"examples": ["??"]}, "no position"),
        ({"examples": ["ba", "abbaba"], "min_lengths": {"b": 3}}, "sequence 2, position 2.*has length 1$"),
    ],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.starting_model("dna", **options)


def test_one_length_applies_to_every_label():
    named = vb.starting_model("dna", 2, min_lengths={"0": 3, "1": 3}, mean_lengths={"0": 5000, "1": 5000})
    assert vb.starting_model("dna", 2, min_lengths=3, mean_lengths=5000) == named
    for wrong in "5000", [10, 20], 0:
        with pytest.raises(vb.ModelError, match="needs a mean length of at least 1"):
            vb.starting_model("dna", 2, mean_lengths=wrong)
