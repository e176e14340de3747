"""How closely two profile searches, or two alignments to a profile, agree. The tests use this too."""

import io
from typing import NamedTuple

import pyhmmer

STRONG = 1e-5


class Found(NamedTuple):
    """A reported hit, with the envelopes of its reported domains."""

    evalue: float
    score: float
    bias: float
    envelopes: list[tuple[int, int]]


def digitize(records):
    amino = pyhmmer.easel.Alphabet.amino()
    texts = (pyhmmer.easel.TextSequence(name=one.name, sequence=one.sequence.decode()) for one in records)
    return pyhmmer.easel.DigitalSequenceBlock(amino, (text.digitize(amino) for text in texts))


def hmmer_hits(hmms, records, **options):
    return {
        (hits.query.name, hit.name): Found(
            hit.evalue, hit.score, hit.bias, [(one.env_from - 1, one.env_to) for one in hit.domains.reported]
        )
        for hits in pyhmmer.hmmsearch(hmms, digitize(records), **options)
        for hit in hits.reported
    }


def our_hits(hits):
    return {
        (hit.profile.name, hit.target.name): Found(
            hit.evalue,
            hit.score_bits,
            hit.bias_bits,
            [(one.envelope_start, one.envelope_end) for one in hit.domains if one.reported],
        )
        for hit in hits
    }


def envelope_shifts(reference, other):
    """For each of a hit's envelopes in `reference`, how far the worse end of the nearest in `other` lies."""
    return [
        min((max(abs(start - first), abs(end - last)) for first, last in other.envelopes), default=10**6)
        for start, end in reference.envelopes
    ]


def checks(reference, other):
    """Return, for each measure of agreement, whether each case meets it."""
    common = [(reference[key], other[key]) for key in reference.keys() & other.keys()]
    gaps = [abs(first.score - second.score) for first, second in common]
    return {
        "HMMER's hits at E ≤ 1e-5 found": [
            key in other for key in reference if reference[key].evalue <= STRONG
        ],
        "hits at E ≤ 1e-5 that HMMER finds": [
            key in reference for key in other if other[key].evalue <= STRONG
        ],
        "scores within 0.1 bit": [gap <= 0.1 for gap in gaps],
        "scores within 3 bits": [gap <= 3 for gap in gaps],
        "envelopes within 5 residues": [shift <= 5 for pair in common for shift in envelope_shifts(*pair)],
        "all of HMMER's hits found": [key in other for key in reference],
        "all hits that HMMER finds": [key in reference for key in other],
    }


def hmmalign_a2m(hmm, records):
    text = io.BytesIO()
    pyhmmer.hmmalign(hmm, digitize(records), cpus=1, all_consensus_cols=True).write(text, "a2m")
    return text.getvalue().decode()


def placements(a2m):
    """Return, for each row, the node of each residue, counted from 1, or 0 where it is in no match state."""
    rows = []
    for entry in a2m.split("\n>"):
        node, places = 0, []
        for letter in "".join(entry.splitlines()[1:]).replace(".", ""):
            node += not letter.islower()
            if letter != "-":
                places.append(0 if letter.islower() else node)
        rows.append(places)
    return rows
