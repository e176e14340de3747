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


@pytest.mark.parametrize(("found", "name"), [([1], "x.tsv"), ("x.tsv", "y.tsv"), ([], "x.bed")])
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
