import re
from itertools import product

import numpy as np
import pytest

import viterbio as vb
from viterbio.annotate.structure import MODELS

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
LEGAL = re.compile("(?:HHH+|EE+|C)*")


def test_posteriors_are_the_mean_of_the_models():
    each = [vb.posteriors(vb.load(name), UBIQUITIN, by="label") for name in MODELS]
    _, empty, structure = vb.predict_structure_many(["MK", "", UBIQUITIN.lower()])
    assert structure.posteriors == pytest.approx(np.mean(each, axis=0))
    assert structure.confidence[25] == structure.posteriors[25, 0]
    assert str(empty) == ""


@pytest.mark.parametrize("first", range(0, 70, 7))
def test_the_labelling_is_the_best_legal_one(first):
    structure = vb.predict_structure(UBIQUITIN[first : first + 7])
    legal = [
        codes for codes in product(range(3), repeat=7) if LEGAL.fullmatch("".join("HEC"[c] for c in codes))
    ]
    best = max(legal, key=lambda codes: structure.posteriors[range(7), codes].sum())
    assert tuple(structure.codes) == best


def test_the_command_writes_the_same_labels_in_each_format(cli):
    labels = str(vb.predict_structure(UBIQUITIN))
    assert "".join(cli("structure", "-s", UBIQUITIN).out.split()[1:]) == labels
    header, *rows = cli("structure", "-s", UBIQUITIN, "--confidence").rows
    assert ["".join(row[column] for row in rows) for column in (3, 4)] == [UBIQUITIN, labels]
    assert all(row[5] == row[header.index(row[4])] for row in rows)


def test_refusals(cli):
    with pytest.raises(vb.ViterbioError, match="nucleotide sequence throughout"):
        vb.predict_structure("ACGU" * 10)
    assert "nucleotide sequence throughout" in cli("structure", "-s", "ACGT" * 10).err
    assert "states labelled 'H', 'E', 'C'" in cli("structure", "-s", "MKV", "--model", "gc-toy").err


def test_accuracy_on_cb513(cli, shared):
    assert cli("structure", shared / "data/structure/cb513.fa", "-o", "x.fa").status == 0
    predicted = vb.read_labels("x.fa")
    assert vb.evaluate(vb.read_labels(shared / "data/structure/cb513.ss3.fa"), predicted).accuracy >= 0.70
    assert min(s.end - s.start for one in predicted.values() for s in one.segments() if s.label == "H") == 3
