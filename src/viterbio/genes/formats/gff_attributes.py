"""What the ninth column says of a coding feature, in GFF3, GTF and JGI's GFF."""

import re
from dataclasses import dataclass

ID, PARENT, _DERIVES_FROM, _PART = (
    re.compile(rf";\s*{tag}=([^;]+)") for tag in ("ID", "Parent", "Derives_from", "part")
)
# GFF3 that was converted from GTF keeps these three, after an equals sign.
_GENE_ID, _TRANSCRIPT_ID, _PROTEIN_ID = (
    re.compile(rf';\s*{tag}(?: +|=)("[^"]*"|[^;"]*)') for tag in ("gene_id", "transcript_id", "protein_id")
)
_GTF_PART, _JGI_NAME, _JGI_PROTEIN = (
    re.compile(rf';\s*{tag} +("[^"]*"|[^;"]*)') for tag in ("part", "name", "proteinId")
)
_GFF3_NAMES = re.compile(r";\s*(?:gene|transcript)_id=")
_PRODIGAL_EDGES = re.compile(r";\s*partial=([01][01])\b")
_PSEUDO = re.compile(r';\s*(?:pseudo[= ]"?true|(?:gene_|transcript_)?(?:bio)?type[= ]"?\w*pseudogene)')
_EXCEPTION = re.compile(r';\s*exception[= ]"?([^;]*)')
_MARKS = ("part", "_range=", "_NF", "pseudo", "exception", "Derives_from")


@dataclass(slots=True)
class Attributes:
    """`owners` are the feature's transcripts, and `gtf_gene` is their gene, if GTF's tags name it.

    Lines with different `product`s are surely of different proteins. Different `id`s only may be.
    `locus` is the protein's gene if its transcript has several.
    """

    owners: list[str]
    id: str = ""
    gtf_gene: str = ""
    product: str = ""
    locus: str = ""
    part: int = 0
    exception: str = ""
    is_gff3: bool = True
    by_augustus: bool = False
    is_pseudo: bool = False
    open_left: bool = False
    open_right: bool = False
    lacks_start: bool = False
    lacks_stop: bool = False


def tags_of(fields: list[str]) -> str:
    """Return the attributes, with a semicolon before the first too, and without a spreadsheet's quoting."""
    tags = fields[8] if len(fields) == 9 else " ".join(fields[8:])
    return ";" + (tags[1:-1].replace('""', '"') if tags[:1] == '"' else tags)


def parse_attributes(tags: str) -> Attributes:
    named, parents = (ID.search(tags), PARENT.search(tags)) if "=" in tags else (None, None)
    is_in_transcript = named and not parents and "transcript_id=" in tags and _value(_TRANSCRIPT_ID, tags)
    if (owners := parents or named) and not is_in_transcript:
        found = Attributes([*map(str.strip, owners[1].split(","))], named[1].strip() if named else "")
    elif (transcript := gtf_transcript(tags))[0]:
        protein = _value(_PROTEIN_ID, tags) if "protein_id" in tags else ""
        found = Attributes(
            [transcript[1]], protein or (named[1].strip() if named else ""), transcript[0], protein
        )
        found.is_gff3 = "_id=" in tags and _GFF3_NAMES.search(tags) is not None
    elif name := _value(_JGI_NAME, tags):
        protein = _value(_JGI_PROTEIN, tags)
        found = Attributes([name], "", name, protein, f"{name}.{protein}", is_gff3=False)
    else:
        return Attributes([])
    for mark in _MARKS:
        if mark in tags:
            _add_marks(found, tags)
            break
    return found


def gtf_transcript(tags: str) -> tuple[str, str]:
    """Return the names of the gene and the transcript. Either stands in for the other."""
    locus, name = _value(_GENE_ID, tags), _value(_TRANSCRIPT_ID, tags)
    return locus or name, name or locus


def is_pseudo(tags: str) -> bool:
    return _PSEUDO.search(tags) is not None


def _add_marks(found: Attributes, tags: str) -> None:
    if gene := _value(_DERIVES_FROM, tags):
        found.product = found.locus = gene
    part = _value(_PART if found.is_gff3 else _GTF_PART, tags).partition("/")[0]
    found.part = int(part) if part.isdecimal() and len(part) < 10 else 0
    found.exception = _value(_EXCEPTION, tags)
    found.is_pseudo = "pseudo" in tags and is_pseudo(tags)
    # RefSeq and Prodigal mark an open end by its side, and Ensembl's GTF by its codon.
    edges = _value(_PRODIGAL_EDGES, tags) or "00"
    found.open_left = edges[0] == "1" or "start_range=" in tags
    found.open_right = edges[1] == "1" or "end_range=" in tags
    found.lacks_start, found.lacks_stop = "cds_start_NF" in tags, "cds_end_NF" in tags


def _value(pattern: re.Pattern[str], tags: str) -> str:
    return match[1].strip('" ') if (match := pattern.search(tags)) else ""
