import gzip
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pyhmmer import plan7

import viterbio as vb
from viterbio.profiles.formats.hmmer3 import format_profile, split_profiles

PFAM = Path(__file__).parents[2] / "examples/pfam.hmm"
TEXT = PFAM.read_bytes()
LINES = TEXT.split(b"\n")
FIRST_NODE = next(number for number, line in enumerate(LINES) if line.startswith(b"      1 "))


def read(text, tmp_path):
    (tmp_path / "in.hmm").write_bytes(text)
    return list(vb.read_profiles(tmp_path / "in.hmm"))


def without_version(text):
    return re.sub(rb"HMMER3/f.*", b"", text)


def test_numbers_are_those_that_hmmer_reads():
    with plan7.HMMFile(PFAM) as file:
        for ours, theirs in zip(vb.read_profiles(PFAM), file, strict=True):
            assert (ours.name, ours.accession, ours.consensus) == (
                theirs.name,
                theirs.accession,
                theirs.consensus,
            )
            assert ours.match == pytest.approx(np.asarray(theirs.match_emissions)[1:], rel=1e-5)
            assert ours.insert == pytest.approx(np.asarray(theirs.insert_emissions), rel=1e-5)
            assert ours.transitions == pytest.approx(np.asarray(theirs.transition_probabilities), rel=1e-5)
            assert ours.cutoffs["GA"] == pytest.approx(theirs.cutoffs.gathering)
            assert ours.calibration.forward.location == pytest.approx(theirs.evalue_parameters.f_tau)


def test_writing_gives_back_the_pfam_sample(shared, tmp_path):
    sample = shared / "data/proteins/profiles/pfam35_sample.hmm.gz"
    vb.write_profiles(vb.read_profiles(sample), tmp_path / "out.hmm")
    assert without_version((tmp_path / "out.hmm").read_bytes()) == without_version(
        gzip.decompress(sample.read_bytes())
    )


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(TEXT.replace(b"\n", b"\r\n"), id="crlf"),
        pytest.param(b"\xef\xbb\xbf" + TEXT.replace(b"//\nH", b"//\n\xef\xbb\xbfH"), id="boms"),
        pytest.param(b"\n# mine\n" + TEXT.replace(b"\n", b" \n\n"), id="blank lines"),
        pytest.param(re.sub(rb" {2,}", b"\t", TEXT), id="tabs"),
        pytest.param(re.sub(rb"(?m)^ +", b"", TEXT), id="no indents"),
        pytest.param(re.sub(rb"(\.\d{4})0\b", rb"\1", TEXT), id="shorter numbers"),
        pytest.param(TEXT.replace(b" 0.00000", b" -0.00000"), id="negative zero"),
        pytest.param(TEXT.rstrip(), id="no last newline"),
        pytest.param(gzip.compress(TEXT), id="gzip"),
    ],
)
def test_layout_does_not_matter(text, tmp_path):
    assert without_version(b"".join(map(format_profile, read(text, tmp_path)))) == without_version(TEXT)


@pytest.mark.parametrize("block", [64, 1000, TEXT.index(b"//") + 1, TEXT.index(b"//") + 2])
def test_blocks_may_end_anywhere(block, monkeypatch):
    monkeypatch.setattr("viterbio.profiles.formats.hmmer3._BLOCK_BYTES", block)
    texts = list(split_profiles(PFAM))
    assert b"".join(text.text + b"\n" for text in texts) == TEXT
    assert [text.line for text in texts] == [
        n for n, line in enumerate(LINES, 1) if line.startswith(b"HMMER")
    ]


def test_an_older_format_and_unknown_tags(tmp_path):
    old = re.sub(rb"(?m)( \d+) \S (\S) \S (\S)$", rb"\1 \2 \3", TEXT.replace(b"HMMER3/f", b"HMMER3/b"))
    old = re.sub(rb"(?m)^(CONS|MM|  COMPO) .*\n", b"", old).replace(b"NSEQ", b"SM    see http://x//y\nNSEQ")
    for ours, usual in zip(read(old, tmp_path), vb.read_profiles(PFAM), strict=True):
        assert (ours.consensus, ours.structure) == (usual.consensus, usual.structure)
        assert ours.composition == pytest.approx(usual.composition, abs=1e-5)
        assert b"\nSM    see http://x//y\n" in format_profile(ours)


