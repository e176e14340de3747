"""Python writes what the commands for families write."""

from pathlib import Path

import pytest

import viterbio as vb

PFAM = Path(__file__).resolve().parents[2] / "examples/pfam.hmm"
GRX = "MANVEIYTKETCPYCHRAKALLSSKGVSFQELPIDGNAAKREEMIKRSGRTTVPQIFIDAQHIGGCDDLYALDARGGLDPLLK"
FAMILY = {"one": "MKWCHEYPFDGRNWCQHMYT", "two": "MKWCHDYPFEGRNWCQHMYS", "three": "MRWCHEYPYDGKNWCEHMYT"}
FINDERS = {"search": vb.search_profiles, "scan": vb.scan_profiles}


def same(one, other):
    return Path(one).read_bytes() == Path(other).read_bytes()


@pytest.fixture
def family(cli):
    Path("family.fa").write_text("".join(f">{name}\n{text}\n" for name, text in FAMILY.items()))
    return "family.fa"


@pytest.mark.filterwarnings("ignore::viterbio.ViterbioWarning")
@pytest.mark.parametrize("command", FINDERS)
@pytest.mark.parametrize("format", ["tsv", "gff3", "alignments"])
@pytest.mark.parametrize(
    "text", [f">g a\n{GRX}\n>g b\n{GRX * 2}\n", ">none\nMKWLLE\n"], ids=["twins", "none"]
)
def test_hits(cli, command, format, text):
    Path("x.fa").write_text(text)
    tables = "--tblout", "tblout", "--domtblout", "domtblout"
    assert cli("profile", command, PFAM, "x.fa", "--format", format, "-o", format, *tables).status == 0
    found = FINDERS[command](PFAM, "x.fa")
    for name in (format, "tblout", "domtblout"):
        vb.write_hits(found, "mine", name, scan=None if found else command == "scan")
        assert same("mine", name)


def test_writing_leaves_the_hits_their_names(tmp_path):
    hits = vb.search_profiles(PFAM, [vb.Record("g", "", GRX.encode())] * 2)
    with pytest.warns(vb.ViterbioWarning, match="g#2"):
        vb.write_hits(hits, tmp_path / "hits.domtblout")
    assert "\ng#2 " in (tmp_path / "hits.domtblout").read_text()
    assert {hit.target.name for hit in hits} == {"g"}


@pytest.mark.parametrize(("found", "name"), [([1], "x.tsv"), ("x.tsv", "y.tsv"), ([], "x.bw")])
def test_what_cannot_be_written_leaves_no_file(tmp_path, found, name):
    with pytest.raises(vb.ViterbioError):
        vb.write_hits(found, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_building(cli, family):
    cli("profile", "build", family, "-o", "a.hmm")
    vb.write_profiles(vb.build_profiles(family), "b.hmm")
    assert same("a.hmm", "b.hmm")
    cli("profile", "build", "--single", family, "-o", "a.hmm")
    for given in (family, FAMILY, vb.read_sequences(family)):
        vb.write_profiles(vb.build_profiles_from_sequences(given), "b.hmm")
        assert same("a.hmm", "b.hmm")
    assert vb.read_profile("b.hmm", "two").name == "two"
    assert [one.name for one in vb.build_profiles([*vb.read_alignments(family)] * 2)] == [
        "profile",
        "profile_2",
    ]


def test_aligning(cli, family):
    cli("align", family, "-o", "a.sto", "--save-confidence", "a.tsv")
    result = vb.align(FAMILY, confidence=True)
    vb.write_alignment(result.alignment, "b.sto")
    vb.write_column_confidence(result, "b.tsv")
    assert same("a.sto", "b.sto")
    assert same("a.tsv", "b.tsv")


def test_iterating(cli, family):
    Path("query.fa").write_text(f">query\n{FAMILY['one']}\n")
    saved = "-o", "hits.tsv", "-A", "last.sto", "--save-profile", "last.hmm"
    assert cli("profile", "search", "query.fa", family, "--iterate", "5", *saved).status == 0
    ((*_, last),) = vb.iterate_search("query.fa", family)
    assert (last.number, len(last.alignment)) == (2, 4)
    vb.write_hits(last.hits, "mine.tsv")
    vb.write_alignment(last.alignment, "mine.sto")
    vb.write_profiles(last.profile, "mine.hmm")
    assert all(map(same, saved[1::2], ("mine.tsv", "mine.sto", "mine.hmm")))


def test_aligning_hits(cli, family):
    search = "profile", "search", family, family, "--query-type"
    assert cli(*search, "alignment", "-A", "hits.afa").status == 0
    (alignment,) = vb.align_hits(vb.search_profiles(family, family, query_type="alignment"))
    vb.write_alignment(alignment, "mine.afa")
    assert same("hits.afa", "mine.afa")
    assert cli(*search, "sequences", "-A", "several.afa").status == 1
    assert not Path("several.afa").exists()
    assert cli(*search, "sequences", "-A", "several.sto").status == 0
    assert [one.name for one in vb.read_alignments("several.sto")] == list(FAMILY)
