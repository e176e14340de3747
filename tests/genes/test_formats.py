import gzip
import shutil
import subprocess
from dataclasses import replace

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqFeature import Location, SeqFeature
from Bio.SeqRecord import SeqRecord

import viterbio as vb
from viterbio.genes.gene import phased_exons


def gene(spans, strand="+", phase=0, record="c", **fields):
    return vb.Gene(record, strand, phased_exons(spans, strand, phase), **fields)


def shapes(genes):
    return [(g.record, g.strand, [exon[:3] for exon in g.exons], g.lacks_start, g.lacks_stop) for g in genes]


def table(text):
    return "".join("\t".join(line.split(None, 8)) + "\n" for line in text.strip().splitlines())


REFSEQ_GFF3 = table("""
c RefSeq region 1 900 . + . ID=c:1..900;chromosome=1
c RefSeq gene 1 300 . + . ID=gene-A;gene_biotype=protein_coding
c RefSeq mRNA 1 300 . + . ID=rna-1;Parent=gene-A;partial=true;start_range=.,1
c RefSeq exon 1 20 . + . ID=exon-1;Parent=rna-1
c RefSeq CDS 11 20 . + 0 ID=cds-1;Parent=rna-1;product=pseudouridine synthase%2C 1
c RefSeq CDS 101 120 . + 2 ID=cds-1;Parent=rna-1
c RefSeq mRNA 1 300 . + . ID=rna-2;Parent=gene-A
c RefSeq CDS 11 40 . + 0 ID=cds-2;Parent=rna-2
c RefSeq pseudogene 400 500 . + . ID=gene-P;pseudo=true
c RefSeq CDS 400 450 . + 0 ID=cds-P;Parent=gene-P;pseudo=true
c RefSeq CDS 801 900 . - 1 ID=cds-3;Parent=gene-B;partial=true;end_range=900,.
""")
ENSEMBL_GFF3 = table("""
c havana CDS 101 120 . + 2 ID=CDS:1;Parent=transcript:1
c havana CDS 11 20 . + 0 ID=CDS:1;Parent=transcript:1
c havana CDS 11 40 . + 0 ID=CDS:2;Parent=transcript:2
c havana mRNA 1 300 . + . ID=transcript:1;Parent=gene:A;biotype=protein_coding
c havana mRNA 1 300 . + . ID=transcript:2;Parent=gene:A;biotype=protein_coding
c havana mRNA 400 500 . + . ID=transcript:P;Parent=gene:P;biotype=polymorphic_pseudogene
c havana CDS 400 450 . + 0 ID=CDS:P;Parent=transcript:P
c havana CDS 801 900 . - 1 ID=CDS:3;Parent=transcript:3
""")
ENSEMBL_GTF = table("""
c havana gene 1 300 . + . gene_id "A"; gene_biotype "protein_coding";
c havana CDS 11 20 . + 0 gene_id "A"; transcript_id "1"; note "a=b; c";
c havana start_codon 11 13 . + 0 gene_id "A"; transcript_id "1";
c havana CDS 101 117 . + 2 gene_id "A"; transcript_id "1";
c havana stop_codon 118 120 . + 0 gene_id "A"; transcript_id "1";
c havana CDS 11 37 . + 0 gene_id "A"; transcript_id "2";
c havana start_codon 11 13 . + 0 gene_id "A"; transcript_id "2";
c havana stop_codon 38 40 . + 0 gene_id "A"; transcript_id "2";
c havana CDS 400 450 . + 0 gene_id "P"; transcript_id ""; pseudo "true";
c havana CDS 804 900 . - 1 gene_id "B"; transcript_id "3"; tag "cds_start_NF";
c havana stop_codon 801 803 . - 0 gene_id "B"; transcript_id "3";
""")
EXPECTED = [gene([(10, 20), (100, 120)]), gene([(10, 40)]), gene([(800, 900)], "-", 1, lacks_start=True)]
AWKWARD = [
    *EXPECTED,
    gene([(10, 12), (50, 61), (100, 102)], record="a;b=c%41"),  # Introns split the start and the stop.
    gene([(10, 11), (50, 62), (100, 102)], "-"),
    gene([(10, 22), (100, 103)]),  # The stop is an exon of its own.
    gene([(0, 20), (100, 121)], phase=2, lacks_start=True, lacks_stop=True),
    gene([(0, 20), (100, 121)], "-", lacks_stop=True),
    gene([(0, 30)], lacks_start=True, probability=0.5),
]


def as_spreadsheet(text):
    rows = (line.rsplit("\t", 1) for line in text.splitlines())
    return "".join(f'{row}\t"{tags.replace(chr(34), 2 * chr(34))}"\n' for row, tags in rows).encode()


