"""HMMER's own scores go through our thresholds and tables, so the results must be exactly HMMER's."""

import io
import math
from itertools import islice

import numpy as np
import pyhmmer
import pytest

import viterbio as vb
from benchmarks.profile_agreement import digitize
from viterbio.profiles.formats.hmmer_tables import format_domain_table, format_hit_table
from viterbio.profiles.hits import Domain, Family, Hit, Regions, Target, Trace
from viterbio.profiles.thresholds import Thresholds, report

NO_TRACE = Trace("", np.empty(0, np.uint8), np.empty(0, np.float32), np.empty(0, bool))
CASES = [
    ({}, {}),
    ({"evalue": 1e-4, "domain_evalue": 1e-3}, {"E": 1e-4, "domE": 1e-3}),
    ({"score": 15, "domain_score": 8}, {"T": 15, "domT": 8}),
    ({"include_evalue": 1e-9, "include_domain_evalue": 0.5}, {"incE": 1e-9, "incdomE": 0.5}),
    ({"include_score": 30, "include_domain_score": -1}, {"incT": 30, "incdomT": -1}),
    ({"evalue": 1e-6, "domain_evalue": 1e-9}, {"E": 1e-6, "domE": 1e-9}),
    ({"comparisons": 1e7, "domain_comparisons": 3e4}, {"Z": 1e7, "domZ": 3e4}),
    ({"cutoff": "GA"}, {"bit_cutoffs": "gathering"}),
    ({"cutoff": "TC"}, {"bit_cutoffs": "trusted"}),
    ({"cutoff": "NC"}, {"bit_cutoffs": "noise"}),
]


@pytest.fixture(scope="module")
def sample(shared):
    """Each of twelve profiles, with the proteins and all that HMMER's filters let through."""
    data = shared / "data/proteins"
    proteins = digitize(islice(vb.read_sequences(data / "proteomes/ecoli_k12.faa.gz"), 1500))
    with pyhmmer.plan7.HMMFile(data / "profiles/pfam35_sample.hmm.gz") as file:
        hmms = [hmm for hmm in islice(file, 40) if hmm.M < 150][:12]
    return hmms, proteins, list(pyhmmer.hmmsearch(hmms, proteins, cpus=1, E=1e9))


def as_ours(found):
    hmm = found.query
    cutoffs = {"GA": hmm.cutoffs.gathering, "TC": hmm.cutoffs.trusted, "NC": hmm.cutoffs.noise}
    family = Family(0, hmm.name, hmm.accession, hmm.description, hmm.M, hmm.consensus, cutoffs)
    table = io.BytesIO()
    found.write(table, header=False)
    for number, (hit, line) in enumerate(zip(found, table.getvalue().splitlines(), strict=True)):
        domains = [
            Domain(
                *(one.alignment.target_from - 1, one.alignment.target_to),
                *(one.alignment.hmm_from - 1, one.alignment.hmm_to, one.env_from - 1, one.env_to),
                *(one.score, one.bias, math.log(one.pvalue), 0.0, NO_TRACE),
            )
            for one in hit.domains
        ]
        regions = Regions(float(line.split()[10]), *map(int, line.split()[11:15]))
        target = Target(number, hit.name, "", hit.length)
        yield Hit(family, target, ".", hit.score, hit.bias, math.log(hit.pvalue), regions, domains)


def fields(table):
    """The lines' fields, but for a domain's mean posterior, which pyhmmer gives only as text."""
    return [line.split()[:21] + line.split()[22:] for line in table.splitlines() if line[:1] != b"#"]


@pytest.mark.parametrize(("ours", "theirs"), CASES, ids=lambda case: "-".join(case) or "defaults")
def test_the_same_is_reported_and_included_in_the_same_order_and_layout(sample, ours, theirs):
    hmms, proteins, everything = sample
    count = 0
    for found, expected in zip(everything, pyhmmer.hmmsearch(hmms, proteins, cpus=1, **theirs), strict=True):
        hits = report(as_ours(found), len(proteins), Thresholds(**ours))
        assert [
            (hit.target.name, hit.included, [(one.reported, one.included) for one in hit.domains])
            for hit in hits
        ] == [
            (hit.name, hit.included, [(one.reported, one.included) for one in hit.domains])
            for hit in expected.reported
        ]
        for layout, write in {"targets": format_hit_table, "domains": format_domain_table}.items():
            table = io.BytesIO()
            expected.write(table, format=layout, header=False)
            assert fields(b"".join(write(hits))) == fields(table.getvalue())
        count += len(hits)
    assert count >= 5


def test_of_two_domains_with_one_alignment_the_weaker_is_hidden():
    domains = [
        Domain(5, 30, 0, 25, first, 33, score, 0, -score, 1, NO_TRACE) for first, score in [(0, 20), (4, 22)]
    ]
    family, target = Family(0, "f", "", "", 25, "", {}), Target(0, "t", "", 40)
    (hit,) = report([Hit(family, target, ".", 25, 0, -25, Regions(1, 1, 1, 1, 2), domains)], 1, Thresholds())
    assert [(one.reported, one.included) for one in hit.domains] == [(False, False), (True, True)]


@pytest.mark.parametrize("bad", [{"evalue": 0}, {"score": math.nan}, {"comparisons": -1}, {"cutoff": "ga"}])
def test_a_senseless_threshold_is_refused(bad):
    with pytest.raises(vb.ViterbioError, match=next(iter(bad))):
        Thresholds(**bad)
