"""A part of `benchmarks/profiles.py agreement`."""

from itertools import islice

import numpy as np
import pyhmmer
import pytest

import viterbio as vb
from benchmarks.profile_agreement import checks, digitize, hmmalign_a2m, hmmer_hits, our_hits, placements

LEAST = {
    "HMMER's hits at E ≤ 1e-5 found": 0.99,
    "hits at E ≤ 1e-5 that HMMER finds": 0.99,
    "scores within 0.1 bit": 0.85,
    "scores within 3 bits": 0.99,
    "envelopes within 5 residues": 0.9,
}


@pytest.fixture(scope="module")
def sample(shared):
    path = shared / "data/proteins/profiles/pfam35_sample.hmm.gz"
    with pyhmmer.plan7.HMMFile(path) as file:
        hmms = list(islice(file, 40))
    proteins = list(vb.read_sequences(shared / "data/proteins/proteomes/ecoli_k12.faa.gz"))
    return hmms, list(islice(vb.read_profiles(path), 40)), proteins, hmmer_hits(hmms, proteins, cpus=1)


def test_search_agrees_with_hmmer(sample):
    _, profiles, proteins, theirs = sample
    results = checks(theirs, our_hits(vb.search_profiles(profiles, proteins)))
    for measure, least in LEAST.items():
        assert len(results[measure]) > 50
        assert np.mean(results[measure]) >= least, measure


def test_scan_has_the_evalues_of_hmmscan(sample):
    hmms, profiles, proteins, theirs = sample
    names = {name for (_, name), hit in theirs.items() if 1e-40 < hit.evalue < 1e-5}
    chosen = [record for record in proteins if record.name in names]
    ours = {
        (hit.profile.name, one.target.name): hit
        for one in vb.scan_profiles(profiles, chosen)
        for hit in one.hits
    }
    ratios = []
    for hits in pyhmmer.hmmscan(digitize(chosen), hmms, cpus=1):
        mine, best = ours[hits[0].name, hits.query.name], hits[0].best_domain
        ratios.append(
            [
                mine.evalue / hits[0].evalue,
                min(one.conditional_evalue for one in mine.domains) / best.c_evalue,
            ]
        )
    assert len(ratios) > 20
    assert np.median(ratios, axis=0) == pytest.approx([1, 1], rel=0.02)


def test_align_agrees_with_hmmalign(sample, tmp_path):
    hmms, profiles, proteins, theirs = sample
    same = []
    for hmm, profile in zip(hmms, profiles, strict=True):
        if members := [record for record in proteins if (hmm.name, record.name) in theirs]:
            vb.write_alignment(vb.align_to_profile(profile, members), tmp_path / "ours.a2m")
            texts = (hmmalign_a2m(hmm, members), (tmp_path / "ours.a2m").read_text())
            same += np.equal(*(np.concatenate(placements(text)) for text in texts)).tolist()
    assert len(same) > 10_000
    assert np.mean(same) >= 0.99