@pytest.mark.parametrize(
    ("index", "pattern", "new", "message"),
    [
        (4, rb"\d+", b"many", "'many' is not a value for LENG"),
        (4, rb"\d+", b"9999999999", "1 to 100,000 nodes"),
        (5, rb"amino", b"dice", "amino, DNA or RNA"),
        (FIRST_NODE - 5, rb"A ", b"B ", "symbols must be"),
        (FIRST_NODE, rb"\d\.\d+", b"nan", "found 'nan'"),
        (FIRST_NODE, rb"\d\.\d+", b"-1.00000", "not negative"),
        (FIRST_NODE, rb"\d\.\d+", b"0.00001", "do not sum to 1"),
        (FIRST_NODE, rb" \S$", b"", "4 single characters"),
        (FIRST_NODE + 1, rb" \S+$", b"", "found the end of the line"),
        (FIRST_NODE + 2, rb"$", b" 1.0", "expected the end of the line"),
        (FIRST_NODE + 3, rb"2", b"3", "line of node 2"),
    ],
)
def test_damage_names_its_line(index, pattern, new, message, tmp_path):
    lines = [*LINES[:index], re.sub(pattern, new, LINES[index], count=1), *LINES[index + 1 :]]
    with pytest.raises(vb.FormatError, match=f"in.hmm, line {len(LINES) + index}\\b.*{message}"):
        read(TEXT + b"\n".join(lines), tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\n", "no profiles"),
        (TEXT[:-500], "no closing //"),
        (TEXT.replace(b"//\n", b"", 1), "expected // after node 60"),
        (TEXT.replace(b"LENG  60", b"LENG  61"), "ends before node 61"),
        (b"HMMER3/a  [3.0]\nNAME  old\n//\n", "hmmconvert"),
        (b"\xba\xed\xed\xe8\x00\x01", "binary profile"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (b">p\nMKV\n", "holds sequences"),
        (b"# STOCKHOLM 1.0\na AC\n//\n", "profile build"),
    ],
    ids=range(9),
)
def test_other_files_get_advice(text, message, tmp_path):
    with pytest.raises(vb.FormatError, match=message):
        read(text, tmp_path)


def test_random_damage_is_refused_or_leaves_a_valid_profile(tmp_path):
    random, first, refused = np.random.default_rng(0), TEXT[: TEXT.index(b"//") + 3], 0
    for _ in range(500):
        start = random.choice(
            [random.integers(900), random.integers(len(first)), len(first) - random.integers(90)]
        )
        junk = bytes(random.choice(list(b"\n /*-.09Cx\0\xff"), random.integers(4)).tolist())
        try:
            profiles = read(first[:start] + junk + first[start + random.integers(12) :], tmp_path)
        except vb.FormatError:
            refused += 1
        else:
            assert len(replace(profiles[0])) == 60
    assert refused > 250


def test_profiles_and_their_texts_pickle_and_stay_read_only():
    text = pickle.loads(pickle.dumps(next(split_profiles(PFAM))))
    assert (text.name, len(text), text.alphabet.name, len(text.cutoffs)) == ("Glutaredoxin", 60, "protein", 3)
    profile = pickle.loads(pickle.dumps(text.parse()))
    assert format_profile(profile) == format_profile(text.parse())
    with pytest.raises(ValueError, match="read-only"):
        profile.match[0, 0] = 1
    with pytest.raises(TypeError, match="read-only"):
        profile.cutoffs["GA"] = (0, 0)


@pytest.mark.parametrize(
    "change",
    [
        {"match": np.full((60, 4), 0.25)},
        {"match": np.full((60, 20), np.nan)},
        {"match": np.empty((0, 20))},
        {"insert": np.full((60, 20), 0.05)},
        {"transitions": np.ones((61, 7))},
        {"composition": np.full(4, 0.25)},
        {"columns": [1, 2]},
        {"alphabet": ["a", "b"]},
        {"consensus": "short"},
        {"name": "two words"},
        {"description": "two\nlines"},
        {"cutoffs": {"GA": (1.0,)}},
    ],
)
def test_a_profile_refuses_what_does_not_fit(change):
    with pytest.raises(vb.ModelError, match=next(iter(change))[:4] + "|nodes"):
        replace(next(vb.read_profiles(PFAM)), **change)
