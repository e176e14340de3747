from pathlib import Path

import pytest

import viterbio as vb

GCAT = (
    "GCAT\n--------\nA C G T\n--------\nH L\n--------\n\tH\tL\nH .7 .3\nL .4 .6\n"
    "--------\n A C G T\nH .1 .4 .4 .1\nL .4 .1 .1 .4\n"
)


def words(text):
    return [float(word) if word[0].isdigit() else word for word in text.split()]


@pytest.mark.parametrize("part", ["sample", "extra"])
@pytest.mark.parametrize("letter", "abcdefghijk")
def test_the_published_answers(cli, shared, letter, part):
    folder = shared / "data" / "rosalind" / f"ba10{letter}"
    run = cli("rosalind", f"BA10{letter}", folder / f"{part}.in")
    tolerance = {"rel": 1e-9, "abs": 0} if letter in "abd" else {"abs": 5.01e-5 if letter == "j" else 5.01e-4}
    assert words(run.out) == pytest.approx(words((folder / f"{part}.out").read_text()), **tolerance)


def test_the_textbook_example_as_windows_saves_it(cli):
    Path("x").write_bytes(b"\xef\xbb\xbf\r\n" + GCAT.replace("\n", " \r\n").encode())
    assert cli("rosalind", "ba10c", "x").out == "HHLL\n"
    assert float(cli("rosalind", "ba10d", "x").out) == pytest.approx(0.0036748)
    assert cli("rosalind", "ba10j", "x").rows[1] == ["0.8368", "0.1632"]


def test_a_probability_below_the_range_of_floats():
    assert (
        vb.solve_rosalind("ba10a", f"{'A' * 400}\n--------\nA\n--------\nA\nA 0.1") == "1.00000000000e-399\n"
    )


def test_an_all_gap_row_is_no_separator():
    answer = vb.solve_rosalind("ba10e", "0.6\n--------\nA\n--------\nAAAAAAAA\n--------\n")
    assert answer.splitlines()[1].split()[:5] == ["S", "0", "0", "0.5", "0.5"]


@pytest.mark.parametrize(
    ("problem", "text", "message"),
    [
        ("HMMV", GCAT, "BA10C"),
        ("hmmfb", GCAT, "BA10J"),
        ("BW", GCAT, "BA10K"),
        ("ba10z", GCAT, "unknown problem"),
        ("ba10k", GCAT, "x: BA10K has 6 blocks"),
        ("ba10c", GCAT.replace(".3", "x"), "'.7 x' should be 2 numbers"),
        ("ba10c", GCAT.replace("GCAT", "GCXT"), "x: position 3: 'X' is not in"),
        ("ba10e", "0.5\n--------\nA\n--------\nAA\nA", "row 2 of the alignment"),
    ],
)
def test_refusals(cli, problem, text, message):
    Path("x").write_text(text)
    run = cli("rosalind", problem, "x")
    assert run.status == 1
    assert message in run.err
