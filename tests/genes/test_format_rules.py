"""Annotations mean what their specifications say: IDs, parents, the order of parts, and circles."""

import random

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqFeature import Location, SeqFeature
from Bio.SeqRecord import SeqRecord

import viterbio as vb
from tests.genes.test_formats import table
from viterbio.sequences.genetic_code import amino_acids

MRNA = "c x mRNA 1 900 . + . ID=t\n"
TWO_GENES = "c x gene 1 9 . + . ID=g\nc x gene 21 29 . + . ID=h\nc x mRNA 1 29 . + . ID=t;Parent=g,h\n"
CIRCLE = "c x region 1 30 . + . ID=c;Is_circular=true\n"


def cds(*lines, strand="+"):
    """Each line is a start, an end, a phase and attributes."""
    rows = (line.split(None, 3) for line in lines)
    return "".join(f"c x CDS {start} {end} . {strand} {phase} {tags}\n" for start, end, phase, tags in rows)


def spelt(genes):
    return sorted(f"{g.name} {g.locus} " + ",".join(f"{e.start + 1}-{e.end}" for e in g.exons) for g in genes)


@pytest.fixture
def read(tmp_path):
    def genes(text):
        (tmp_path / "f").write_text(table(text))
        return vb.read_genes(tmp_path / "f")

    return genes


