"""A translated search against a plain translation of the six frames."""

import random
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement, translate

import viterbio as vb
from viterbio.profiles import translation
from viterbio.profiles.translation import TranslatedTargets
from viterbio.sequences.alphabet import PROTEIN

GRXC = "MANVEIYTKETCPYCHRAKALLSSKGVSFQELPIDGNAAKREEMIKRSGRTTVPQIFIDAQHIGGCDDLYALDARGGLDPLLK"
CODON_OF = {letter: codon for codon, letter in standard_dna_table.forward_table.items()}
GENE = "".join(map(CODON_OF.get, GRXC))


def noise(seed, length, letters="ACGT"):
    return "".join(random.Random(seed).choices(letters, k=length))


def plain_frames(records, code=1):
    """Return the protein of each (record, strand, start, end)."""
    frames = {}
    for number, dna in enumerate(records):
        for strand, text in (("+", dna), ("-", reverse_complement(dna))):
            for phase in range(3):
                codons = re.findall("...", text[phase:])
                protein = "".join("*" if codon == "NNN" else translate(codon, code) for codon in codons)
                for run in re.finditer(r"[^*]+", re.sub("[BZJ]", "X", protein)):
                    start, end = phase + 3 * run.start(), phase + 3 * run.end()
                    if len(run[0]) >= 20 or "*" not in protein:
                        place = (start, end) if strand == "+" else (len(dna) - end, len(dna) - start)
                        frames[number, strand, *place] = run[0]
    return frames


@pytest.mark.parametrize("code", [1, 2, 4, 6])
@pytest.mark.parametrize("capacity", [9, 1000])
def test_frames_are_those_of_a_plain_translation(code, capacity, monkeypatch):
    monkeypatch.setattr(translation, "_BLOCK_FRAMES", capacity)
    records = [noise(length, length) for length in (1, 2, 3, 4, 5, 50, 61, 62, 150, 2000)]
    records += [noise(1, 900, "ACGT" * 9 + "NRY"), GENE + "N" * 100 + GENE, "N" * 70]
    found, count = {}, 0
    for block in TranslatedTargets(records, code).blocks:
        windows, count = block.windows.get(), count + block.n_targets
        for index in range(len(windows)):
            _, record, strand, frame = windows.target(index)
            protein = "".join(PROTEIN.letters[residue] for residue in windows.residues(index))
            found[record.number, strand, frame.start, frame.end] = protein
            assert record.length == len(records[record.number])
    assert found == plain_frames(records, code)
    assert count == len(found)


@pytest.fixture
def contigs():
    return {
        "plus": noise(1, 301) + GENE + noise(2, 200),
        "both": noise(3, 11_000) + reverse_complement(GENE) + noise(4, 500) + GENE,
        "read": GENE[10:130],
    }


def test_hits_are_those_of_the_frames_as_proteins(contigs):
    frames = plain_frames(list(contigs.values()))
    places, query = list(frames), {"GrxC": GRXC}
    expected = {
        places[hit.target.number]: hit.evalue for hit in vb.search_profiles(query, list(frames.values()))
    }
    hits = vb.search_profiles(query, contigs, translate=True)
    found = {(hit.target.number, hit.strand, hit.frame.start, hit.frame.end): hit.evalue for hit in hits}
    assert found == pytest.approx(expected, rel=1e-6, abs=0)
    assert sorted(hit.target.name for hit in hits if hit.included) == ["both", "both", "plus", "read"]
    for hit in hits:
        for domain in hit.domains:
            bases = contigs[hit.target.name][domain.start : domain.end]
            coding = bases if hit.strand == "+" else reverse_complement(bases)
            assert translate(coding) == domain.trace.residues


def test_a_scan_counts_profiles_and_the_frames_of_each_record(contigs):
    profile = vb.build_profile_from_sequence(GRXC)
    found = vb.scan_profiles([profile], contigs, translate=True)
    assert [[hit.strand for hit, _ in one.domains] for one in found] == [["+"], ["-", "+"], ["+"]]
    for one in found:
        alone = vb.search_profiles([profile], [contigs[one.target.name]], translate=True)
        assert one.hits[0].evalue == pytest.approx(alone[0].evalue, rel=1e-9, abs=0)


def test_alignments_are_numbered_in_bases(tmp_path):
    gene = reverse_complement(GENE + GENE[:150])
    hits = vb.search_profiles([GRXC + GRXC[:50]], {"dna": "A" + gene}, translate=True)
    vb.write_hits(hits[:1], tmp_path / "hits.txt", "alignments")
    lines = re.findall(r"dna +(\d+) [A-Z]+ (\d+)", (tmp_path / "hits.txt").read_text())
    assert lines == [("400", "161"), ("160", "2")]
    assert vb.align_hits(hits)[0].names == ("dna/400-2",)


def test_the_genetic_code_decides_where_a_frame_ends():
    protein = GRXC[:40] + "W" + GRXC[40:]
    dna = [GENE[:120] + "TGA" + GENE[120:]]
    lengths = [
        sorted(
            hit.frame.end - hit.frame.start
            for hit in vb.search_profiles([protein], dna, **settings)
            if hit.included
        )
        for settings in ({"translate": True}, {"translate": True, "genetic_code": 4})
    ]
    assert lengths == [[120, 129], [252]]


def test_workers_and_iteration(contigs):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        (rounds,) = vb.iterate_search([GRXC], contigs, translate=True, executor=executor)
    assert [len(one.new) for one in rounds] == [4, 0]


@pytest.mark.parametrize(
    ("query", "settings", "message"),
    [
        (GENE, {"translate": True}, "for protein queries"),
        (GRXC, {"genetic_code": 4}, "needs translate"),
        (GRXC, {"translate": True, "genetic_code": 99}, "not one of NCBI's"),
    ],
)
def test_refusals(query, settings, message):
    with pytest.raises(vb.ViterbioError, match=message):
        vb.search_profiles([query], [GENE], **settings)
