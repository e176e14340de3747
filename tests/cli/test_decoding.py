"""The options of `decode` beyond its three methods, and `sample`."""

from pathlib import Path

import numpy as np
import pytest

import viterbio as vb
from tests.problems import TICKER, shaped_model
from viterbio.formats.sequences import batches
from viterbio.inference.records import alternatives

DONOR = "CTTCATGTGAAAGCAGACGTAAGTCA"
READS = {"one": "GCAT", "two": "G", "gap": "GCGC" + "N" * 120 + "ATAT", "long": "GGCGCATATTA" * 9}


@pytest.fixture
def reads(tmp_path):
    (tmp_path / "reads.fa").write_text("".join(f">{name}\n{text}\n" for name, text in READS.items()))
    return "reads.fa"


def records(text):
    parts = (entry.partition("\n") for entry in text.split(">")[1:])
    return {header: body.replace("\n", "") for header, _, body in parts}


def test_confidence_is_the_score(cli):
    assert cli("decode", "gc-toy", "-s", "GCAT", "--confidence").rows == [
        ["sequence", "0", "2", "H", "827"],
        ["sequence", "2", "4", "L", "775"],
    ]
    gff3 = cli("decode", "gc-toy", "-s", "GCAT", "--confidence", "--format", "gff3", "--only", "L")
    assert gff3.rows[1:] == [["sequence", "viterbio", "region", "3", "4", "0.775226", ".", ".", "Name=L"]]


@pytest.mark.parametrize("more", [(), ("--only", "L"), ("--beam", 1)])
def test_confidence_covers_just_the_interval_written(cli, reads, more):
    rows = cli("decode", "gc-toy", reads, "--confidence", *more).rows
    assert [row[:4] for row in rows] == cli("decode", "gc-toy", reads, *more).rows
    for name, start, end, label, score in rows:
        table = vb.posteriors(vb.load("gc-toy"), READS[name])
        assert int(score) == round(1000 * table[int(start) : int(end), "HL".index(label)].mean())


def test_n_best_in_each_format(cli):
    arguments = "decode", "donor-toy", "-s", DONOR, "--n-best", 2, "--only", "donor"
    assert cli(*arguments).rows == [
        ["sequence", "18", "19", "donor", "0", ".", "1", "-41.219678"],
        ["sequence", "22", "23", "donor", "0", ".", "2", "-41.713398"],
    ]
    assert cli(*arguments, "--format", "gff3").rows[2][3:] == [
        *("23", "23", ".", ".", "."),
        "Name=donor;path=2;log_prob=-41.713398",
    ]
    assert records(cli(*arguments, "--format", "fasta").out) == {
        "sequence_path1 log_prob=-41.219678": "?" * 18 + "d" + "?" * 7,
        "sequence_path2 log_prob=-41.713398": "?" * 22 + "d" + "?" * 3,
    }


def test_n_best_of_many_records_goes_by_record_and_then_by_path(cli, reads):
    expected = {}
    for name, text in READS.items():
        for number, path in enumerate(vb.n_best(vb.load("gc-toy"), text, 3), 1):
            labels = (
                "?" if base == "N" else "HL"[state] for base, state in zip(text, path.states, strict=True)
            )
            expected[f"{name}_path{number} log_prob={path.log_prob:.6f}"] = "".join(labels)
    found = records(cli("decode", "gc-toy", reads, "--n-best", 3, "--format", "fasta").out)
    assert list(found.items()) == list(expected.items())


@pytest.mark.parametrize("how", [("--n-best", 3), ("--sample-paths", 3, "--seed", 7)])
def test_paths_do_not_depend_on_batches_or_threads(cli, reads, monkeypatch, how):
    together = cli("decode", "gc-toy", reads, *how)
    assert (together.status, {row[6] for row in together.rows}) == (0, {"1", "2", "3"})
    monkeypatch.setattr(alternatives, "GROUP_CELLS", 1)
    assert cli("decode", "gc-toy", reads, *how, "--threads", 1) == together
    monkeypatch.setattr(batches, "BATCH_RECORDS", 1)
    assert cli("decode", "gc-toy", reads, *how) == together


def test_a_wide_beam_is_viterbi_and_a_lost_one_names_the_record(cli, reads):
    assert cli("decode", "gc-toy", reads, "--beam", 2, "--beam-margin", 50) == cli("decode", "gc-toy", reads)
    lost = cli("decode", "donor-toy", reads, "--beam", 1, "-o", "out.bed")
    assert (lost.status, Path("out.bed").exists()) == (1, False)
    assert "reads.fa, record 'one', position 4: no path in the beam" in lost.err