OWN_IDS = cds("1 9 0 ID=a;Parent=t", "31 39 0 ID=b;Parent=t")
LAYOUTS = {
    "two starts": (
        MRNA
        + cds(
            "1 30 0 ID=a;Parent=t", "61 90 0 ID=a;Parent=t", "10 30 0 ID=b;Parent=t", "61 90 0 ID=b;Parent=t"
        ),
        ["a t 1-30,61-90", "b t 10-30,61-90"],
    ),
    "two first exons": (
        cds(
            "1 10 0 ID=a;Parent=t", "61 68 2 ID=a;Parent=t", "21 30 0 ID=b;Parent=t", "61 68 2 ID=b;Parent=t"
        ),
        ["a t 1-10,61-68", "b t 21-30,61-68"],
    ),
    "a virus's proteins with and without a slip": (
        cds(*(f"{span} 0 ID=a;Parent=t;exception=ribosomal slippage" for span in ("1 30", "30 89")))
        + cds("1 45 0 ID=b;Parent=t"),
        ["a t 1-30,30-89", "b t 1-45"],
    ),
    "two starts in one exon": (
        MRNA + cds("1 30 0 ID=a;Parent=t", "10 30 0 ID=b;Parent=t"),
        ["a t 1-30", "b t 10-30"],
    ),
    "an ID for each line": (MRNA + OWN_IDS, ["t t 1-9,31-39"]),
    "an ID for each line, and an intron": (
        MRNA + OWN_IDS + "c x exon 1 9 . + . Parent=t\nc x exon 31 900 . + . Parent=t",
        ["t t 1-9,31-39"],
    ),
    "two IDs in one exon": (MRNA + OWN_IDS + "c x exon 1 900 . + . Parent=t", ["a t 1-9", "b t 31-39"]),
    "two IDs where other lines share one": (
        OWN_IDS + cds("101 110 0 ID=c;Parent=u", "131 138 2 ID=c;Parent=u"),
        ["a t 1-9", "b t 31-39", "u u 101-110,131-138"],
    ),
    "a codon across two IDs": (
        cds("1 10 0 ID=a;Parent=t", "31 38 2 ID=b;Parent=t", "61 63 0 ID=b;Parent=t"),
        ["t t 1-10,31-38,61-63"],
    ),
    "a stop codon for each ID": (
        MRNA
        + cds("1 30 0 ID=a;Parent=t", "11 40 0 ID=b;Parent=t")
        + "c x stop_codon 31 33 . + 0 Parent=t\nc x stop_codon 41 43 . + 0 Parent=t",
        ["a t 1-33", "b t 11-43"],
    ),
    "Derives_from": (
        TWO_GENES + cds("1 9 0 Parent=t;Derives_from=g", "21 29 0 Parent=t;Derives_from=h"),
        ["t.g g 1-9", "t.h h 21-29"],
    ),
    "two genes of one mRNA": (
        TWO_GENES + cds("1 9 0 ID=a;Parent=t", "21 29 0 ID=b;Parent=t"),
        ["a g 1-9", "b h 21-29"],
    ),
    "an operon": ("c x operon 1 90 . + . ID=t\n" + OWN_IDS, ["a a 1-9", "b b 31-39"]),
    "genes of an operon": (
        "c x operon 1 90 . + . ID=o\nc x gene 1 9 . + . ID=g;Parent=o\n" + cds("1 9 0 Parent=g"),
        ["g g 1-9"],
    ),
    "a protein as parent": (MRNA + "c x protein 1 9 . + . ID=p\n" + cds("1 9 0 Parent=t,p;"), ["t t 1-9"]),
    "TAIR without proteins": (cds("1 9 0 Parent=t,t-Protein;"), ["t t 1-9"]),
    "a gene as parent too": ("c x mRNA 1 9 . + . ID=t;Parent=g\n" + cds("1 9 0 Parent=t,g"), ["t g 1-9"]),
    "one ID for gene and mRNA": (
        "c x gene 1 90 . + . ID=t\nc x mRNA 1 39 . + . ID=t;Parent=t\n" + OWN_IDS,
        ["t t 1-9,31-39"],
    ),
    "an mRNA on two lines": (
        "c x gene 1 39 . + . ID=g\nc x mRNA 1 9 . + . ID=t;Parent=g\nc x mRNA 31 39 . + . ID=t;Parent=g\n"
        + OWN_IDS,
        ["t g 1-9,31-39"],
    ),
    "lines given twice": ((MRNA + OWN_IDS) * 2, ["t t 1-9,31-39"]),
    "a slip of the ribosome": (cds("1 9 0 ID=a", "9 20 0 ID=a"), ["a a 1-9,9-20"]),
    "accessions": ("c x SO:0000234 1 9 . + . ID=t;Parent=g\nc x SO:0000316 1 9 . + 0 Parent=t", ["t g 1-9"]),
    "JGI": (
        cds('1 10 0 name "m"; proteinId 7; exonNumber 1', '31 38 2 name "m"; proteinId 7; exonNumber 2'),
        ["m m 1-10,31-38"],
    ),
    "JGI with one name twice": (
        cds('1 9 0 name "m"; proteinId 7', '31 39 0 name "m"; proteinId 8'),
        ["m.7 m.7 1-9", "m.8 m.8 31-39"],
    ),
    "two proteins in GTF": (
        cds('1 30 0 gene_id "g"; protein_id "p";', '10 30 0 gene_id "g"; protein_id "q";'),
        ["p g 1-30", "q g 10-30"],
    ),
    "past the origin": (CIRCLE + cds("25 36 0 ID=a"), ["a a 25-36"]),
    "cut at the origin": (CIRCLE + cds("25 30 0 ID=a", "1 6 0 ID=a"), ["a a 25-36"]),
    "cut at the origin, minus": (CIRCLE + cds("25 30 0 ID=a", "1 6 0 ID=a", strand="-"), ["a a 25-36"]),
    "numbered parts": (CIRCLE + cds("22 27 0 ID=a;part=1", "4 6 0 ID=a;part=2"), ["a a 22-27,34-36"]),
    "an intron over the origin": (
        CIRCLE + "c x mRNA 22 36 . + . ID=t\n" + cds("22 27 0 Parent=t", "4 6 0 Parent=t"),
        ["t t 22-27,34-36"],
    ),
    "a stop over the origin": (
        CIRCLE + cds("22 30 0 Parent=t") + "c x stop_codon 1 3 . + 0 Parent=t",
        ["t t 22-33"],
    ),
}


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_in_any_order_of_lines(read, text, expected):
    lines = text.strip().splitlines()
    for seed in range(4):
        genes = read("\n".join(lines))
        assert spelt(genes) == expected
        assert {g.circumference for g in genes} == {30 * text.startswith(CIRCLE)}
        random.Random(seed).shuffle(lines)


