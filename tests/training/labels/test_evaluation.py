import math
import random
import re
from collections import Counter

import pytest

import viterbio as vb


def segments(text, label):
    return [set(range(*match.span())) for match in re.finditer(f"{label}+", text)]


def plain_scores(true, predicted, label):
    """Return the counts of true, predicted, found and right segments, and SOV, from sets of positions."""
    counts, earned, possible = Counter(), 0, 0
    for truth, guess in zip(true, predicted, strict=True):
        known = {place for place, letter in enumerate(truth) if letter != "?"}
        reals, calls = segments(truth, label), [call for call in segments(guess, label) if call & known]
        counts.update(true=len(reals), predicted=len(calls))
        counts["found"] += sum(any(real & call for call in calls) for real in reals)
        counts["right"] += sum(any(real & call for real in reals) for call in calls)
        clipped = segments("".join(g if t != "?" else t for t, g in zip(truth, guess, strict=True)), label)
        for real in reals:
            partners = [call for call in clipped if call & real]
            possible += len(real) * max(len(partners), 1)
            for call in partners:
                low, high = len(real & call), len(real | call)
                earned += len(real) * (low + min(high - low, low, len(real) // 2, len(call) // 2)) / high
    return dict(counts), earned / possible


@pytest.mark.parametrize("seed", range(30))
def test_runs_give_what_positions_give(seed, monkeypatch):
    monkeypatch.setattr("viterbio.training.labels.evaluation._BLOCK_SEGMENTS", 1 + seed**2)
    rng = random.Random(seed)
    lengths = [rng.randint(0, 60) for _ in range(12)]
    true, predicted = (
        ["".join(rng.choice("HEC?") * rng.randint(1, 7) for _ in range(n))[:n] for n in lengths] for _ in "tp"
    )
    result = vb.evaluate(true, predicted)
    pairs = Counter(zip("".join(true), "".join(predicted), strict=True))
    assert result.confusion.tolist() == [[pairs[t, p] for p in "CEH?"] for t in "CEH"]
    assert result.accuracy == sum(pairs[t, t] for t in "CEH") / sum(
        pairs[t, p] for t in "CEH" for p in "CEH?"
    )
    for label, scores in result.by_label.items():
        counts, sov = plain_scores(true, predicted, label)
        assert vars(scores.segments) == counts
        assert scores.sov == pytest.approx(sov)
        assert scores.positions.precision == pairs[label, label] / sum(pairs[t, label] for t in "CEH")


@pytest.mark.parametrize(
    ("predicted", "percent"),
    [
        ("CHCHCHCHCHCC", 12.5),
        ("CCCHHHHHCCCC", 63.2),
        ("CHHHCHHHCHHC", 40.6),
        ("CHHCCHHHHHCC", 52.3),
        ("CCCHHHHHHCCC", 80.6),
    ],
)
def test_sov_of_one_helix(predicted, percent):
    assert 100 * vb.evaluate("CHHHHHHHHHHC", predicted).overall.sov == pytest.approx(percent, abs=0.05)


def test_mappings_are_paired_by_name_and_labels_by_spelling():
    decoded = vb.decode(vb.load("gc-toy"), "GCAT")
    result = vb.evaluate({"a": ["H", "L", "L", "L"], "b": "L"}, {"b": "L", "a": decoded})
    assert result.confusion.tolist() == [[1, 0, 0], [1, 3, 0]]


def test_a_label_never_predicted_has_no_precision():
    scores = vb.evaluate("HHE", "HHH").by_label["E"].positions
    assert math.isnan(scores.precision)
    assert (scores.recall, scores.f1) == (0, 0)


@pytest.mark.parametrize(
    ("true", "predicted", "message"),
    [
        (["H", "HH"], ["H", "H"], "sequence 2: there are 2 true labels, but 1 predicted"),
        ({"a": "HH"}, {"a": "H"}, "record 'a': there are 2"),
        ({"a": "H"}, {"b": "H"}, "record 'a' has no predicted labels"),
        (["H"], [], "1 sequences have true labels, but 0"),
        ("??", "HH", "nothing to score"),
        ([], [], "nothing to score"),
    ],
)
def test_labels_that_do_not_pair_are_refused(true, predicted, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.evaluate(true, predicted)
