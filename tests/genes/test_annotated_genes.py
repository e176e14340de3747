"""Translating, choosing and comparing annotated genes."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from Bio.Seq import Seq, reverse_complement

import viterbio as vb
from viterbio.genes.gene import phased_exons
from viterbio.genes.training.examples import usable_genes
from viterbio.sequences.genetic_code import amino_acids

STANDARD = amino_acids(1)


def gene(spans, strand="+", phase=0, record="c", **fields):
    return vb.Gene(record, strand, phased_exons(spans, strand, phase), **fields)


@pytest.mark.parametrize("code", [1, 2, 4, 6, 10, 12, 26])
def test_translation_agrees_with_biopython_on_both_strands(code):
    coding = "".join(random.Random(code).choices("ACGT", k=3000)) + "ATG"
    dna, protein = f"C{coding[:100]}GTNNAG{coding[100:].lower()}CC", str(Seq(coding).translate(code))
    plus = gene([(0, 101), (107, len(dna))], phase=1)
    minus = gene([(len(dna) - exon.end, len(dna) - exon.start) for exon in plus.exons], "-", 1)
    assert vb.translate(plus, dna.encode(), amino_acids(code)) == protein
    assert vb.translate(minus, reverse_complement(dna).encode(), amino_acids(code)) == protein


def test_ambiguous_codons_are_x_and_the_final_stop_goes():
    assert vb.translate(gene([(0, 15)]), b"ATGTAACAATAGTGA", amino_acids(6)) == "MQQQ"
    assert vb.translate(gene([(0, 15)]), b"augNAAARAAAYuaa", STANDARD) == "MXXX"


@pytest.mark.parametrize(("code", "message"), [(7, "not one of NCBI's"), (27, "only in some places")])
def test_codes_without_fixed_stops_are_refused(code, message):
    with pytest.raises(vb.ViterbioError, match=message):
        amino_acids(code)


def sound_genes(count=50):
    dna = "ATGAA" + "CT" + "C" * 11 + "AC" + "ACCCTAA"
    sequences = {f"p{n}": dna.encode() for n in range(count // 2)}
    genes = [gene([(0, 5), (20, 27)], record=name) for name in sequences]
    for number in range(count - count // 2):
        sequences[f"m{number}"] = reverse_complement(dna).encode()
        genes.append(gene([(0, 7), (22, 27)], "-", record=f"m{number}"))
    return genes, sequences


def test_the_stop_codon_may_be_inside_or_outside_and_the_order_is_free():
    genes, sequences = sound_genes()
    spans = {"+": [(0, 5), (20, 24)], "-": [(3, 7), (22, 27)]}
    outside = [gene(spans[g.strand], g.strand, record=g.record) for g in reversed(genes)]
    usable, skipped = usable_genes(genes, sequences, STANDARD)
    assert (len(usable), skipped) == (50, {})
    assert usable_genes(outside, sequences, STANDARD) == (usable, {})


@pytest.mark.parametrize(
    ("dna", "faulty", "reason"),
    [
        ("CTGAAATAA", gene([(0, 9)]), "no ATG"),
        ("ATGAAAATAA", gene([(0, 10)]), "whole codons"),
        ("ATGTAATAA", gene([(0, 9)]), "stop codon inside"),
        ("ATGAAAAAATA", gene([(0, 9)]), "no stop"),
        ("TATTTCAT", gene([(2, 8)], "-"), "no stop"),
        ("ATGGTAGTAA", gene([(0, 3), (7, 10)]), "intron under 15"),
        ("ATGAAATAA", gene([(0, 12)]), "beyond the end"),
        ("TAACCATGAAA", gene([(5, 14)], circumference=11), "across the origin"),
        ("ATGAAATAA", gene([(0, 9)], lacks_start=True), "partial"),
        ("A", gene([(0, 9)], record="other"), "not among the sequences"),
        ("A", gene([(0, 5), (20, 27)], record="p0"), "same coding exons"),
    ],
)
def test_faulty_genes_are_counted_by_reason(dna, faulty, reason):
    genes, sequences = sound_genes()
    usable, skipped = usable_genes([faulty, *genes], sequences | {"c": dna.encode()}, STANDARD)
    assert len(usable) == 50
    assert [(reason in text, count) for text, count in skipped.items()] == [(True, 1)]


def test_evaluation_equals_the_shared_scorer(shared, tmp_path):
    reference, rng = shared / "data/genes/drosophila/train.gff3.gz", random.Random(0)
    truth, guess = vb.read_genes(reference), []
    for true in rng.sample(truth, 1500):
        spans = [
            (start + 3 * (rng.random() < 0.1), end + 3) if rng.random() < 0.1 else (start, end)
            for start, end, *_ in true.exons
        ]
        strand = true.strand if rng.random() < 0.9 else "+"
        guess.append(replace(true, strand=strand, exons=phased_exons(spans, strand)))
    vb.write_genes(guess, tmp_path / "guess.gff3")
    command = [sys.executable, shared / "tools/score_genes.py", reference, tmp_path / "guess.gff3"]
    accuracy = vb.evaluate_genes(truth, vb.read_genes(tmp_path / "guess.gff3"))
    for level, rates in json.loads(subprocess.check_output(command)).items():
        counts = (rates[key] for key in ("reference", "predicted", "found", "correct"))
        assert getattr(accuracy, level) == vb.Agreement(*counts)
        assert 0 < rates["f1"] < 1


def test_isoforms_are_one_gene_and_unnamed_genes_are_each_their_own():
    truth = [
        gene([(0, 30)], locus="a"),
        gene([(0, 10), (40, 60)], locus="a"),
        gene([(0, 30)], "-", locus="b"),
    ]
    accuracy = vb.evaluate_genes(truth, [gene([(0, 30)]), gene([(50, 80)])])
    assert accuracy.nucleotide == vb.Agreement(80, 60, 40, 40)
    assert accuracy.exon == vb.Agreement(4, 2, 1, 1)
    assert accuracy.gene == vb.Agreement(2, 2, 1, 1)


def test_bases_and_exons_past_the_origin_are_those_at_the_start():
    truth = [gene([(24, 36), (40, 46)], circumference=30)]
    accuracy = vb.evaluate_genes(truth, [gene([(0, 6), (10, 16)])])
    assert accuracy.nucleotide == vb.Agreement(18, 12, 12, 12)
    assert accuracy.exon == vb.Agreement(2, 2, 1, 1)
    assert vb.evaluate_genes(truth, [gene([(24, 36), (40, 46)])]).gene.f1 == 1