GTF = 'gene_id "g"; transcript_id "t";'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (
                f"c x transcript 1 9 . + . {named}\nc x transcript 91 99 . + . {named}\n"
                + cds(f"1 9 0 {tags}", f"91 99 0 {tags}"),
                "line 2: the ID 't' is already that of the transcript on line 1",
            )
            for named, tags in (("t", GTF), (GTF, GTF), ("ID=t;Parent=g", "ID=t.cds;Parent=t"))
        ),
        (
            cds(f"1 9 0 {GTF}", f"91 99 0 {GTF}")
            + f"c x stop_codon 10 12 . + 0 {GTF}\nc x stop_codon 100 102 . + 0 {GTF}",
            "line 4: this part of 't' repeats the start or stop codon on line 3",
        ),
        (cds(f"1 9 0 {GTF}") + cds(f"91 99 0 {GTF}", strand="-"), "line 2: .*'t' is on the other strand"),
        (MRNA + cds("1 30 0 Parent=t", "10 30 0 Parent=t"), "line 3: .*'t' overlaps the one on line 2"),
        (
            MRNA + cds("1 30 0 ID=a;Parent=t", "10 30 0 ID=b;Parent=t", "61 90 0 ID=c;Parent=t"),
            "line 3: .*'t' overlaps",
        ),
        (TWO_GENES + cds("1 9 0 Parent=t", "21 29 0 Parent=t"), "line 5: .*'t' lies in another gene"),
        (CIRCLE + cds("25 90 0 ID=a"), "line 2: .*circle of only 30"),
    ],
)
def test_what_cannot_be_told_apart_is_refused(read, text, message):
    with pytest.raises(vb.FormatError, match=f"f, {message}"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        MRNA + cds("1 9 0 Parent=t") + cds("31 39 0 Parent=t", strand="-"),
        cds("31 39 0 ID=t;exception=trans-splicing", "1 9 0 ID=t;exception=trans-splicing"),
        CIRCLE
        + cds("22 27 0 ID=t;exception=trans-splicing;part=1", "1 9 0 ID=t;exception=trans-splicing;part=2"),
    ],
)
def test_trans_spliced_genes_are_left_out_and_counted(read, text):
    with pytest.warns(vb.ViterbioWarning, match="left out 1 CDS.*'t' on line"):
        assert spelt(read(text + cds("10 18 0 ID=u"))) == ["u u 10-18"]


def flat_file(path, location, topology="circular", format="genbank", **qualifiers):
    dna = Seq("".join(random.Random(0).choices("ACGT", k=60)))
    record = SeqRecord(dna, "c", "c", annotations={"molecule_type": "DNA", "topology": topology})
    record.features = [SeqFeature(Location.fromstring(location), "CDS", qualifiers=qualifiers)]
    SeqIO.write(record, path, format)
    return record


@pytest.mark.parametrize("format", ["genbank", "embl"])
@pytest.mark.parametrize(
    ("location", "topology", "exons"),
    [
        ("join(55..60,1..6)", "circular", "55-66"),
        ("join(55..60,1..6)", "linear", "55-66"),
        ("complement(join(54..60,1..5))", "circular", "54-65"),
        ("join(complement(1..5),complement(54..60))", "circular", "54-65"),
        ("join(31..34,50..57,4..9)", "circular", "31-34,50-57,64-69"),
        ("join(complement(31..34),complement(2..9))", "linear", "2-9,31-34"),
        ("join(1..9,9..20)", "linear", "1-9,9-20"),
    ],
)
def test_a_join_is_read_in_its_order(tmp_path, format, location, topology, exons):
    record = flat_file(tmp_path / "f", location, topology, format)
    (gene,) = vb.read_genes(tmp_path / "f")
    assert spelt([gene]) == [f"c.cds1 c.cds1 {exons}"]
    assert gene.circumference == 60 * (gene.end > 60)
    assert vb.coding_sequence(gene, record.seq) == bytes(record.features[0].extract(record.seq))


@pytest.mark.parametrize(
    ("location", "options"),
    [
        ("join(41..46,11..16)", {"topology": "linear"}),
        ("join(41..46,11..16)", {"trans_splicing": None}),
        ("join(41..46,21..26,11..16)", {}),
        ("join(complement(11..16),41..46)", {}),
    ],
)
def test_a_join_that_is_no_chain_is_left_out_and_counted(tmp_path, location, options):
    flat_file(tmp_path / "f", location, **options)
    with pytest.warns(vb.ViterbioWarning, match="left out 1 CDS.*'c.cds1' in record 'c'"):
        assert vb.read_genes(tmp_path / "f") == []


