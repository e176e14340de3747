"""The functions for named records write what the commands write, as streams and from memory."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

import viterbio as vb
from tests.problems import LAMBDA

MODEL = vb.load("gc-toy")
PROTEINS = {"a": "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEG", "b": "MKVLAAGIVGLLLAQW"}


@pytest.fixture
def genome(cli, monkeypatch):
    """Records in in.fa, with assembly gaps, that fill several batches."""
    monkeypatch.setattr("viterbio.formats.sequences.batches.BATCH_SYMBOLS", 500)
    a, b, c = (one.sequence for one in vb.sample_many(MODEL, 3, 300, seed=1))
    records = {"a": a + "N" * 120 + b, "b": "n" * 100 + c, "gap": "N" * 100, "c": "GCAT", "d": b}
    vb.write_sequences(records, "in.fa")
    return records


def written(write, results, name, **options):
    write(results, name, **options)
    return Path(name).read_text()


@pytest.mark.parametrize("format_name", ["bed", "gff3", "fasta"])
@pytest.mark.parametrize("only", [(), ("L",)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "posterior"},
        {"confidence": True},
        {"n_best": 3},
        {"sample_paths": 2, "seed": 5},
        {"beam": 1, "beam_margin": 3},
        {"labels": "known.bed"},
    ],
    ids=str,
)
def test_decode(cli, genome, options, only, format_name):
    Path("known.bed").write_text("a\t0\t50\tH\n")
    flags = [f"--{key.replace('_', '-')}={value}".removesuffix("=True") for key, value in options.items()]
    run = cli("decode", "gc-toy", "in.fa", "--format", format_name, *flags, *(f"--only={x}" for x in only))
    for given, hold in [("in.fa", False), (genome, False), (vb.read_sequences("in.fa"), True)]:
        results = vb.decode_records(MODEL, given, **options)
        results = list(results) if hold else results
        if "confidence" in options and format_name == "fasta":
            with pytest.raises(vb.FormatError, match="no place for confidence"):
                vb.write_labels(results, "out.fa")
        else:
            assert written(vb.write_labels, results, f"out.{format_name}", only=only) == run.out != ""


def test_a_loop_gives_what_the_functions_for_one_sequence_give(genome):
    found = dict(vb.decode_records(MODEL, "in.fa", confidence=True))
    assert found["gap"].segments() == [(0, 100, "?")]
    assert found["d"].segments() == vb.decode(MODEL, genome["d"]).segments()
    expected = vb.segment_confidence(MODEL, genome["d"], vb.decode(MODEL, genome["d"]))
    assert found["d"].segment_confidence == pytest.approx(expected)
    (block,) = (one for one in vb.posterior_records(MODEL, genome) if one.record == "d")
    assert block.values == pytest.approx(vb.posteriors(MODEL, genome["d"], by="label"))
    assert [*vb.score_records(MODEL, ["GCAT"])] == [("seq1", 4, vb.log_likelihood(MODEL, "GCAT"))]
    held = dict(vb.decode_records(MODEL, genome, labels={"c": "LLHH"}))
    assert held["c"].segments() == [(0, 2, "L"), (2, 4, "H")]


def test_labels_of_your_own(cli):
    own = {
        "a": vb.viterbi(MODEL, "GCAT"),
        "empty": vb.Labelling(np.zeros(0, np.uint8), ("x",)),
        "b": vb.Labelling(np.array([0, 1, 2, 2]), ("L", "?", "x")),
    }
    assert written(vb.write_labels, own, "out.bed") == "a\t0\t2\tH\na\t2\t4\tL\nb\t0\t1\tL\nb\t2\t4\tx\n"
    assert written(vb.write_labels, own, "out.fa", only="L") == ">a\n??LL\n>empty\n>b\nL???\n"
    assert written(vb.write_labels, {}, "out.bed") == ""


@pytest.mark.parametrize("bin_size", [1, 7])
@pytest.mark.parametrize("name", ["out.tsv", "out.bedgraph", "out.bw"])
def test_posterior(cli, genome, name, bin_size):
    if name == "out.bw":
        pytest.importorskip("pybigtools")

    def expected(*source):
        assert cli("posterior", "gc-toy", *source, "--only", "L", "--bin", bin_size, "-o", name).status == 0
        return Path(name).read_bytes()

    vb.write_track(vb.posterior_records(MODEL, genome, bin_size=bin_size), f"my{name}", only="L")
    assert Path(f"my{name}").read_bytes() == expected("in.fa")
    arrays = {"sequence": vb.posteriors(MODEL, genome["d"], by="label")}
    vb.write_track(arrays, f"my{name}", only="L", columns=MODEL.label_names, bin_size=bin_size)
    assert Path(f"my{name}").read_bytes() == expected("-s", genome["d"])


def test_any_numbers_make_a_track(cli):
    track = {"a": [-1.5, np.nan, np.nan, np.nan, 1e5, 2e5, 9.9999999], "b": [np.nan]}
    assert written(vb.write_track, track, "out.bg", bin_size=2) == (
        "a\t0\t2\t-1.500000\na\t4\t6\t150000.000000\na\t6\t7\t10.000000\n"
    )


def test_score_sample_and_the_ready_tools(cli, genome):
    for hold in (list, lambda stream: stream):
        scores = hold(vb.score_records(MODEL, genome))
        assert written(vb.write_scores, scores, "out.tsv") == cli("score", "gc-toy", "in.fa").out
    run = cli("sample", "donor-toy", "-n", 20, "--seed", 3, "--paths", "paths.bed", "--by", "state")
    records = vb.sample_records(vb.load("donor-toy"), 20, seed=3)
    assert written(vb.write_sequences, records, "out.fa") == run.out
    assert written(vb.write_labels, records.paths("state"), "out.bed") == Path("paths.bed").read_text()
    human = LAMBDA.with_name("human.fa")
    assert written(vb.write_islands, vb.cpg_records(human), "out.bed") == cli("cpg", human).out
    regions, _ = vb.segment_records(genome)
    assert written(vb.write_labels, regions, "out.bed") == cli("segment", "in.fa").out
    vb.write_sequences(PROTEINS, "in.fa")
    for name in ("fasta", "tsv", "bed"):
        text = written(vb.write_structures, vb.structure_records(PROTEINS), f"out.{name}")
        assert text == cli("structure", "in.fa", "--format", name).out
    assert written(vb.write_labels, dict(vb.structure_records(PROTEINS)), "out.bed") == text


def test_other_processes_give_the_same(genome):
    def files(executor):
        labels = vb.decode_records(MODEL, genome, confidence=True, executor=executor)
        scores = list(vb.score_records(MODEL, genome, executor=executor))
        return written(vb.write_labels, list(labels), "out.bed"), scores

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert files(pool) == files(None)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: vb.write_labels(vb.decode_records(MODEL, {"a": "GE"}), "o"), "^record 'a', position 2"),
        (lambda: vb.write_labels(vb.decode_records(MODEL, {"a\tb": "G"}), "o"), "a name is one word"),
        (lambda: vb.write_labels(vb.decode_records(MODEL, ["G"]), "o", only="l"), "Did you mean 'L'"),
        (lambda: vb.write_labels(vb.decode_records(MODEL, ["G"], labels={"x": "L"}), "o"), "no such record"),
        (lambda: vb.write_labels(vb.decode(MODEL, "GC"), "o"), "need the names of their records"),
        (lambda: vb.write_labels({"a": "HL"}, "o"), "needs a Labelling"),
        (lambda: vb.decode_records(MODEL, ["G"], n_best=2, beam=2), "choose one"),
        (lambda: vb.write_track(vb.posterior_records(MODEL, ["G"]), "o.bg"), "holds one column"),
        (lambda: vb.write_track({"a": [np.inf]}, "o"), "finite numbers"),
        (lambda: [list(results) for results in [vb.decode_records(MODEL, ["G"])] * 2], "read already"),
    ],
)
def test_mistakes_are_named_and_leave_no_file(cli, write, message):
    with pytest.raises(vb.ViterbioError, match=message):
        write()
    assert not list(Path().iterdir())
