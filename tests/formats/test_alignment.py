import numpy as np
import pytest
from pyhmmer import easel

import viterbio as vb

STOCKHOLM = """# STOCKHOLM 1.0
#=GF ID toy
#=GF DE A family
#=GF DE in two lines
#=GF GA 20.5 18;
#=GS b DE the second

a       MK..W
#=GR a PP 9*..8
b       M-ghW
#=GC RF xx..x

a       C.
#=GR a PP 7.
b       Ce
#=GC RF x.
//
"""
ROWS = ["MK..WC.", "M-ghWCe"]
DASHED = [row.replace(".", "-") for row in ROWS]


def read(text, tmp_path, name="in"):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return list(vb.read_alignments(tmp_path / name))


@pytest.mark.parametrize("text", [STOCKHOLM, "\ufeff\n" + STOCKHOLM.replace("\n", " \r\n")])
def test_stockholm_keeps_its_annotation_through_writing(text, tmp_path):
    first, second = read(text * 2, tmp_path)
    vb.write_alignment(second, tmp_path / "out.sto.gz")
    for alignment in (first, *vb.read_alignments(tmp_path / "out.sto.gz")):
        assert list(alignment) == ROWS
        assert (alignment.name, alignment.description) == ("toy", "A family in two lines")
        assert (alignment.names, alignment.descriptions) == (("a", "b"), ("", "the second"))
        assert (alignment.cutoffs, alignment.column_notes) == ({"GA": (20.5, 18)}, {"RF": "xx..xx."})
        assert alignment.residue_notes["PP"].tobytes() == b"9*..87." + bytes(7)


@pytest.mark.parametrize(
    ("ending", "theirs", "rows"),
    [
        ("sto", "stockholm", ROWS),
        ("a2m", "a2m", ROWS),
        ("afa", "afa", DASHED),
        ("aln", "clustal", [row.upper() for row in DASHED]),
    ],
)
def test_both_we_and_hmmer_read_what_is_written(ending, theirs, rows, tmp_path):
    path = tmp_path / f"out.{ending}"
    vb.write_alignment(read(STOCKHOLM, tmp_path)[0], path)
    assert list(next(vb.read_alignments(path))) == rows
    with easel.MSAFile(path, format=theirs) as file:
        assert list(file.read().alignment) == rows


def test_shared_files_read_as_hmmer_reads_them(shared):
    folder = shared / "data/proteins"
    for path in [*folder.glob("seeds/*"), *folder.glob("other_formats/*")]:
        with easel.MSAFile(path, format="a2m" if path.suffix == ".a2m" else None) as file:
            assert list(next(vb.read_alignments(path))) == list(file.read().alignment), path


def test_rows_of_one_length_are_moved_only_if_the_file_is_named_a2m(tmp_path):
    text = ">a\nAcDE\n>b\nADeE\n"
    assert list(read(text, tmp_path, "in.a2m")[0]) == ["AcD.E", "A.DeE"]
    with pytest.warns(vb.ViterbioWarning, match="read as aligned FASTA"):
        assert list(read(text, tmp_path)[0]) == ["AcDE", "ADeE"]
    assert list(read(">a\nAC.D\n>b\nA.CD\n", tmp_path)[0]) == ["AC.D", "A.CD"]


def test_repeated_names_stay_apart(tmp_path):
    with pytest.warns(vb.ViterbioWarning, match="two rows"):
        (alignment,) = read("CLUSTAL W\n\na AC 2\na A- 1\n  *\n\na D\na E\n", tmp_path)
    with pytest.warns(vb.ViterbioWarning, match="repeated"):
        vb.write_alignment(alignment, tmp_path / "out")
    (written,) = vb.read_alignments(tmp_path / "out")
    assert (written.names, list(written)) == (("1|a", "2|a"), ["ACD", "A-E"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no alignment"),
        ("a ACD\nb ACE\n", "line 1: an alignment starts with"),
        (STOCKHOLM[:-3], "line 16: .*no closing //"),
        (STOCKHOLM.replace("M-ghW", "M-gW"), "line 10: 'b' has 4 columns"),
        (STOCKHOLM.replace("M-ghW", "M- hW"), "line 10: expected a name"),
        (STOCKHOLM.replace("b       Ce\n", ""), "'b' has 5 columns, and 'a' has 7"),
        (STOCKHOLM.replace("xx..x", "xx"), "the RF line needs"),
        (STOCKHOLM.replace("20.5 18;", "high"), "line 5: GA takes"),
        ("# STOCKHOLM 1.0\n//\n", "no sequences"),
        (">a\nMKW\n>b\nMK\n", "not aligned: 'b' has length 2"),
        (">a\nM-W\n>b\nMK\n", "differ in length"),
        (">a\nM–W\n>b\nM–W\n", "not ASCII"),
    ],
)
def test_faults_are_named(text, message, tmp_path):
    with pytest.raises(vb.FormatError, match=message):
        read(text, tmp_path)


def test_an_alignment_checks_its_parts():
    with pytest.raises(vb.FormatError, match="a name for each"):
        vb.Alignment.from_rows(["AC", "AD"], ["a"])
    with pytest.raises(vb.FormatError, match="shape of the rows"):
        vb.Alignment.from_rows(["AC"], residue_notes={"PP": np.zeros((1, 3), np.uint8)})
