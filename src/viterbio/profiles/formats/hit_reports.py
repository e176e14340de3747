"""The hits of profiles as TSV, GFF3, BED or alignments. Except in BED, positions count from 1, inclusive."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np

from viterbio.formats.output import encode_lines
from viterbio.formats.rows import Choices, Intervals
from viterbio.formats.tsv import escape
from viterbio.profiles.hits import DELETE, INSERT, Domain, Hit

Rows: TypeAlias = Iterable[tuple[Hit, Domain | None]]

_DOMAIN_COLUMNS = (
    *("start", "end", "domain_evalue", "conditional_evalue", "domain_score", "domain_bias"),
    *("envelope_start", "envelope_end", "profile_start", "profile_end", "accuracy"),
)
COLUMNS = (
    *("target", "profile", "accession", "evalue", "score", "bias", "strand", *_DOMAIN_COLUMNS, "significant"),
    *("target_number", "target_length", "profile_length", "profile_description", "description"),
)
_ALIGNMENT_WIDTH = 80
_CONFIDENCE_MARKS = np.frombuffer(b"0123456789*", np.uint8)


def format_tsv(rows: Rows) -> Iterator[bytes]:
    """Yield a header and a line for each row."""
    return encode_lines(chain(["\t".join(COLUMNS) + "\n"], (_tsv_line(*row) for row in rows)))


def _tsv_line(hit: Hit, domain: Domain | None) -> str:
    target, profile = hit.target, hit.profile
    if domain is None:
        middle = "\t" * len(_DOMAIN_COLUMNS) + ("yes" if hit.included else "no")
    else:
        middle = (
            f"{domain.start + 1}\t{domain.end}\t{domain.evalue:.2g}\t{domain.conditional_evalue:.2g}\t"
            f"{domain.score_bits:.1f}\t{domain.bias_bits:.1f}\t{domain.envelope_start + 1}\t"
            f"{domain.envelope_end}\t{domain.node_start + 1}\t{domain.node_end}\t{domain.accuracy:.2f}\t"
            f"{'yes' if domain.included else 'no'}"
        )
    return (
        f"{escape(target.name)}\t{escape(profile.name)}\t{escape(profile.accession)}\t{hit.evalue:.2g}\t"
        f"{hit.score_bits:.1f}\t{hit.bias_bits:.1f}\t{hit.strand}\t{middle}\t{target.number + 1}\t"
        f"{target.length}\t{profile.length}\t{escape(profile.description)}\t{escape(target.description)}\n"
    )


def format_gff3(rows: Rows) -> Iterator[bytes]:
    """Yield a feature for each domain, scored by its E-value. A hit without a domain has no place to show."""
    from viterbio.formats.labels import gff3

    features = (
        gff3.format_feature(
            hit.target.name,
            _feature_type(hit),
            *(domain.start, domain.end, f"{domain.evalue:.2g}", hit.strand),
            {
                "ID": f"domain{number}",
                "Name": hit.profile.name,
                "Target": f"{hit.profile.name} {domain.node_start + 1} {domain.node_end}",
                "Note": hit.profile.description,
                "accession": hit.profile.accession,
                "bits": f"{domain.score_bits:.1f}",
                "significant": "" if domain.included else "no",
            },
        )
        for number, (hit, domain) in enumerate(rows, 1)
        if domain
    )
    return encode_lines(chain([gff3.HEADER.decode()], features))


def format_bed(rows: Rows) -> Iterator[bytes]:
    """Yield BED6 for each domain, in order of position. The score is in whole bits, from 0 to 1000."""
    from viterbio.formats.labels import bed

    placed = [(hit, domain) for hit, domain in rows if domain]
    placed.sort(key=lambda row: (row[0].target.number, row[1].start))
    columns = [(hit.target.name, hit.profile.name, hit.strand) for hit, _ in placed]
    records, names, strands = (Choices([row[k] for row in columns], np.arange(len(placed))) for k in range(3))
    starts, ends, scores = (
        np.array([(one.start, one.end, round(one.score_bits)) for _, one in placed], np.int64)
        .reshape(-1, 3)
        .T
    )
    return bed.format_stranded(Intervals(records, starts, ends), names, scores.clip(0, 1000), strands)


def _feature_type(hit: Hit) -> str:
    if hit.frame:
        return "translated_nucleotide_match"
    return "protein_hmm_match" if hit.strand == "." else "nucleotide_match"


def format_alignments(rows: Rows, *, wrap: bool = True) -> Iterator[bytes]:
    """Yield each domain as consensus, likeness, sequence and confidence, in the notation of HMMER."""
    return encode_lines(line + "\n" for hit, domain in rows for line in _paragraph(hit, domain, wrap))


def _paragraph(hit: Hit, domain: Domain | None, wrap: bool) -> Iterator[str]:
    yield f"{hit.profile.name} in {hit.target.name} {hit.target.description}".rstrip()
    if domain is None:
        yield f"{hit.score_bits:.1f} bits, E-value {hit.evalue:.2g}, with no domain that is reported\n"
        return
    strand = "" if hit.strand == "." else f", strand {hit.strand}"
    yield f"{domain.score_bits:.1f} bits, E-value {domain.evalue:.2g}{strand}\n"
    tracks = alignment_tracks(hit, domain)
    name_width = max(len(hit.profile.name), len(hit.target.name))
    number_width = len(str(max(domain.end, domain.node_end)))
    margin = " " * (name_width + number_width + 4)
    node = domain.node_start + 1
    place, direction = (domain.end, -1) if hit.strand == "-" else (domain.start + 1, 1)
    bases = 3 if hit.frame else 1

    def numbered(name: str, first: int, text: str, count: int, step: int) -> str:
        ends = (first, first + step * (count - 1)) if count else ("-", "-")
        return f"  {name:>{name_width}} {ends[0]:>{number_width}} {text} {ends[1]}"

    width = _ALIGNMENT_WIDTH if wrap else len(tracks[0])
    for first in range(0, len(tracks[0]), width):
        consensus, likeness, residues, confidence = (track[first : first + width] for track in tracks)
        steps = domain.trace.steps[first : first + width]
        n_nodes, n_residues = int((steps != INSERT).sum()), int((steps != DELETE).sum())
        yield numbered(hit.profile.name, node, consensus, n_nodes, 1)
        yield (margin + likeness).rstrip()
        yield numbered(hit.target.name, place, residues, bases * n_residues, direction)
        yield margin + confidence + "\n"
        node, place = node + n_nodes, place + direction * bases * n_residues


def alignment_tracks(hit: Hit, domain: Domain) -> list[str]:
    trace = domain.trace
    nodes = iter(hit.profile.consensus[domain.node_start : domain.node_end])
    residues = iter(trace.residues.upper())
    marks = _CONFIDENCE_MARKS.take((trace.posteriors * 10 + 0.5).astype(int), mode="clip").tobytes().decode()
    columns = []
    for step, favoured, mark in zip(trace.steps.tolist(), trace.favoured.tolist(), marks, strict=True):
        if step == INSERT:
            columns.append((".", " ", next(residues).lower(), mark))
        elif step == DELETE:
            columns.append((next(nodes, "x"), " ", "-", "."))
        else:
            node, residue = next(nodes, "x"), next(residues)
            columns.append(
                (node, node if node.upper() == residue else "+" if favoured else " ", residue, mark)
            )
    return ["".join(track) for track in zip(*columns, strict=True)]
