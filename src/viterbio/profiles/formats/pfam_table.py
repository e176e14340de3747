"""HMMER's --pfamtblout, which starts anew for each query."""

from collections.abc import Iterator, Sequence

from viterbio.profiles.hits import Hit


def pfam_lines(hits: Sequence[Hit], *, scan: bool = False) -> Iterator[str]:
    """Yield one query's hits, and then all their domains, each list best first."""
    subjects = [hit.profile if scan else hit.target for hit in hits]
    width = max([20, *(len(subject.name) for subject in subjects)])
    yield "# Sequence scores\n# ---------------\n#\n"
    yield f"{'# name':{width}}    bits   E-value   n   exp  bias    description\n"
    yield f"# {'-' * 19:>{width - 1}} ------ --------- --- ----- -----    {'-' * 21}\n"
    for hit, subject in zip(hits, subjects, strict=True):
        yield (
            f"{subject.name:{width}}  {hit.score_bits:6.1f} {hit.evalue:9.2g} {len(hit.domains):3} "
            f"{hit.regions.expected:5.1f} {hit.bias_bits:5.1f}    {subject.description or '-'}\n"
        )
    yield "\n# Domain scores\n# -------------\n#\n"
    spans = "env-st env-en ali-st ali-en hmm-st hmm-en"
    yield f"{'#  name':{width}}    bits   E-value   hit  bias {spans}     description\n"
    yield f"# {'-' * 19:>{width - 1}} ------ --------- ----- -----{' ------' * 6}      {'-' * 21}\n"
    rows = [
        (subject, number, domain)
        for hit, subject in zip(hits, subjects, strict=True)
        for number, domain in enumerate((one for one in hit.domains if one.reported), 1)
    ]
    for subject, number, one in sorted(rows, key=lambda row: (row[2].log_p, row[0].name)):
        yield (
            f"{subject.name:{width}}  {one.score_bits:6.1f} {one.evalue:9.2g} {number:5} "
            f"{one.bias_bits:5.1f} {one.envelope_start + 1:6} {one.envelope_end:6} {one.start + 1:6} "
            f"{one.end:6} {one.node_start + 1:6} {one.node_end:6}     {subject.description or '-'}\n"
        )
