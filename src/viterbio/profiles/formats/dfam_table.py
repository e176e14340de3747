"""nhmmer's --dfamtblout. On the minus strand, a locus runs from its higher position down."""

from collections.abc import Iterable, Iterator

from viterbio.profiles.formats.hmmer_report import ends
from viterbio.profiles.hits import Hit

_HEADER = (
    "# hit scores\n# ----------\n#\n"
    "# target name         acc                  query name             bits   e-value  bias  hmm-st  hmm-en"
    " strand  ali-st  ali-en  env-st  env-en  sq-len   description of target\n"
    "# ------------------- -------------------  -------------------  ------ --------- ----- ------- -------"
    " ------ ------- ------- ------- ------- -------   ---------------------\n"
)


def dfam_lines(hits: Iterable[Hit]) -> Iterator[str]:
    """Yield one query's loci, under a header of their own."""
    yield _HEADER
    for hit in hits:
        yield (
            f"{hit.target.name:20}  {hit.profile.accession or '-':20} {hit.profile.name:20} "
            f"{hit.score_bits:6.1f} {hit.evalue:9.2g} {hit.bias_bits:5.1f} {_nodes(hit)} {hit.strand:>4}   "
            f"{_places(hit)}   {hit.target.description or '-'}\n"
        )


def _nodes(hit: Hit) -> str:
    return f"{hit.domains[0].node_start + 1:7} {hit.domains[0].node_end:7}"


def _places(hit: Hit) -> str:
    (locus,) = hit.domains
    spans = *ends(hit, locus.start, locus.end), *ends(hit, locus.envelope_start, locus.envelope_end)
    return " ".join(f"{place:7}" for place in (*spans, hit.target.length))
