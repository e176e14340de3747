"""The functions take every kind of input, and write what the commands write."""

from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO

import viterbio as vb
from tests.problems import LAMBDA

(HUMAN,) = (record.sequence.decode() for record in vb.read_sequences(LAMBDA.with_name("human.fa")))
TEXTS = {"seq1": HUMAN[:50_000], "seq2": "AAAA", "seq3": HUMAN[50_000:]}
KINDS = {
    "name": str,
    "path": Path,
    "records": vb.read_sequences,
    "biopython": lambda path: SeqIO.to_dict(SeqIO.parse(path, "fasta")).values(),
    "mapping": lambda _: TEXTS,
    "list": lambda _: [*TEXTS.values()],
}


@pytest.fixture(scope="module")
def human():
    return vb.load_species("human")


@pytest.fixture
def fasta(tmp_path):
    (tmp_path / "in.fa").write_text("".join(f">{name}\n{text}\n" for name, text in TEXTS.items()))
    return tmp_path / "in.fa"


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_input_gives_the_same(human, fasta, kind):
    expected = [gene for pair in TEXTS.items() for gene in vb.predict_genes(human, [pair])]
    assert len({gene.record for gene in expected}) == 2
    assert repr(vb.predict_genes(human, KINDS[kind](fasta))) == repr(expected)
    found = vb.splice_sites(human, KINDS[kind](fasta))
    assert found.keys() == TEXTS.keys()
    for name, text in TEXTS.items():
        assert all(map(np.array_equal, found[name], vb.splice_sites(human, text)))
    with pytest.raises(vb.ViterbioError, match=f"too few genes to train on: [1-{len(expected)}] usable"):
        vb.train_species(KINDS[kind](fasta), expected)


def test_records_of_one_name_are_refused(human):
    for function in (vb.predict_genes, vb.splice_sites):
        with pytest.raises(vb.ViterbioError, match="two records are named 'a'"):
            function(human, [("a", "ACGT"), ("a", "ACGT")])


def test_a_bad_symbol_names_its_record(human):
    with pytest.raises(vb.SymbolError, match="record 'b', position 3"):
        vb.predict_genes(human, {"a": "ACGT", "b": "AC!T"})


@pytest.mark.parametrize("ending", ["gff3", "gtf"])
def test_genes_are_written_as_by_the_command(cli, human, fasta, ending):
    sides = ("--proteins", "a.faa", "--cds", "a.fna")
    cli("genes", "predict", fasta, "--species", "human", "--posteriors", "-o", f"a.{ending}", *sides)
    vb.write_predicted_genes(human, fasta, f"b.{ending}", proteins="b.faa", cds="b.fna", posteriors=True)
    cli("genes", "evaluate", f"a.{ending}", f"b.{ending}", "-o", "a.tsv")
    vb.write_gene_accuracy(vb.evaluate_genes(f"a.{ending}", vb.predict_genes(human, fasta)), "b.tsv")
    for one in (ending, "faa", "fna", "tsv"):
        assert Path(f"a.{one}").read_bytes() == Path(f"b.{one}").read_bytes() != b""


@pytest.mark.parametrize("ending", ["bed", "gff3"])
def test_splice_sites_are_written_as_by_the_command(cli, human, fasta, ending):
    cli("splice", fasta, "--species", "human", "--min-score", 5, "--log-odds", "-o", f"a.{ending}")
    vb.write_splice_sites(human, TEXTS, f"b.{ending}", min_score=5, log_odds=True)
    assert Path(f"a.{ending}").read_bytes() == Path(f"b.{ending}").read_bytes() != b""


def test_proteins_never_replace_the_genome(human, fasta):
    with pytest.raises(vb.ViterbioError, match="given twice"):
        vb.write_predicted_genes(human, fasta, fasta.with_name("genes.gff3"), proteins=fasta)
    assert [*fasta.parent.iterdir()] == [fasta]
