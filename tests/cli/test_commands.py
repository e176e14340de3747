import gzip
import random
import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pybigtools
import pytest

import viterbio as vb
from viterbio.cli.commands.decoding.decode import decode
from viterbio.formats.labels import writer
from viterbio.formats.sequences import batches
from viterbio.model.hmm import METHODS

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def records(tmp_path, monkeypatch):
    """Records in seqs.fa with gaps in awkward places, which cross many batches and windows."""
    monkeypatch.setattr(batches, "BATCH_SYMBOLS", 700)
    monkeypatch.setattr(writer, "WINDOW", 37)
    rng = random.Random(0)
    pieces = ["N" * 100, "n" * 60, "G" * 80, "A", "GCAT", "attacgGC"]
    records = {f"r{i}": "".join(rng.choices(pieces, k=rng.randint(1, 6))) for i in range(40)}
    (tmp_path / "seqs.fa").write_text("".join(f">{name} x\n{text}\n" for name, text in records.items()))
    return records


def mask_gaps(text):
    return re.sub("[Nn]{100,}", lambda gap: "?" * len(gap[0]), text)


def runs(values):
    start = 0
    for value, run in groupby(values):
        yield start, (start := start + len(list(run))), value


def expected_labels(text, method=None):
    [labelling] = vb.decode_many(vb.load("gc-toy"), [text], method=method)
    pairs = zip(mask_gaps(text), labelling.codes, strict=True)
    return "".join("?" if letter == "?" else labelling.names[code] for letter, code in pairs)


def save_uniform_model(alphabet):
    size = 20 if alphabet == "protein" else len(alphabet)
    vb.save(vb.HMM.from_arrays([1], [[1]], np.full((1, size), 1 / size), alphabet), "m.toml")


def test_lambda_changes_state_at_the_known_places(cli):
    run = cli("decode", EXAMPLES / "lambda.toml", EXAMPLES / "lambda.fa")
    assert [int(row[1]) for row in run.rows] == [0, 176, 22499, 31224, 33186, 38365, 46493]
    assert (run.status, run.err, run.rows[0][3]) == (0, "", "AT-rich")


def test_a_real_genome_is_covered_alike_on_one_thread_and_two(cli, shared):
    genome = shared / "data/genomes/vibrio_cholerae_N16961.fa.gz"
    one, two = (cli("decode", EXAMPLES / "lambda.toml", genome, "--threads", n) for n in (1, 2))
    assert one == two
    assert sum(int(end) - int(start) for _, start, end, _ in one.rows) == 2_961_149 + 1_072_315


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("only", ["HL", "L"])
def test_bed_holds_the_runs_outside_gaps(cli, records, method, only):
    run = cli("decode", "gc-toy", "seqs.fa", "--method", method, *(["--only", "L"] if only == "L" else []))
    assert run.rows == [
        [name, str(start), str(end), label]
        for name, text in records.items()
        for start, end, label in runs(expected_labels(text, method))
        if label in only
    ]


def test_the_method_option_lists_every_method():
    assert next(option.type.choices for option in decode.params if option.name == "method") == METHODS


def test_the_output_name_chooses_format_and_compression(cli, records):
    assert cli("decode", "gc-toy", "seqs.fa", "-o", "labels.fa.gz") == (0, "", "")
    entries = gzip.decompress(Path("labels.fa.gz").read_bytes()).decode().split(">")[1:]
    written = {name: "".join(lines) for name, *lines in map(str.split, entries)}
    assert written == {name: expected_labels(text) for name, text in records.items()}


def test_score_gives_a_row_for_each_record(cli, records):
    header, *rows = cli("score", "gc-toy", "seqs.fa").rows
    assert header == ["record", "length", "log_likelihood"]
    assert [row[:2] for row in rows] == [[name, str(len(text))] for name, text in records.items()]
    expected = vb.log_likelihood_many(vb.load("gc-toy"), list(records.values()))
    assert [float(row[2]) for row in rows] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("size", [1, 7, 250])
