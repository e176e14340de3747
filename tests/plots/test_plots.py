"""What the pictures draw, and how `viterbio plot` writes them."""

import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import viterbio as vb
from viterbio.plots.rendering import render
from viterbio.profiles.profile import background

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
ODD = '$\\x$<"&'
ACP = "MSTIEERVKKIIGEQLGVKQEEVTNNASFVEDLGADSLDTVELVMALEEEFDTEIPDEEAEKITTVQAAIDYINGHQA"


def odd_model(count):
    rng = np.random.default_rng(count)
    rows = [rng.dirichlet(np.ones(size), count) for size in (count, 4)]
    names = [f"{ODD}{state}" for state in range(count)]
    return vb.HMM.from_arrays(np.ones(count) / count, *rows, states=names, name=ODD)


def svg_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def texts(figure):
    return svg_texts(render(figure, "svg"))


def assert_texts_apart(figure):
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert boxes
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def track(figure, number, positions):
    """Return the heights of a label's posterior and bar at 1-based positions."""
    steps = [patch.get_data() for patch in figure.axes[0].patches if hasattr(patch, "get_data")]
    return [
        values[np.searchsorted(edges, positions) - 1] - base
        for values, edges, base in steps[2 * number : 2 * number + 2]
    ]


def test_diagram_gives_the_numbers():
    shown = texts(vb.plot_model(vb.load("donor-toy")))
    assert {"exon", "0.95", "0.05", "start 1", "end 0.1"} <= set(shown)
    assert shown.count("0.9") == 2


@pytest.mark.parametrize("count", [2, 6, 8])
def test_diagram_keeps_names_as_text_and_apart(count):
    figure = vb.plot_model(odd_model(count))
    assert any(text.startswith(f"{ODD}1") for text in texts(figure))
    assert_texts_apart(figure)


def test_dot_escapes_names_and_needs_no_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert vb.model_to_dot(odd_model(2)).startswith('digraph "$\\\\x$<\\"&amp;" {')
    dot = vb.model_to_dot(vb.load("donor-toy"))
    assert 's1 [label="5 (donor)\\nA 0.05\\nG 0.95"];' in dot
    assert 's2 -> end [label="0.1"];' in dot


def test_trellis_joins_the_best_path():
    figure = vb.plot_trellis(vb.load("gc-toy"), "GCAT")
    surviving, best = (
        [line.tolist() for line in lines.get_segments()] for lines in figure.axes[0].collections
    )
    assert best == [[[1, 0], [2, 0]], [[2, 0], [3, 1]], [[3, 1], [4, 1]]]
    assert len(surviving) == 3
    assert {"0.056", "0.0016128"} <= set(texts(figure))
    assert_texts_apart(figure)