def as_r(text):
    def field(value):
        return value.replace("900", "9e+02") if value.isdecimal() else '"' + value.replace('"', '\\"') + '"'

    return "".join("\t".join(map(field, line.split("\t"))) + "\n" for line in text.splitlines()).encode()


SAVED = {
    "r": as_r,
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: ("\n" + text).replace("\n", "\r\n").encode("utf-8-sig"),
    "spaces": lambda text: text.replace("\t", "  ").encode(),
    "with sequence": lambda text: f"#!build 1\n{text}###\n##FASTA\n>c\nACGT".encode(),
    "spreadsheet": as_spreadsheet,
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("text", [REFSEQ_GFF3, ENSEMBL_GFF3, ENSEMBL_GTF], ids=["refseq", "ensembl", "gtf"])
def test_each_dialect_gives_the_same_genes(tmp_path, text, save):
    (tmp_path / "genes").write_bytes(save(text))
    genes = vb.read_genes(tmp_path / "genes")
    assert shapes(genes) == shapes(EXPECTED)
    assert genes[0].locus == genes[1].locus != genes[2].locus


@pytest.mark.parametrize("format", ["genbank", "embl"])
def test_flat_files_give_the_same_genes_and_their_sequences(tmp_path, format):
    features = {
        "join(11..20,101..120)": {"locus_tag": "A"},
        "11..40": {"locus_tag": "A"},
        "400..450": {"pseudo": None},
        "join(X1.1:1..9,500..520)": {},
        "complement(801..>900)": {"codon_start": "2"},
    }
    record = SeqRecord(Seq("ACG" * 300), "c", "c", annotations={"molecule_type": "DNA"})
    record.features = [SeqFeature(Location.fromstring(at), "CDS", qualifiers=q) for at, q in features.items()]
    SeqIO.write(record, tmp_path / "c.gb", format)
    with pytest.warns(vb.ViterbioWarning, match="left out 1 CDS"):
        records, genes = vb.read_genbank_genes(tmp_path / "c.gb")
    with pytest.warns(vb.ViterbioWarning, match="left out 1 CDS"):
        assert shapes(genes) == shapes(vb.read_genes(tmp_path / "c.gb")) == shapes(EXPECTED)
    assert genes[0].locus == genes[1].locus != genes[2].locus
    assert records == list(vb.read_sequences(tmp_path / "c.gb"))


def test_a_segment_may_have_two_parents(tmp_path):
    (tmp_path / "a").write_text(table("c x CDS 1 9 . + 0 Parent=a,b\nc x CDS 31 39 . + 0 Parent=b"))
    assert [(g.name, len(g.exons)) for g in vb.read_genes(tmp_path / "a")] == [("a", 1), ("b", 2)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("c x CDS 9 1 . - 0 Parent=a", "runs from 9 to 1"),
        ("c x CDS 1 9 . . 0 Parent=a", "strand"),
        ("c x CDS 1 9 . + 3 Parent=a", "phase"),
        ("c x CDS 1 9 . + 0 Note=a", "no Parent"),
        ("c x CDS 1 9", "no Parent"),
        ("c 1 9 name", "not GFF3"),
        (">c", "FASTA"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, line, message):
    (tmp_path / "bad.gff3").write_text("\n" + table(line))
    with pytest.raises(vb.FormatError, match=rf"bad\.gff3, line 2: .*{message}"):
        vb.read_genes(tmp_path / "bad.gff3")


@pytest.mark.parametrize("format", ["gff3", "gtf"])
def test_written_genes_read_back(tmp_path, format):
    vb.write_genes(AWKWARD, tmp_path / "genes.gz", format)
    genes = vb.read_genes(tmp_path / "genes.gz")
    assert shapes(genes) == shapes(AWKWARD)
    assert [g.name for g in genes] == [f"g{number + 1}.t1" for number in range(len(AWKWARD))]


def test_gtf_keeps_a_split_stop_codon_out_of_the_cds(tmp_path):
    vb.write_genes([AWKWARD[3]], tmp_path / "a.gtf", "gtf")
    rows = [line.split("\t") for line in (tmp_path / "a.gtf").read_text().splitlines()]
    assert [" ".join([*row[2:5], row[7]]) for row in rows if row[7] != "."] == [
        *("CDS 11 12 0", "CDS 51 60 1"),
        *("start_codon 11 12 0", "start_codon 51 51 1"),
        *("stop_codon 61 61 0", "stop_codon 101 102 2"),
    ]


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
def test_gff3_passes_the_validator_even_if_names_repeat(tmp_path):
    twins = [replace(g, name="same", locus="same") for g in AWKWARD]
    vb.write_genes([*AWKWARD, *twins], tmp_path / "a.gff3")
    result = subprocess.run(["gt", "gff3validator", tmp_path / "a.gff3"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
