import io
import re

import numpy as np
import pyhmmer
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from pyhmmer import easel, plan7

import viterbio as vb
from viterbio.profiles.formats.hmmer3 import format_profile

TOY = ["MKWCHEYPFDGRNWCQHMYT", "MKWCHDYPFEGRNWCQHMYS", "MRWCHEYPYDGKNWCEHMYT"]
AMINO = easel.Alphabet.amino()


def as_hmmer(profile):
    return plan7.HMMFile(io.BytesIO(format_profile(profile))).read()


def hmmbuild(path, alphabet, **options):
    with easel.MSAFile(
        path, digital=True, alphabet=alphabet, format="a2m" if "a2m" in path.name else None
    ) as file:
        msa = file.read()
    msa.name = "theirs"
    return plan7.Builder(alphabet, **options).build_msa(msa, plan7.Background(alphabet))[0]


def max_length(hmm):
    hmm.write(text := io.BytesIO())
    return re.findall(rb"MAXL .*", text.getvalue())


def assert_same(ours, theirs):
    assert ours.M == theirs.M
    for name in ("match_emissions", "insert_emissions", "transition_probabilities", "composition"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4, err_msg=name)
    np.testing.assert_allclose(*(hmm.evalue_parameters.as_vector() for hmm in (ours, theirs)), atol=0.05)
    assert (max_length(ours), ours.reference) == (max_length(theirs), theirs.reference)


def test_shared_alignments_give_hmmbuilds_profiles(shared):
    folder = shared / "data/proteins"
    paths = [*folder.glob("seeds/*"), *folder.glob("other_formats/*")]
    assert len(paths) == 24
    for path in paths:
        (alignment,) = vb.read_alignments(path)
        for hand in {False, "RF" in alignment.column_notes}:
            ours = as_hmmer(vb.build_profile(alignment, hand=hand))
            assert ours.alphabet.is_amino() != path.name.startswith(("dna", "rna"))
            theirs = hmmbuild(path, ours.alphabet, architecture="hand" if hand else "fast")
            assert_same(ours, theirs)
            assert (ours.checksum, ours.consensus) == (theirs.checksum, theirs.consensus)


@pytest.mark.parametrize("seed", range(20))
def test_fragments_ambiguity_and_masks_count_as_in_hmmbuild(seed, tmp_path):
    random = np.random.default_rng(seed)
    letters, alphabet = (
        ("ACDEFGHIKLMNPQRSTVWYXBZU", AMINO) if seed % 2 else ("ACGTACGTNRY", easel.Alphabet.dna())
    )
    rows = np.where(
        random.random((12, 40)) < 0.4,
        random.choice(list(letters), (12, 40)),
        random.choice(list(letters), 40),
    )
    rows[random.random(rows.shape) < random.choice([0.1, 0.7], 40, p=[0.7, 0.3])] = "-"
    for row in rows[:5]:
        row[: random.integers(20)] = row[random.integers(25, 41) :] = random.choice(["-", "~"])
    notes = {"MM": "." * 10 + "m" * 5 + "." * 25} if seed % 4 < 2 else {}
    alignment = vb.Alignment.from_rows(map("".join, rows), column_notes=notes)
    vb.write_alignment(alignment, tmp_path / "in.sto")
    options = {"symfrac": 0.41, "fragthresh": 0.36, "seed": seed} if seed % 3 else {}
    ours = vb.build_profile(alignment, alphabet="protein" if seed % 2 else "dna", **options)
    theirs = hmmbuild(tmp_path / "in.sto", alphabet, **options)
    np.testing.assert_allclose(ours.match, np.asarray(theirs.match_emissions)[1:], atol=1e-4)
    np.testing.assert_allclose(ours.transitions, theirs.transition_probabilities, atol=1e-4)
    if not notes:  # HMMER calibrates before it masks.
        assert_same(as_hmmer(ours), theirs)


def test_hmmer_finds_the_same_hits_with_our_profiles(shared):
    folder = shared / "data/proteins"
    with easel.SequenceFile(folder / "proteomes/yeast_s288c.faa.gz", digital=True, alphabet=AMINO) as file:
        proteins = file.read_block()
    for path in (folder / f"seeds/{name}.sto" for name in ("RRM_1", "Cyclin_N", "3Beta_HSD")):
        profiles = [as_hmmer(vb.build_profile(next(vb.read_alignments(path)))), hmmbuild(path, AMINO)]
        ours, theirs = (
            {hit.name: hit.score for hit in hits} for hits in pyhmmer.hmmsearch(profiles, proteins, cpus=1)
        )
        assert len(theirs) > 5
        assert ours == pytest.approx(theirs, abs=0.01)


def test_the_toy_family_scores_its_first_member():
    target = easel.TextSequence(name="S", sequence=TOY[0]).digitize(AMINO)
    (hits,) = pyhmmer.hmmsearch([as_hmmer(vb.build_profile(vb.Alignment.from_rows(TOY)))], [target], cpus=1)
    assert hits[0].score == pytest.approx(64.5, abs=0.05)


@pytest.mark.parametrize(
    "text", [TOY[0] + "XBZU", "ACGTTGCAGGCTAGCTAGCNRATCGATT", "ACGUUGCAGGCUAGCUAGCAUCGAUU"]
)
def test_one_sequence_gives_phmmers_profile(text):
    ours = as_hmmer(vb.build_profile_from_sequence(SeqRecord(Seq(text.lower() + "-*"), id="query")))
    query = easel.TextSequence(name="query", sequence=text).digitize(ours.alphabet)
    theirs = plan7.Builder(ours.alphabet).build(query, plan7.Background(ours.alphabet))[0]
    assert_same(ours, theirs)
    # The case that HMMER gives an ambiguous letter differs from run to run.
    plain = ours.alphabet.symbols[: ours.alphabet.K]
    expected = "".join(letter if letter.upper() in plain else letter.lower() for letter in theirs.consensus)
    assert (ours.name, ours.consensus) == ("query", expected)


@pytest.mark.parametrize("rows", [["W"], ["XXXX", "XXXX"], ["MKW", "---"], ["MK*", "MR*"], ["A" * 300] * 50])
def test_odd_alignments_give_profiles_that_hmmer_accepts(rows):
    profile = vb.build_profile(vb.Alignment.from_rows(rows), alphabet="protein")
    as_hmmer(profile).validate()
    assert len(profile) == len(rows[0].rstrip("*"))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["GATTACA", "GATTACA"], {}, "protein or nucleotide"),
        (["---", "---"], {}, "no residues"),
        (["MKEL", "MK?L"], {}, "row 'seq2', position 3: '\\?'"),
        (TOY, {"alphabet": "dna"}, "'E' is not a dna letter"),
        (TOY, {"hand": True}, "RF line"),
        (["EL-F", "-LE-", "E-EF"], {"symfrac": 1, "fragthresh": 0}, "Lower --symfrac"),
        (["E" * 100_001], {}, "100,001"),
    ],
)
def test_unusable_alignments_are_refused(rows, options, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.build_profile(vb.Alignment.from_rows(rows), **options)