def test_posterior_bins_are_means_with_gaps_cut_out(cli, records, size):
    places, means = [], []
    for name, text in records.items():
        table = vb.posteriors(vb.load("gc-toy"), text)
        for start, end, number in runs(-1 if x == "?" else i // size for i, x in enumerate(mask_gaps(text))):
            if number >= 0:
                places.append([name, str(start), str(end)])
                means.append(table[number * size : (number + 1) * size].mean(axis=0))
    header, *rows = cli("posterior", "gc-toy", "seqs.fa", "--bin", size).rows
    assert header == ["record", "start", "end", "H", "L"]
    assert [row[:3] for row in rows] == places
    np.testing.assert_allclose(np.array([row[3:] for row in rows], float), means, atol=1e-6)


def test_bigwig_and_bedgraph_agree(cli, records):
    command = ("posterior", "gc-toy", "seqs.fa", "--only", "L", "--bin", 10)
    rows = cli(*command, "--format", "bedgraph").rows
    assert cli(*command, "-o", "L.bw") == (0, "", "")
    with pybigtools.open("L.bw") as track:
        stored = [entry for name in records if name in track.chroms() for entry in track.records(name)]
    np.testing.assert_allclose(stored, np.array([row[1:] for row in rows], float), atol=1e-6)


def test_posterior_by_state_names_the_states(cli):
    rows = cli(
        "posterior", "donor-toy", "-s", "CTTCATGTGAAAGCAGACGTAAGTCA", "--by", "state", "--only", "5"
    ).rows
    assert (rows[0][3:], rows[19]) == (["5"], ["sequence", "18", "19", "0.461972"])


@pytest.mark.parametrize(
    ("alphabet", "text"), [(list("123456"), "31 6"), (["sun", "rain"], "sun rain\nsun"), (["é", "ü"], "éüé")]
)
def test_custom_alphabets_count_symbols_not_bytes(cli, alphabet, text):
    save_uniform_model(alphabet)
    Path("seqs.fa").write_text(f">a\n{text}\n>b\n{text}\n", encoding="utf-8")
    assert cli("decode", "m.toml", "seqs.fa").rows == [["a", "0", "3", "0"], ["b", "0", "3", "0"]]


@pytest.mark.parametrize(
    ("sequences", "refused"),
    [
        (["ACGTn" * 4], True),
        (["ACGU" * 10 + "R", "GATTACA"], True),
        (["GATTACA"], False),
        (["GA" * 500, "MKWCHEYPF"], False),
    ],
)
def test_a_protein_model_refuses_only_input_that_is_all_nucleotide(cli, sequences, refused):
    save_uniform_model("protein")
    Path("seqs.fa").write_text("".join(f">a\n{text}\n" for text in sequences))
    run = cli("score", "m.toml", "seqs.fa")
    assert (run.status, "nucleotide" in run.err) == (int(refused), refused)


def test_an_empty_record_is_reported_and_skipped(cli):
    Path("seqs.fa").write_text(">a\n>b\nGC\n")
    warning = "warning: seqs.fa, record 'a' is empty: skipped\n"
    assert cli("decode", "gc-toy", "seqs.fa") == (0, "b\t0\t2\tH\n", warning)


def test_an_impossible_sequence_scores_minus_infinity(cli):
    assert cli("score", "donor-toy", "-s", "CCCC").rows[1] == ["sequence", "4", "-inf"]


@pytest.mark.parametrize(
    ("command", "text"),
    [("decode", "aba"), ("posterior", "aba"), ("decode", "abc"), ("posterior", "abc"), ("score", "abc")],
)
def test_a_bad_sequence_is_named_and_leaves_no_output(cli, command, text):
    vb.save(vb.HMM.from_arrays([1, 0], [[0.5, 0.5], [0, 1]], np.eye(2), ["a", "b"]), "m.toml")
    Path("seqs.fa").write_text(f">good\nab\n>bad\n{text}\n")
    run = cli(command, "m.toml", "seqs.fa", "-o", "out")
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert run.err.startswith("error: seqs.fa, record 'bad', position 3: ")
    assert {path.name for path in Path().iterdir()} == {"m.toml", "seqs.fa"}


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("decode gc-toy", 2, "give either a file"),
        ("decode gc-toy seqs.fa -s A", 2, "give either a file"),
        ("decode gc-toy absent.fa", 1, "absent.fa: No such file"),
        ("score gc-toy .", 1, ".: Is a directory"),
        ("score gc-toy -s A -o .", 1, ".: Is a directory"),
        ("decode donor-toy -s A --only exons", 2, "Did you mean 'exon'?"),
        ("decode gc-toy -s A --threads 0", 2, "--threads"),
        ("posterior gc-toy -s A --format bedgraph", 2, "name it with --only"),
        ("posterior gc-toy -s A --only H --format bigwig", 1, "name a file with -o"),
        ("posterior gc-toy seqs.fa --only H -o x.bw", 1, "two records are named 'a'"),
        ("decode gc-toy seqs.fa -o ./seqs.fa", 1, "is an input"),
        ("score gc-toy seqs.fa -o link", 1, "is an input"),
        ("models gctoy", 1, "Did you mean 'gc-toy'?"),
    ],
)
def test_a_mistake_gets_one_error_and_no_results(cli, args, status, message):
    Path("seqs.fa").write_text(">a\nA\n>a\nC\n")
    Path("link").symlink_to("seqs.fa")
    run = cli(*args.split())
    assert (run.status, run.out) == (status, "")
    assert run.err.startswith("error: ")
    assert message in run.err


def test_models_lists_the_built_ins_and_prints_one(cli):
    assert {"gc-toy", "helix-toy", "donor-toy"} <= {row[0] for row in cli("models").rows}
    cli("models", "helix-toy", "-o", "copy.toml")
    assert vb.load("copy.toml") == vb.load("helix-toy")


@pytest.mark.parametrize("command", ["score gc-toy", "explain gc-toy", "train gc-toy --max-iterations 1"])
def test_records_may_share_a_name_where_nothing_goes_by_it(cli, command):
    Path("same.fa").write_text(">first\nGGCC\n>first\nATAT\n")
    Path("distinct.fa").write_text(">first\nGGCC\n>second\nATAT\n")
    run = cli(*command.split(), "same.fa")
    assert (run.status, run.out) == (0, cli(*command.split(), "distinct.fa").out.replace("second", "first"))