def test_trellis_passes_through_a_silent_state():
    moves = [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
    model = vb.HMM.from_arrays([1, 0, 0], moves, [[0.25] * 4, [0] * 4, [0.25] * 4])
    best = vb.plot_trellis(model, "AC").axes[0].collections[1].get_segments()
    assert [line.tolist() for line in best] == [[[1, 0], [1.5, 1]], [[1.5, 1], [2, 2]]]


def test_trellis_follows_the_best_path_through_a_silent_state_to_the_end():
    model = vb.HMM.from_arrays([1, 0], [[0.5, 0.5], [0, 0]], [[0.25] * 4, [0] * 4], end=[0, 1])
    best = vb.plot_trellis(model, "AC").axes[0].collections[1].get_segments()
    assert [line.tolist() for line in best] == [[[1, 0], [2, 0]], [[2, 0], [2.5, 1]]]


def test_tracks_show_posteriors_and_segments():
    model, sequence = vb.load("donor-toy"), "CTTCATGTGAAAGCAGACGTAAGTCA"
    heights, bar = track(vb.plot_posteriors(model, sequence), 1, np.arange(1, 27))
    assert heights == pytest.approx(vb.posteriors(model, sequence)[:, 1], abs=0.0051)
    assert np.flatnonzero(bar).tolist() == [18]


@pytest.mark.usefixtures("cut_small_inputs")
def test_a_window_in_bins_shows_means_given_the_whole_sequence():
    model = vb.load("gc-toy")
    sequence = "".join(np.random.default_rng(0).choice(list("ACGT"), 9001))
    figure = vb.plot_posteriors(model, sequence, window=(6002, 20_000), by="state")
    exact, starts = vb.posteriors(model, sequence)[:, 0], np.arange(6000, 9001, 3)
    means = [exact[start : start + 3].mean() for start in starts]
    assert track(figure, 0, starts + 1)[0] == pytest.approx(means, abs=0.0051)
    assert figure.axes[0].get_xlim() == (6002.5, 9001.5)
    assert len(figure.axes[0].patches) == 6


def test_structure_shows_the_prediction():
    structure = vb.predict_structure(ACP)
    heights, bar = track(vb.plot_structure(ACP, structure), 0, np.arange(len(ACP)) + 1)
    assert heights == pytest.approx(structure.posteriors[:, 0], abs=0.0051)
    assert (bar > 0).tolist() == [letter == "H" for letter in str(structure)]


def test_training_draws_both_histories():
    fit = vb.train(vb.load("gc-toy"), ["GGCCATAT"], validation=["GCGCAT"], max_iterations=4)
    curves = [tuple(axes.lines[0].get_ydata()) for axes in vb.plot_training(fit).axes]
    assert curves == [fit.history, fit.validation_history]


def test_logo_stacks_reach_the_relative_entropy():
    profile = next(iter(vb.read_profiles(EXAMPLES / "pfam.hmm")))
    row = profile.match[9]
    letters = vb.plot_logo(profile, window=(9, 10)).axes[0].patches[1:]
    top = max(letters, key=lambda patch: patch.get_path().get_extents().y1)
    assert top.get_label() == profile.consensus[9].upper()
    assert top.get_path().get_extents().y1 == pytest.approx(
        row @ np.log2(row / background(profile.alphabet)), abs=1e-4
    )


def test_domains_lie_where_they_were_found():
    (found,) = vb.scan_profiles(EXAMPLES / "pfam.hmm", {ODD: ACP * 2})
    figure = vb.plot_domains([found])
    boxes = [(box.get_x() - 0.5, box.get_width()) for box in figure.axes[0].patches]
    assert boxes == [(domain.start, domain.end - domain.start) for _, domain in found.domains]
    assert {ODD, "PP-binding"} <= set(texts(figure))


def test_genes_in_the_window_get_rows_of_their_own():
    gene = vb.Gene("chr1", "+", (vb.Exon(100, 200, 0), vb.Exon(300, 350, 2)), name=ODD)
    others = [replace(gene, strand="-", name="b"), vb.Gene("chr1", "+", (vb.Exon(900, 990, 0),), name="far")]
    figure = vb.plot_genes([gene, *others], window=(0, 500))
    assert [text for text in texts(figure) if {"←", "→"} & set(text)] == [f"{ODD} →", "← b"]
    exons = [path.get_extents().intervalx.tolist() for path in figure.axes[0].collections[1].get_paths()]
    assert exons == [[100.5, 200.5], [300.5, 350.5]]
    assert_texts_apart(figure)
    with pytest.raises(vb.ViterbioError, match="several records"):
        vb.plot_genes([gene, replace(gene, record="chr2")])


def test_too_many_states_are_refused():
    model = odd_model(49)
    for draw, given in ((vb.plot_model, []), (vb.plot_trellis, ["AC"]), (vb.plot_posteriors, ["AC"])):
        with pytest.raises(vb.ViterbioError, match=r"49 \w+ are too many to draw"):
            draw(model, *given)


@pytest.mark.parametrize(("ending", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_command_writes_the_same_file_each_time(cli, ending, magic):
    for name in "ab":
        cli("plot", "model", "gc-toy", "-o", f"{name}.{ending}")
    assert Path(f"a.{ending}").read_bytes().startswith(magic)
    assert Path(f"a.{ending}").read_bytes() == Path(f"b.{ending}").read_bytes()


@pytest.mark.parametrize(
    ("args", "text"),
    [
        (["trellis", "gc-toy", "two.fa", "--record", "b", "--window", "2-3"], "0.056"),
        (["posteriors", "gc-toy", "two.fa", "--record", "b"], "Posteriors of b under gc-toy"),
        (["training", "gc-toy", "two.fa", "--validation", "two.fa"], "Validation score (nats)"),
        (["logo", EXAMPLES / "pfam.hmm", "--name", "HTH_AraC", "--window", "1-5"], "Information (bits)"),
        (["domains", EXAMPLES / "pfam.hmm", "-s", ACP, "--cut_ga"], "PP-binding"),
        (["genes", "genes.gff3"], "Genes on chr1"),
        (["structure", "-s", ACP], "helix (H)"),
    ],
)
def test_each_command_draws(cli, args, text):
    Path("two.fa").write_text(">a\nTTTT\n>b\nGCAT\n")
    vb.write_genes([vb.Gene("chr1", "+", (vb.Exon(9, 99, 0),))], "genes.gff3")
    cli("plot", *args, "-o", "out.svg")
    assert text in svg_texts(Path("out.svg").read_bytes())


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("two.fa -o out.svg", "two.fa holds several records"),
        ("two.fa --record c -o out.svg", "no record named 'c'"),
        ("two.fa --record b -o out.svg", "two.fa, record 'b', position 3"),
        ("two.fa --format svg -o two.fa", "is an input"),
        ("-s GC -o out.jpg", "ends in one of .png"),
        ("-s GC --window 0-1 -o out.svg", "is not FIRST-LAST"),
        ("-s GC --window 5-9 -o out.svg", "within the 2 positions"),
    ],
)
def test_bad_input_writes_nothing(cli, args, message):
    Path("two.fa").write_text(">a\nTTTT\n>b\nGCET\n")
    result = cli("plot", "posteriors", "gc-toy", *args.split())
    assert result.status
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["two.fa"]


def test_missing_matplotlib_names_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "-m pip install 'matplotlib>=" in cli("plot", "model", "gc-toy", "-o", "out.png").err
