"""HMMER's --tblout and --domtblout: fields between spaces, of which only the last may hold spaces.

The query is the profile in a search and the sequence in a scan. Parsers allow a pair one line of --tblout and
one run of lines in --domtblout, so a sequence's hits go together. They also refuse a start beyond its end,
so the strand opens the description. The --tblout of loci is nhmmer's, which has none of these limits.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from viterbio.formats.output import encode_lines
from viterbio.profiles.hits import Domain, Hit

# Each column's heading and least width. Names are set to the left, which a negative width stands for.
_SCORES = (("score", 6), ("bias", 5))
_HIT_COLUMNS = (
    *(("target name", -20), ("accession", -10), ("query name", -20), ("accession", -10)),
    *2 * (("E-value", 9), *_SCORES),
    *(("exp", 5), *((name, 3) for name in ("reg", "clu", "ov", "env", "dom", "rep", "inc"))),
)
_DOMAIN_COLUMNS = (
    *(("target name", -20), ("accession", -10), ("tlen", 5)),
    *(("query name", -20), ("accession", -10), ("qlen", 5)),
    *(("E-value", 9), *_SCORES, ("#", 3), ("of", 3), ("c-Evalue", 9), ("i-Evalue", 9), *_SCORES),
    *3 * (("from", 5), ("to", 5)),
    ("acc", 4),
)
_LOCUS_COLUMNS = (
    *_HIT_COLUMNS[:4],
    *((name, 7) for name in ("hmmfrom", "hmm to", "alifrom", "ali to", "envfrom", "env to", "sq len")),
    *(("strand", 6), ("E-value", 9), *_SCORES),
)
# Headings over several columns: the text, the first column and how many.
_HIT_GROUPS = (("full sequence", 4, 3), ("best 1 domain", 7, 3), ("domain number estimation", 10, 8))
_DOMAIN_GROUPS = (
    *(("full sequence", 6, 3), ("this domain", 9, 6)),
    *(("hmm coord", 15, 2), ("ali coord", 17, 2), ("env coord", 19, 2)),
)


def format_hit_table(hits: Sequence[Hit], *, scan: bool = False) -> Iterator[bytes]:
    """Yield --tblout for hits that are grouped by query."""
    if hits and hits[0].is_locus:
        return format_locus_table(hits, scan=scan)
    return encode_lines(chain([HIT_HEADER], hit_lines(hits, scan=scan), _footer(scan)))


def format_locus_table(hits: Sequence[Hit], *, scan: bool = False) -> Iterator[bytes]:
    """Yield the --tblout of nhmmer, or of nhmmscan: a line for each locus."""
    columns = [("modlen" if scan and name == "sq len" else name, width) for name, width in _LOCUS_COLUMNS]
    return encode_lines(
        chain(_header(columns, ())[1:], (_locus_line(hit, scan) for hit in hits), _footer(scan))
    )


def format_domain_table(hits: Sequence[Hit], *, scan: bool = False) -> Iterator[bytes]:
    """Yield --domtblout for hits that are grouped by query."""
    return encode_lines(chain([DOMAIN_HEADER], domain_lines(hits, scan=scan), _footer(scan)))


def _pairs(hits: Iterable[Hit]) -> Iterator[list[Hit]]:
    pairs: dict[tuple[int, int], list[Hit]] = {}
    for hit in hits:
        pairs.setdefault((hit.profile.number, hit.target.number), []).append(hit)
    yield from pairs.values()


def _hit_line(pair: list[Hit], scan: bool) -> str:
    hit, domains = pair[0], [domain for hit in pair for domain in hit.domains]
    best = max(domains, key=lambda domain: domain.score_bits)
    expected, regions, clustered, overlaps, envelopes = (
        map(sum, zip(*(hit.regions for hit in pair), strict=True)) if len(pair) > 1 else hit.regions
    )
    target, query = _names(hit, scan)
    return (
        f"{target} {query} {_scores(hit)} {_scores(best)} {expected:5.1f} {regions:3} {clustered:3} "
        f"{overlaps:3} {envelopes:3} {len(domains):3} {sum(domain.reported for domain in domains):3} "
        f"{sum(domain.included for domain in domains):3} {_description(hit, scan)}\n"
    )


def _locus_line(hit: Hit, scan: bool) -> str:
    """On the minus strand, a start lies beyond its end."""
    (locus,), target, step = hit.domains, hit.profile if scan else hit.target, -1 if hit.strand == "-" else 1
    places = (
        *(locus.node_start + 1, locus.node_end),
        *(locus.start + 1, locus.end)[::step],
        *(locus.envelope_start + 1, locus.envelope_end)[::step],
        target.length,
    )
    return (
        f"{' '.join(_names(hit, scan))} {' '.join(f'{place:7}' for place in places)} {hit.strand:>4}   "
        f"{_scores(hit)}  {target.description or '-'}\n"
    )


def _domain_lines(pair: list[Hit], scan: bool) -> Iterator[str]:
    target, query = _names(pair[0], scan)
    lengths = (pair[0].target.length, pair[0].profile.length)
    names = f"{target} {lengths[scan]:5} {query} {lengths[not scan]:5}"
    reported = [(hit, domain) for hit in pair for domain in hit.domains if domain.reported]
    for number, (hit, domain) in enumerate(reported, 1):
        yield (
            f"{names} {_scores(hit)} {number:3} {len(reported):3} {domain.conditional_evalue:9.2g} "
            f"{_scores(domain)} {domain.node_start + 1:5} {domain.node_end:5} {domain.start + 1:5} "
            f"{domain.end:5} {domain.envelope_start + 1:5} {domain.envelope_end:5} {domain.accuracy:4.2f} "
            f"{_description(hit, scan)}\n"
        )


def _names(hit: Hit, scan: bool) -> tuple[str, str]:
    """Return the name and accession of the table's target, and those of its query."""
    sequence = f"{_word(hit.target.name):20} {'-':10}"
    profile = f"{_word(hit.profile.name):20} {_word(hit.profile.accession):10}"
    return (profile, sequence) if scan else (sequence, profile)