def test_a_release_of_genbank_has_a_header_and_each_record_its_topology(tmp_path):
    text = "GBPLN1.SEQ          Genetic Sequence Data Bank\n   October 15 2020\n\n"
    for topology in ("linear", "circular", "linear"):
        flat_file(tmp_path / "f", "join(41..46,11..16)", topology, protein_id=topology)
        text += (tmp_path / "f").read_text()
    (tmp_path / "f").write_text(text)
    with pytest.warns(vb.ViterbioWarning, match="left out 2 CDS"):
        assert spelt(vb.read_genes(tmp_path / "f")) == ["circular circular 41-46,71-76"]


@pytest.mark.parametrize("format", ["gff3", "gtf"])
@pytest.mark.parametrize("start", range(19, 31))
@pytest.mark.parametrize("strand", "+-")
def test_a_gene_across_the_origin_translates_and_reads_back(read, tmp_path, format, start, strand):
    coding = Seq("ATGAAAGGGTAA")
    dna = (coding if strand == "+" else coding.reverse_complement()) + "C" * 18
    genes = read(CIRCLE + cds(f"{start} {start + 11} 0 ID=a", strand=strand))
    vb.write_genes(genes, tmp_path / "out", format)
    (gene,) = vb.read_genes(tmp_path / "out")
    assert (gene.exons, gene.circumference) == (genes[0].exons, genes[0].circumference)
    assert vb.translate(gene, dna[31 - start :] + dna[: 31 - start], amino_acids(1)) == "MKG"


def ends(genes):
    return [(gene.lacks_start, gene.lacks_stop) for gene in genes]


def with_codons(source, *kinds):
    """A transcript for each of `kinds`, with a CDS and the codon lines named there."""
    places = {"CDS": "1 90", "start_codon": "1 3", "stop_codon": "88 90"}
    return "".join(
        f'c{n} {source} {kind} {places[kind]} . + 0 transcript_id "t{n}"; gene_id "g{n}";\n'
        for n, codons in enumerate(kinds)
        for kind in ["CDS", *(f"{codon}_codon" for codon in codons.split())]
    )


@pytest.mark.parametrize("source", ["AUGUSTUS", "x"])
def test_a_transcript_without_the_codon_lines_of_others_is_partial(read, source):
    assert ends(read(with_codons(source, "stop", "start"))) == [(True, False), (False, True)]
    assert ends(read(with_codons(source, "", ""))) == [(False, False)] * 2
    assert ends(read(with_codons(source, "stop", "stop"))) == [(False, False)] * 2


def test_a_few_codon_lines_count_only_from_augustus(read):
    assert ends(read(with_codons("AUGUSTUS", "", "", "start stop"))) == [(True, True)] * 2 + [(False, False)]
    assert ends(read(with_codons("x", "", "", "start stop"))) == [(False, False)] * 3


@pytest.mark.parametrize(("strand", "step"), [("+", 1), ("-", -1)])
@pytest.mark.parametrize("edges", ["00", "10", "01", "11"])
def test_prodigal_marks_the_left_and_the_right_edge(read, strand, step, edges):
    genes = read(cds(f"1 90 0 ID=1_1;partial={edges};start_type=Edge", strand=strand))
    assert ends(genes) == [tuple(edge == "1" for edge in edges[::step])]


@pytest.mark.parametrize("ids", [("", ""), ("ID=1;", "ID=2;"), ("ID=1;", "ID=1;")])
@pytest.mark.parametrize(("end", "phase"), [(31, 2), (30, 0)])
def test_gff3_without_parents_is_joined_by_transcript_id(read, ids, end, phase):
    tags = "gene_id=g;transcript_id=t%3B1"
    assert spelt(read(cds(f"1 {end} 0 {ids[0]}{tags}", f"61 90 {phase} {ids[1]}{tags}"))) == [
        f"t;1 g 1-{end},61-90"
    ]


def test_a_parent_outranks_transcript_id(read):
    lines = cds("1 30 0 Parent=a;transcript_id=t", "61 90 0 Parent=b;transcript_id=t")
    assert spelt(read(lines)) == ["a a 1-30", "b b 61-90"]
