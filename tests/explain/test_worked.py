import html
import math
import re

import numpy as np
import pytest

import viterbio as vb
from tests.problems import LS, TICKER, W, shaped_model, tiny_problem
from viterbio.explain.notation import Notation
from viterbio.explain.worked import explain_paths, explain_sequence
from viterbio.explain.worked_round import explain_round

POSSIBLE = [
    seed
    for seed in range(80)
    if len((problem := tiny_problem(seed))[1]) and vb.log_likelihood(*problem) > -np.inf
]
NAMES = ["<b>|a_1$&", "\\x{%#~^}[*`"]
AWKWARD = vb.HMM.from_arrays(W.start, W.transitions, W.emissions, ["a", "b"], NAMES)


def words(explanation):
    return [line.split() for line in explanation.render().splitlines()]


@pytest.mark.parametrize("seed", POSSIBLE)
@pytest.mark.parametrize("logs", [False, True])
def test_the_arithmetic_shown_gives_the_engines_result(seed, logs):
    model, codes = tiny_problem(seed)
    names = {"inf": math.inf, "logsumexp": lambda *terms: np.logaddexp.reduce(terms)}
    for kind in ("viterbi", "forward", "backward", "posterior"):
        for start, end in {(0, len(codes)), (len(codes) // 2, len(codes) // 2 + 1)}:
            shown = explain_sequence(
                model, codes, kind, window=(start, end), logs=logs, arithmetic=True, digits=9
            )
            lines = shown.blocks[-1].lines
            assert len(lines) >= (end - start) * len(model.states)
            for line in lines:
                _, working, *result = line.replace("×", "*").split(" = ")
                expected = pytest.approx(float((result or [working])[0]), rel=1e-7, abs=1e-7 * logs)
                assert eval(working, names) == expected, line


def test_silent_states_on_the_winning_path_are_marked():
    assert ["S", "1", "←A", "*", "0.5", "←A", "*"] in words(explain_sequence(TICKER, "aa"))
    assert ["1", "ASAS", "0.25", "1"] in words(explain_paths(TICKER, "aa", 5))


def test_four_best_paths():
    found = [row[1:3] for row in words(explain_paths(W, "aba", 4))[3:]]
    assert found == [["HLH", "0.046656"], ["HHH", "0.023814"], ["HLL", "0.015552"], ["LLH", "0.013824"]]


@pytest.mark.parametrize(("pseudocount", "stay"), [(0, "0.463918"), (1, "0.483333")])
def test_a_round_equals_the_textbook(pseudocount, stay):
    rows = words(explain_round(LS, ["aab"], pseudocount=pseudocount))
    after = {tuple(row[:3]): row[-1] for row in rows if row}
    assert after["H", "→", "H"] == stay
    assert ("L", "→", "H") not in after


def test_a_round_lists_the_contexts_that_occur_and_the_ends():
    text = explain_round(shaped_model("silent", 3, order=1), ["ACA"]).render()
    assert "0 emits C after A" in text
    assert "0 → end" in text
    assert "after G" not in text


@pytest.mark.parametrize(
    ("log10", "text"), [(-1000, "1e-1000"), (-1000 - 1e-9, "1e-1000"), (math.log10(2.5) - 400, "2.5e-400")]
)
def test_probabilities_below_the_range_of_a_double(log10, text):
    assert Notation().number(log10 * math.log(10)) == text


def test_a_wide_table_goes_on_below():
    text = explain_sequence(W, "ab" * 15).render()
    assert max(map(len, text.splitlines())) <= 100
    assert re.findall(r"(\d+) [ab]\b", text) == [str(place) for place in range(1, 31)]
    assert text.count("*") == 30


def test_names_are_escaped_in_markdown():
    text = explain_sequence(AWKWARD, "ab", arithmetic=True).render("markdown")
    assert r"| \<b\>\|a\_1\$\& | **0.54** |" in text
    assert r"- V(1, \\x{%\#\~^}\[\*\`) =" in text


def test_names_are_escaped_in_latex():
    text = explain_sequence(AWKWARD, "ab", arithmetic=True).render("latex")
    assert r"\textless{}b\textgreater{}\textbar{}a\_1\$\& & \textbf{0.54} &" in text
    assert r"\textbackslash{}x\{\%\#\textasciitilde{}\textasciicircum{}\}{[}{*}{`} & 0.08" in text
    assert text.isascii()


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("α-helix", r"$\alpha$-helix"),  # noqa: RUF001
        ("λΩ", r"$\lambda$$\Omega$"),
        ("5\N{PRIME}", "5$'$"),
        ("5''", "5'{}'"),
        ("Ångström", "Ångström"),
        ("e\N{COMBINING ACUTE ACCENT}", "é"),
        ("þ中", "(U+00FE)(U+4E2D)"),
    ],
)
def test_latex_holds_only_what_its_default_fonts_have(name, written):
    model = vb.HMM.from_arrays([1], [[1]], [[0.25] * 4], "dna", [name])
    assert f"\n{written} & " in explain_sequence(model, "A").render("latex")


def test_names_are_escaped_in_a_notebook():
    text = vb.trellis(AWKWARD, "ab")._repr_html_()
    first_cells = re.findall(r"<tr><td>(.*?)</td>", text)
    assert [html.unescape(re.sub("<.*?>", "", cell)) for cell in first_cells] == NAMES
    assert text.count("<b>") == 2


def test_bad_settings_are_refused():
    with pytest.raises(vb.ViterbioError, match="digits must be"):
        explain_sequence(W, "a", digits=0)
    with pytest.raises(vb.ViterbioError, match="format must be"):
        explain_sequence(W, "a").render("pdf")