@pytest.mark.parametrize(
    "how",
    [(), ("--method", "posterior"), ("--beam", 2), ("--n-best", 2), ("--sample-paths", 2), ("--confidence",)],
)
def test_labels_hold_positions(cli, reads, how):
    Path("known.bed").write_text("one\t0\t4\tL\n")
    rows = cli("decode", "gc-toy", reads, "--labels", "known.bed", *how).rows
    assert {tuple(row[1:4]) for row in rows if row[0] == "one"} == {("0", "4", "L")}
    assert {row[3] for row in rows if row[0] == "long"} == {"H", "L"}


def test_labels_must_fit_and_are_never_overwritten(cli, reads):
    Path("known.bed").write_text("absent\t0\t4\tL\n")
    run = cli("decode", "gc-toy", reads, "--labels", "known.bed", "-o", "out.bed")
    assert (run.status, "'absent'" in run.err, Path("out.bed").exists()) == (1, True, False)
    assert "is an input" in cli("decode", "gc-toy", reads, "--labels", "known.bed", "-o", "known.bed").err


@pytest.mark.parametrize(
    "arguments",
    [
        "decode gc-toy -s A --n-best 2 --sample-paths 2",
        "decode gc-toy -s A --beam 2 --method viterbi",
        "decode gc-toy -s A --seed 0",
        "decode gc-toy -s A --beam-margin 0",
        "decode gc-toy -s A --n-best 0",
        "decode gc-toy -s A --confidence --n-best 2",
        "decode gc-toy -s A --confidence -o labels.fa",
        "decode gc-toy - --labels -",
        "sample gc-toy --length 0",
        "sample gc-toy --length 5 --by state",
        "sample gc-toy --length 5 --paths -",
        "sample gc-toy --length 5 --paths same.fa -o ./same.fa",
        "genes predict -s ACGT --species human --proteins x --cds x",
    ],
)
def test_options_that_conflict_are_usage_errors(cli, arguments):
    run = cli(*arguments.split())
    assert (run.status, run.out, run.err[:6], list(Path().iterdir())) == (2, "", "error:", [])


@pytest.mark.parametrize("length", [None, 70])
@pytest.mark.parametrize("paths", ["paths.bed", "paths.gff3", "paths.fa"])
def test_sampled_sequences_and_paths_match_the_library(cli, length, paths):
    options = ("--length", length) if length else ()
    run = cli("sample", "donor-toy", "-n", 12, *options, "--seed", 1, "-o", "seqs.fa", "--paths", paths)
    model, generator = vb.load("donor-toy"), np.random.default_rng(1)
    samples = {f"sample{number}": vb.sample(model, length, seed=generator) for number in range(1, 13)}
    assert run == (0, "", "")
    assert records(Path("seqs.fa").read_text()) == {name: one.sequence for name, one in samples.items()}
    # With every position held to the paths' file, decoding can only give it back.
    assert cli("decode", "donor-toy", "seqs.fa", "--labels", paths).rows == [
        [name, *map(str, segment)] for name, one in samples.items() for segment in one.path.segments()
    ]


def test_unseeded_samples_differ_but_match_their_paths(cli):
    vb.save(vb.HMM.from_arrays([0.5] * 2, [[0.5] * 2] * 2, np.eye(2), ["a", "b"], "ab", "xx"), "coin.toml")
    arguments = "sample", "coin.toml", "--length", 100, "--paths", "paths.fa", "--by", "state"
    first = cli(*arguments).out
    assert first == Path("paths.fa").read_text()
    assert first != cli(*arguments).out


def test_symbols_of_several_characters_can_be_read_back(cli):
    vb.save(TICKER.replace(alphabet=vb.Alphabet(("tick-tock",))), "ticker.toml")
    cli("sample", "ticker.toml", "--length", 50, "-o", "ticks.fa")
    assert cli("score", "ticker.toml", "ticks.fa").rows[1] == ["sample1", "50", "-34.657359"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gc-toy -o seqs.fa --paths paths.bed", "has no end"),
        ("donor-toy --length 2 -o seqs.fa --paths paths.bed", "has a length of 2"),
        ("model.toml --length 9 -o seqs.fa --paths paths.fa", "both begin with"),
        ("model.toml --length 9 -o absent/seqs.fa --paths paths.bed", "absent/seqs.fa"),
        ("model.toml --length 9 -o seqs.fa --paths absent/paths.bed", "absent/paths.bed"),
        ("model.toml --length 9 --paths model.toml", "is an input"),
    ],
)
def test_a_sample_that_fails_leaves_no_file(cli, arguments, message):
    vb.save(shaped_model("dense", 2), "model.toml")
    run = cli("sample", *arguments.split())
    assert (run.status, message in run.err, list(Path().iterdir())) == (1, True, [Path("model.toml")])
