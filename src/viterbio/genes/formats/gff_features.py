"""The features of GFF3 or GTF that make up genes, gathered by their IDs and parents."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import TypeAlias

from viterbio.errors import FormatError
from viterbio.formats.labels.gff3 import circle_length, read_features
from viterbio.genes.formats.gff_attributes import (
    ID,
    PARENT,
    Attributes,
    gtf_transcript,
    is_pseudo,
    parse_attributes,
    tags_of,
)

Key: TypeAlias = tuple[str, str, str]  # The record, the gene if GTF's tags name it, and the name.

_CODING = ("cds", "start_codon", "stop_codon")
_LEAVES = ("intron", "five_prime_utr", "three_prime_utr", "utr", "biological_region")
_MOST_STOPS = 100
_PHASES = {".": 0, "0": 0, "1": 1, "2": 2}


@dataclass(slots=True)
class CodingLine:
    """A line of type CDS, start_codon or stop_codon."""

    start: int
    end: int
    strand: str
    phase: int
    line: int
    tags: Attributes


span_of = attrgetter("start", "end")


@dataclass(slots=True)
class Transcript:
    """The lines that name one parent. They may hold several proteins."""

    segments: list[CodingLine] = field(default_factory=list)
    starts: list[CodingLine] = field(default_factory=list)
    stops: list[CodingLine] = field(default_factory=list)


@dataclass(slots=True)
class Declared:
    """The line of a gene, a transcript or another possible parent. `parents` has commas between them."""

    kind: str
    start: int
    end: int
    strand: str
    parents: str
    line: int = field(compare=False)


class Features:
    """All that a file says of its genes, in whatever order it says it.

    `repeats` has the later lines of IDs that are `declared` more than once. `exons` has each record's starts
    and ends in turn, and `circles` the lengths of circular records.
    """

    def __init__(self, lines: Iterable[tuple[int, str]], source: str) -> None:
        self.source = source
        self.transcripts: dict[Key, Transcript] = defaultdict(Transcript)
        self.declared: dict[Key, Declared] = {}
        self.repeats: dict[Key, list[Declared]] = defaultdict(list)
        self.pseudogenes: set[Key] = set()
        self.exons: dict[str, array[int]] = defaultdict(partial(array, "q"))
        self.circles: dict[str, int] = {}
        self._shared: set[tuple[str, ...]] = set()  # A record, and then the parents of one line.
        self._read(lines)
        self._drop_other_parents()

    def _read(self, lines: Iterable[tuple[int, str]]) -> None:
        previous, tags, owners = [""], Attributes([]), list[Transcript]()
        for number, fields in read_features(lines, self.source):
            if (kind := fields[2].lower()) in _CODING:
                # The lines of one CDS often say the same.
                if not (
                    len(fields) == 9 == len(previous)
                    and fields[-1] == previous[-1]
                    and fields[0] == previous[0]
                ):
                    previous, tags = fields, parse_attributes(tags_of(fields))
                    tags.by_augustus = fields[1] == "AUGUSTUS"
                    owners = self._owners(fields[0], tags)
                try:
                    self._add(kind, fields, number, tags, owners)
                except ValueError as error:
                    raise FormatError(f"{self.source}, line {number}: this {fields[2]} {error}") from None
            elif kind == "exon":
                self.exons[fields[0]].extend((int(fields[3]) - 1, int(fields[4])))
            elif kind not in _LEAVES:
                self._declare(kind, fields, number)

    def _owners(self, record: str, tags: Attributes) -> list[Transcript]:
        if len(tags.owners) == 1:
            return [self.transcripts[record, tags.gtf_gene, tags.owners[0]]]
        self._shared.add((record, *tags.owners))
        return [self.transcripts[record, tags.gtf_gene, name] for name in tags.owners]

    def _add(
        self, kind: str, fields: list[str], number: int, tags: Attributes, owners: list[Transcript]
    ) -> None:
        if not owners:
            if kind == "cds":
                raise ValueError("has no Parent, ID or transcript_id to tell which transcript it is in")
            return
        start, end, strand, phase = int(fields[3]) - 1, int(fields[4]), fields[6], fields[7]
        if not 0 <= start < end:
            raise ValueError(f"runs from {fields[3]} to {end}, but positions count up from 1 on both strands")
        if strand not in ("+", "-"):
            raise ValueError(f"has the strand {strand!r}, not + or -")
        if kind == "cds" and phase not in _PHASES:
            raise ValueError(f"has the phase {phase!r}, not 0, 1 or 2")
        segment = CodingLine(start, end, strand, _PHASES.get(phase, 0), number, tags)
        for transcript in owners:
            if kind == "cds":
                transcript.segments.append(segment)
                continue
            codons = transcript.starts if kind == "start_codon" else transcript.stops
            codons.append(segment)
            if len(codons) > _MOST_STOPS:
                raise ValueError(f"is one of over {_MOST_STOPS} in its transcript. Give each its own name")

    def _declare(self, kind: str, fields: list[str], number: int) -> None:
        record, tags = fields[0], tags_of(fields)
        if fields[3] == "1" and (circle := circle_length(fields)):
            self.circles[record] = max(circle, self.circles.get(record, 0))
        if named := ID.search(tags):
            key = (record, "", named[1].strip())
            if kind[:9] == "pseudogen" or ("pseudo" in tags and is_pseudo(tags)):
                self.pseudogenes.add(key)
        elif kind in ("transcript", "mrna") and len(fields) > 8:
            locus, name = gtf_transcript(tags)
            key = (record, locus, name or tags[1:])  # AUGUSTUS writes the bare name.
        else:
            return
        parents = found[1].strip() if "Parent=" in tags and (found := PARENT.search(tags)) else ""
        this = Declared(kind, int(fields[3]) - 1, int(fields[4]), fields[6], parents, number)
        if (first := self.declared.setdefault(key, this)) is not this:
            if first.kind == kind and first != this:
                self.repeats[key].append(this)
            elif parents and parents != key[2]:  # Some files give a gene and its transcript one ID.
                self.declared[key] = this

    def _drop_other_parents(self) -> None:
        """Forget the proteins and genes that a CDS names as parents beside its transcript."""
        for record, *owners in self._shared:
            known = {name: self.declared.get((record, "", name)) for name in owners}
            others = {name for name, one in known.items() if one and one.kind in ("protein", "polypeptide")}
            others.update(f"{name}-Protein" for name in owners)  # TAIR's, even if its line has been cut out.
            others.update(
                *(one.parents.split(",") for name, one in known.items() if one and name not in others)
            )
            if not others.issuperset(owners):
                for name in others.intersection(owners):
                    self.transcripts.pop((record, "", name), None)