def _word(text: str) -> str:
    """Return one field, which cannot make its line a comment."""
    word = "_".join(text.split()) or "-"
    return "_" + word if word[0] == "#" else word


def _scores(scored: Hit | Domain) -> str:
    return f"{scored.evalue:9.2g} {scored.score_bits:6.1f} {scored.bias_bits:5.1f}"


def _description(hit: Hit, scan: bool) -> str:
    text = (hit.profile if scan else hit.target).description
    return (text or "-") if hit.strand == "." else f"strand={hit.strand} {text}".rstrip()


def _header(columns: Sequence[tuple[str, int]], groups: Sequence[tuple[str, int, int]]) -> list[str]:
    """Return three lines, as HMMER does: some scripts skip them by count."""
    spans = [abs(width) + 1 for _, width in columns]
    top = ""
    for text, first, count in groups:
        top = top.ljust(sum(spans[:first])) + f" {text} ".center(sum(spans[first : first + count]) - 1, "-")
    names = [name.ljust(-width) if width < 0 else name.rjust(width) for name, width in columns]
    names = [f"# {names[0][:-2]}", *names[1:], "description of target"]
    return [f"#{line[1:]}\n" for line in (top, " ".join(names), " ".join("-" * len(name) for name in names))]


def _footer(scan: bool) -> list[str]:
    """Pipelines take the last line as the sign that a table is complete."""
    mode = "scan" if scan else "search"
    return [
        "#\n",
        f"# Program:         viterbio profile {mode}\n",
        f"# Pipeline mode:   {mode.upper()}\n",
        "# [ok]\n",
    ]


# For tables that are written a query at a time.
HIT_HEADER = "".join(_header(_HIT_COLUMNS, _HIT_GROUPS))
DOMAIN_HEADER = "".join(_header(_DOMAIN_COLUMNS, _DOMAIN_GROUPS))
LOCUS_HEADER = "".join(_header(_LOCUS_COLUMNS, ())[1:])


def hit_lines(hits: Sequence[Hit], *, scan: bool = False) -> Iterator[str]:
    if hits and hits[0].is_locus:
        return (_locus_line(hit, scan) for hit in hits)
    return (_hit_line(pair, scan) for pair in _pairs(hits))


def domain_lines(hits: Iterable[Hit], *, scan: bool = False) -> Iterator[str]:
    return (line for pair in _pairs(hits) for line in _domain_lines(pair, scan))
