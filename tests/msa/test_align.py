from itertools import product
from pathlib import Path

import numpy as np
import pytest

import viterbio as vb
from viterbio.msa.kernels.pairs import match_posteriors
from viterbio.msa.pair_model import MAX_LENGTH, pair_model
from viterbio.msa.selection import choose_core
from viterbio.profiles.kernels.layout import SUMS

AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")


def enumerated_posteriors(model, one, other):
    def gap(length):
        short = model.open_short * model.stay_short ** (length - 1)
        return short + model.open_long * model.stay_long ** (length - 1) if length else 1.0

    def extend(cells, weight):
        i, j = cells[-1]
        weight *= float(model.odds[one[i], other[j]])
        yield cells, weight * model.overhangs[len(one) - 1 - i] * model.overhangs[len(other) - 1 - j]
        for a, b in product(range(i + 1, len(one)), range(j + 1, len(other))):
            if a == i + 1 or b == j + 1:
                yield from extend([*cells, (a, b)], weight * gap(a - i + b - j - 2))

    table, total = np.zeros((len(one), len(other))), 0.0
    for i, j in np.ndindex(table.shape):
        for cells, weight in extend([(i, j)], float(model.overhangs[i]) * float(model.overhangs[j])):
            table[tuple(np.transpose(cells))] += weight
            total += weight
    return table / total


@pytest.mark.parametrize("seed", range(10))
def test_pair_posteriors_against_enumeration(seed):
    rng, model = np.random.default_rng(seed), pair_model("protein")._replace(least=1e-3)
    model = model._replace(odds=model.odds * np.float32(1 + 50 * (seed % 2)))  # Large odds need rescaling.
    sequences = [rng.choice([1, 6, 18], size).astype(np.uint8) for size in (7, 6, 4, 4, 1)]
    bounds = np.cumsum([0, *map(len, sequences)])
    matches = match_posteriors(SUMS, model, np.concatenate(sequences), bounds, 1, np.arange(4))
    found, expected = np.zeros((2, bounds[-1], bounds[-1]))
    found[tuple(matches.residues.T)] = matches.posteriors
    for a, b in zip(*np.triu_indices(5, 1), strict=True):
        expected[bounds[a] : bounds[a + 1], bounds[b] : bounds[b + 1]] = enumerated_posteriors(
            model, sequences[a], sequences[b]
        )
    assert found == pytest.approx(expected, abs=1.01e-3)


def family(count, letters=AMINO_ACIDS, length=120, changed=0.3):
    """Return mutated copies of one ancestor, each with a deletion, and their residues' places in it."""
    rng = np.random.default_rng(count)
    ancestor, members, places = rng.choice(letters, length), [], []
    for first in rng.integers(10, length - 20, count):
        places.append(np.delete(np.arange(length), range(first, first + rng.integers(6))))
        members.append(
            "".join(np.where(rng.random(length) < changed, rng.choice(letters, length), ancestor)[places[-1]])
        )
    return members, places


def rows_of(sequences, **options):
    alignment = vb.align(sequences, **options).alignment
    rows = [alignment[row] for row in range(len(alignment))]
    assert all(set(column) != {"-"} for column in zip(*rows, strict=True))
    return rows


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (12, {}),
        (260, {}),
        (6, {"length": 1500, "changed": 0.05}),
        (30, {"letters": list("ACGU"), "changed": 0.1}),
    ],
)
def test_a_known_alignment_is_recovered_with_any_threads(count, options):
    members, places = family(count, **options)
    rows = rows_of(members, threads=2)
    assert [row.replace("-", "") for row in rows] == members
    columns, places = (
        np.concatenate([np.flatnonzero(np.array(list(row)) != "-") for row in rows]),
        np.concatenate(places),
    )
    assert sum(np.bincount(columns[places == place]).max() for place in set(places)) > 0.97 * len(places)
    assert rows_of(members[::-1], threads=1) == rows[::-1]


def test_odd_families():
    (one, two, *_), _ = family(3)
    assert rows_of([one]) == [one]
    assert rows_of([one, one.lower(), f"{one[:9]}--.{one[9:]}"]) == [one, one.lower(), one]
    assert rows_of([one, one[30:70], ""]) == [
        one,
        ("-" * 30 + one[30:70]).ljust(len(one), "-"),
        "-" * len(one),
    ]
    odd = [one, two + "*", "WWWWPPPP" * 9, "M", "XXBZU"]
    assert [row.replace("-", "") for row in rows_of(odd)] == odd


def test_confidence_is_low_where_sequences_are_unrelated():
    (members, _), (tails, _) = family(8, changed=0.1), family(8, changed=1, length=60)
    result = vb.align([member + tail for member, tail in zip(members, tails, strict=True)], confidence=True)
    assert result.confidence[:100].mean() > 0.9 > 0.5 > result.confidence[-40:].mean()
    assert result.alignment.column_notes["PP_cons"][3] == "*"


@pytest.mark.parametrize("ending", ["afa", "sto", "a2m", "aln"])
def test_the_command(cli, ending):
    members, _ = family(7)
    Path("x.fa").write_text("".join(f">s|{number}/1-9 note\n{text}\n" for number, text in enumerate(members)))
    assert (
        cli(
            "align", "x.fa", "-o", f"x.{ending}", "--save-confidence", "c.tsv", "--save-profile", "x.hmm"
        ).status
        == 0
    )
    (alignment,) = vb.read_alignments(f"x.{ending}")
    assert alignment.names == tuple(f"s|{number}/1-9" for number in range(7))
    assert [alignment[row].upper().replace(".", "-") for row in range(7)] == rows_of(members)
    assert len(Path("c.tsv").read_text().splitlines()) == alignment.width + 1
    assert len(cli("profile", "search", "x.hmm", "x.fa").rows) == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nMKEL\n>b\nMK?EL\n", "x.fa, record 'b', position 3: '?'"),
        (f">a\nMKEL\n>b\n{'E' * (MAX_LENGTH + 1)}\n", "record 'b': it has 5,001 residues, and the limit"),
        (">a\n>b\n", "no residues"),
        (">a\nACGT\n>b\nACG\n", "--alphabet"),
    ],
    ids=["letter", "long", "empty", "unclear"],
)
def test_refusals(cli, text, message):
    Path("x.fa").write_text(text)
    run = cli("align", "x.fa", "-o", "out")
    assert (run.status, Path("out").exists()) == (1, False)
    assert message in run.err


def test_a_relative_with_only_similar_residues_is_near():
    one, unrelated = np.random.default_rng(0).integers(20, size=(2, 150), dtype=np.uint8)
    protein = vb.Alphabet.of("protein")
    swapped = protein.spell(one).translate(str.maketrans("STDNEQFYIVKR", "TSNDQEYFVIRK"))
    relative = np.array([*map(protein.symbols.index, swapped)], np.uint8)
    chosen, likeness = choose_core([one, relative, unrelated], 2, protein)
    assert chosen == [0, 2]
    assert likeness[1, 0] > 0.9 > 0.2 > likeness[2, 0]
