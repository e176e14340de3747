from itertools import combinations

import numpy as np
import pytest

import viterbio as vb
from tests.problems import LAMBDA
from viterbio.annotate import cpg

(HUMAN,) = (record.sequence.decode() for record in vb.read_sequences(LAMBDA.with_name("human.fa")))


def turned(text):
    return text.translate(str.maketrans("ACGTRY", "TGCAYR"))[::-1]


def test_the_figures_describe_the_island():
    islands = vb.cpg_islands(HUMAN)
    assert [island[:2] for island in islands] == [
        (26277, 27468),
        (52097, 53103),
        (63005, 64146),
        (73224, 74232),
    ]
    model = vb.load("cpg")
    forward, backward = (vb.posteriors(model, strand, by="label")[:, 1] for strand in (HUMAN, turned(HUMAN)))
    for start, end, gc, ratio, confidence in islands:
        c, g, cg = (HUMAN.count(word, start, end) for word in ("C", "G", "CG"))
        assert (gc, ratio) == pytest.approx(((c + g) / (end - start), cg * (end - start) / c / g))
        assert confidence == pytest.approx((forward + backward[::-1])[start:end].mean() / 2, abs=0.002)


@pytest.mark.parametrize("block", [1 << 22, 1001])
def test_strand_case_and_batching_change_nothing(monkeypatch, block):
    texts = [
        HUMAN[:27_000],
        "",
        HUMAN[26_900:60_001],
        HUMAN[26_400:26_700],
        HUMAN[60_000:].replace("AAAA", "ARAN"),
    ]
    alone = [vb.cpg_islands(text) for text in texts]
    assert all(alone[2:])
    monkeypatch.setattr(cpg, "_BLOCK", block)
    assert vb.cpg_islands_many(map(str.lower, texts)) == alone
    for text, islands in zip(texts, alone, strict=True):
        mirrored = [one._replace(start=len(text) - one.end, end=len(text) - one.start) for one in islands]
        assert vb.cpg_islands(turned(text)) == mirrored[::-1]


def test_no_island_spans_a_gap():
    text = HUMAN[20_000:26_800] + "N" * 100 + HUMAN[26_800:30_000]
    first, second = vb.cpg_islands(text)
    assert 6_700 < first.end <= 6_800
    assert 6_900 <= second.start < 7_000
    assert vb.cpg_islands("N" * 5000) == []


@pytest.mark.parametrize("seed", range(30))
def test_cores_are_the_maximal_stretches_that_enumeration_finds(seed):
    sites = np.cumsum(np.random.default_rng(seed).choice([2, 9, 18, 18, 27, 40], 14))
    scores = {(a, b): 18 * (b - a) - (sites[b] - sites[a]) for a, b in combinations(range(len(sites)), 2)}

    def inside(part, whole):
        return part != whole and whole[0] <= part[0] and part[1] <= whole[1]

    tight = [s for s in scores if scores[s] > max([0, *(scores[part] for part in scores if inside(part, s))])]
    maximal = [
        (sites[a], sites[b] + 2) for a, b in tight if not any(inside((a, b), other) for other in tight)
    ]
    assert cpg._cores(sites, 17, 2) == sorted(maximal)


def test_the_command(cli):
    run = cli("cpg", LAMBDA.with_name("human.fa"), "--model", "cpg-textbook", "--min-length", 1150)
    assert [row[1:4] + row[6:9] for row in run.rows] == [
        ["26277", "27468", "island", "1191", "0.726", "0.868"]
    ]
    assert (
        "needs the alphabet 'dna' and states labelled 'island'"
        in cli("cpg", "-s", "CG", "--model", "gc-toy").err
    )
    assert "position 3: 'E' is not a DNA letter" in cli("cpg", "-s", "ACEF").err


def test_accuracy_on_the_test_set(cli, shared):
    data = shared / "data" / "cpg"
    assert cli("cpg", data / "test.fa.gz", "-o", "found.bed").status == 0
    records = list(vb.read_sequences(data / "test.fa.gz"))
    truth, found = (
        vb.read_labels(path, records, background="sea") for path in (data / "test.bed", "found.bed")
    )
    scores = vb.evaluate(truth, found).by_label["island"]
    assert min(scores.positions.f1, scores.segments.f1) >= 0.85
