"""Python writes what `init`, `train` and `evaluate` write."""

from pathlib import Path

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import viterbio as vb

RECORDS = {"a": "GGCCATAT", "b": "ATGC", "c": "TTGCGCAA", "d": "AACCGT"}
WEIGHTS = {"d": 1, "c": 3, "b": 0.5, "a": 2}
KNOWN, OPTIONS = vb.LabelFile("x.bed", background="L"), ("--labels", "x.bed", "--background", "L")
GIVEN = ["x.fa", Path("x.fa"), RECORDS, [SeqRecord(Seq(text), name) for name, text in RECORDS.items()]]


@pytest.fixture(autouse=True)
def files(cli):
    Path("x.fa").write_text("".join(f">{name}\n{text}\n" for name, text in RECORDS.items()))
    Path("x.bed").write_text("c\t2\t6\tH\na\t0\t4\tH\nb\t2\t4\tH\nd\t2\t5\tH\n")
    Path("w").write_text("".join(f"{name} {weight}\n" for name, weight in WEIGHTS.items()))


def saved(model):
    vb.save(model, "mine.toml")
    return Path("mine.toml").read_text()


@pytest.mark.parametrize("given", GIVEN)
def test_init(cli, given):
    run = cli("init", "--alphabet", "dna", *OPTIONS, "--sequences", "x.fa", "--states", 2, "--states", "H=3")
    assert saved(vb.starting_model_from_labels("dna", KNOWN, given, states={None: 2, "H": 3})) == run.out


@pytest.mark.parametrize("given", GIVEN)
def test_hold_out_and_weights(cli, given):
    out = cli("train", "gc-toy", "x.fa", *OPTIONS, "--hold-out", 0.3, "--seed", 3, "--weights", "w").out
    model, labels = vb.load("gc-toy"), vb.read_labels("x.bed", given, background="L")
    for known, weights in ((KNOWN, "w"), (labels, WEIGHTS)):
        assert (
            saved(vb.train_on_records(model, given, known, hold_out=0.3, seed=3, weights=weights).model)
            == out
        )
    kept, held = vb.hold_out_records(RECORDS, 0.3, 3)
    by_hand = vb.train(
        model,
        [RECORDS[name] for name in kept],
        [labels[name] for name in kept],
        weights=[WEIGHTS[name] for name in kept],
        validation=[RECORDS[name] for name in held],
        validation_labels=[labels[name] for name in held],
    )
    assert saved(by_hand.model) == out


def test_validation_labels_are_read_as_the_others(cli):
    run = cli("train", "gc-toy", "x.fa", *OPTIONS, "--validation", "x.fa", "--validation-labels", "x.bed")
    fit = vb.train_on_records(vb.load("gc-toy"), "x.fa", KNOWN, validation=RECORDS, validation_labels="x.bed")
    assert saved(fit.model) == run.out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hold_out": 0.5, "validation": RECORDS}, "not both"),
        ({"hold_out": 2}, "between 0 and 1"),
        ({"validation_labels": "x.bed"}, "need their validation sequences"),
        ({"weights": {"a": 1}}, "no weight for record 'b'"),
        ({"labels": {"a": "HHHHLLLL"}}, "no labels for record 'b'"),
        ({"labels": ["HHHHLLLL"]}, "not list"),
        ({"validation": {"v": "AC!"}}, "record 'v', position 3"),
    ],
)
def test_mistakes(settings, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.train_on_records(vb.load("gc-toy"), RECORDS, **settings)


@pytest.mark.parametrize("table", [None, "accuracy", "confusion"])
@pytest.mark.parametrize("given", GIVEN)
def test_evaluate(cli, given, table):
    Path("y.bed").write_text("a\t1\t5\tH\n")
    only = ["--table", table] * bool(table)
    run = cli("evaluate", "x.bed", "y.bed", "--background", "L", "--sequences", "x.fa", *only)
    vb.write_evaluation(vb.evaluate_files(KNOWN, vb.LabelFile("y.bed", "L"), given), "mine.tsv", table)
    assert Path("mine.tsv").read_text() == run.out
