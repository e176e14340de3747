from pathlib import Path

import pytest

import viterbio as vb
from tests.problems import LAMBDA


def test_lambda_and_its_saved_model(cli):
    run = cli("segment", LAMBDA, "--save-model", "fit.toml", "--threads", 2)
    assert [int(row[1]) for row in run.rows] == [0, 176, 22499, 31224, 33186, 38365, 46493]
    assert [row[3] for row in run.rows[:2]] == ["1_GC41", "2_GC55"]
    assert run.out == cli("decode", "fit.toml", LAMBDA).out == cli("segment", LAMBDA, "--threads", 1).out
    assert vb.load("fit.toml").training["log_likelihood"] == pytest.approx(-66678.07, abs=0.02)


def test_bic_finds_the_number_of_states():
    emissions = [[0.35, 0.15, 0.15, 0.35], [0.25] * 4, [0.15, 0.35, 0.35, 0.15]]
    parts = [vb.sample(vb.HMM.from_arrays([1], [[1]], [row]), 4000, seed=1).sequence for row in emissions]
    result = vb.segment([parts[2] + parts[0], parts[1]], None)
    assert [[one.label[0] for one in labelling.segments()] for labelling in result.labellings] == [
        ["3", "1"],
        ["2"],
    ]
    assert list(result.bic) == [1, 2, 3, 4]
    assert len(vb.segment([parts[1]], None).model.states) == 1


@pytest.mark.parametrize("text", ["A", "ACGT", "A" * 500, "ACGT" * 100 + "N" * 300])
def test_degenerate_input(cli, text):
    assert [row[1:3] for row in cli("segment", "-s", text, "--states", 3).rows] == [
        ["0", str(len(text.strip("N")))]
    ]


def test_refusals(cli):
    assert "too few A, C, G and T" in cli("segment", "-s", "N" * 500).err
    assert "from 1 to 50" in cli("segment", "-s", "ACGT", "--states", 51).err
    assert cli("segment", "-s", "ACGT", "--states", "many").status == 2
    assert cli("segment", "-s", "ACGT", "--save-model", "x", "-o", "./x").status == 2
    assert cli("segment", "-s", "ACGT", "--save-model", "nowhere/x", "-o", "y").status == 1
    assert not Path("y").exists()


def test_the_at_rich_stretches_of_vibrio(cli, shared):
    rows = cli("segment", shared / "data/genomes/vibrio_cholerae_N16961.fa.gz").rows
    assert len(rows) < 100
    rich = [
        (record, int(start) / 1000, int(end) / 1000) for record, start, end, label in rows if label[0] == "1"
    ]
    known = {"AE003852.1": [(240, 265), (865, 915), (1895, 1930), (1935, 1955)], "AE003853.1": [(300, 415)]}
    for name, stretches in known.items():
        for first, last in stretches:
            assert any(record == name and start < first + 5 and end > last - 5 for record, start, end in rich)
