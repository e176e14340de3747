"""Telling apart the proteins among the CDS lines of one parent.

In GFF3 the lines of one CDS share an ID, and a parent may have several. But many files give each line an ID
of its own, so lines with different IDs are parted only where something shows that they are not spliced.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import NoReturn

from viterbio.errors import FormatError
from viterbio.genes.formats.gff_features import CodingLine, Declared, Features, Key, Transcript, span_of

_MOST_REREAD = 9  # Bases, where a ribosome slips or an annotation mends a frameshift.


class Proteins:
    def __init__(self, features: Features) -> None:
        self._features = features
        self._exons: dict[str, tuple[list[int], list[int], set[int]]] = {}

    def of(self, key: Key, transcript: Transcript) -> list[Transcript]:
        """Return a transcript for each protein, with its segments in ascending order."""
        if len(segments := transcript.segments) == 1:
            return [transcript]
        segments.sort(key=span_of)
        if self._features.repeats:
            self._check_declared_once(key, segments)
        if not (transcript.starts or transcript.stops) and _is_plain(segments):
            return [transcript]
        if len({(s.tags.id, s.tags.product) for s in segments}) > 1:
            products = _grouped(segments, attrgetter("tags.product"))
            groups = [group for product in products for group in self._by_id(key, product)]
            if len(groups) > 1:
                return [self._checked(key, one) for one in _with_codons(groups, transcript)]
        return [self._checked(key, transcript)]

    def _by_id(self, key: Key, segments: list[CodingLine]) -> list[list[CodingLine]]:
        groups = _grouped(segments, attrgetter("tags.id"))
        if len(groups) == 1 or len({*map(span_of, segments)}) == 1:
            return [segments]
        if any(len({*map(span_of, group)}) > 1 for group in groups):
            return [segments] if _continue_each_other(groups) else groups
        if _is_spliced(segments) or all(s.tags.exception for s in segments):
            return [segments]
        if max(s.start for s in segments) < min(s.end for s in segments):
            return groups
        # What is left is a line for each ID, each in whole codons unless they overlap.
        parent = self._features.declared.get(key)
        if parent and (parent.kind == "operon" or self._spans_genes(key, parent, segments)):
            return groups
        if key[0] in self._features.exons:
            is_apart = all(self._is_unspliced(key[0], *pair) for pair in pairwise(segments))
        else:
            is_apart = self._follows_specification or all(a.end >= b.start for a, b in pairwise(segments))
        return groups if is_apart and all(map(_is_whole, segments)) else [segments]

    @cached_property
    def _follows_specification(self) -> bool:
        """Whether some lines in the file share an ID, and no CDS clearly has several."""
        shares = False
        for transcript in self._features.transcripts.values():
            segments = sorted(transcript.segments, key=span_of)
            ids = {s.tags.id for s in segments}
            if len(ids) > 1 and _is_spliced(segments):
                return False
            shares |= "" not in ids and len(ids) < len({*map(span_of, segments)})
        return shares

    def _is_unspliced(self, record: str, left: CodingLine, right: CodingLine) -> bool:
        """Return whether an exon runs on from one segment into the next."""
        if record not in self._exons:
            edges = self._features.exons[record]
            starts, ends = zip(*sorted(zip(edges[::2], edges[1::2], strict=True)), strict=True)
            self._exons[record] = [*starts], [*accumulate(ends, max)], {*ends}
        firsts, reached, lasts = self._exons[record]
        before = bisect_right(firsts, left.end - 1)
        return left.end not in lasts and before > 0 and reached[before - 1] > right.start

    def _spans_genes(self, key: Key, parent: Declared, segments: list[CodingLine]) -> bool:
        """Return whether the segments lie in different genes of a transcript that has several."""
        return (
            "," in parent.parents
            and len({gene_around(self._features, key[0], parent, s) for s in segments} - {""}) > 1
        )

    def _check_declared_once(self, key: Key, segments: list[CodingLine]) -> None:
        """Lines that share an ID are one feature, but not if they are of different genes."""
        features = self._features
        named = key if key in features.declared else (key[0], "", key[2])
        if named not in features.repeats or segments[0].tags.exception or segments[0].tags.part:
            return
        first, *others = lines = [features.declared[named], *features.repeats[named]]
        gene = (key[0], "", first.parents.partition(",")[0])
        has_one_gene = gene in features.declared and gene not in features.repeats
        if has_one_gene and all(other.parents == first.parents for other in others):
            return
        if (0, features.circles.get(key[0])) == (
            min(one.start for one in lines),
            max(one.end for one in lines),
        ):
            return
        self._refuse(
            others[0].line,
            f"the ID {key[2]!r} is already that of the {first.kind} on line {first.line}. "
            "Give each its own, as when the files of two runs are joined",
        )

    def _checked(self, key: Key, protein: Transcript) -> Transcript:
        """Drop lines that are given twice, and refuse those that cannot be of one protein."""
        segments = protein.segments
        if any(right.start < left.end for left, right in pairwise(segments)):
            protein.segments = segments = [*{(*span_of(s), s.strand): s for s in segments}.values()]
            for left, right in pairwise(segments):
                overlaps = min(left.end, right.end) - right.start > _MOST_REREAD
                if overlaps and left.strand == right.strand and not left.tags.exception:
                    self._refuse_pair(key, left, right, "overlaps the one")
        parent = self._features.declared.get(key) or self._features.declared.get((key[0], "", key[2]))
        if parent is None and not segments[0].tags.exception:
            for other in segments:
                if other.strand != segments[0].strand:
                    self._refuse_pair(key, segments[0], other, "is on the other strand from the one")
            for codons in (protein.starts, protein.stops):
                if len(codons) > 1 and sum(end - start for start, end in {*map(span_of, codons)}) > 3:
                    self._refuse_pair(key, codons[0], codons[-1], "repeats the start or stop codon")
        is_named = segments[0].tags.id or segments[0].tags.product
        if parent and not is_named and self._spans_genes(key, parent, segments) and not _is_spliced(segments):
            self._refuse_pair(key, segments[0], segments[-1], "lies in another gene than the one")
        return protein

    def _refuse_pair(self, key: Key, one: CodingLine, other: CodingLine, relation: str) -> NoReturn:
        first, second = sorted((one.line, other.line))
        self._refuse(
            second,
            f"this part of {key[2]!r} {relation} on line {first}, so its proteins cannot be told apart. "
            "Give each transcript its own ID, and the lines of each CDS one that they share",
        )

    def _refuse(self, line: int, reason: str) -> NoReturn:
        raise FormatError(f"{self._features.source}, line {line}: {reason}")


def gene_around(features: Features, record: str, transcript: Declared, segment: CodingLine) -> str:
    """Return the first parent of a transcript that holds the segment, or else empty."""
    for name in transcript.parents.split(","):
        gene = features.declared.get((record, "", name))
        if gene and gene.start <= segment.start and segment.end <= gene.end:
            return name
    return ""


def _grouped(segments: list[CodingLine], key: Callable[[CodingLine], str]) -> list[list[CodingLine]]:
    groups = defaultdict(list)
    for segment in segments:
        groups[key(segment)].append(segment)
    return list(groups.values())


def _is_plain(segments: list[CodingLine]) -> bool:
    """Return whether the segments lie apart on one strand, with one ID and the very same attributes."""
    tags, strand, reached = segments[0].tags, segments[0].strand, 0
    for segment in segments:
        if segment.tags is not tags or segment.strand != strand or segment.start < reached:
            return False
        reached = segment.end
    return bool(tags.id)


def _is_whole(segment: CodingLine) -> bool:
    return not segment.phase and not (segment.end - segment.start) % 3


def _continue_each_other(groups: list[list[CodingLine]]) -> bool:
    """Return whether the groups come one after another, each finishing a codon of the one before."""
    return all(
        left[-1].end <= right[0].start and (right[0] if right[0].strand == "+" else left[-1]).phase
        for left, right in pairwise(groups)
    )


def _is_spliced(segments: list[CodingLine]) -> bool:
    """Return whether the segments lie apart, and a codon runs from one into another with a different ID."""
    is_joined = False
    for left, right in pairwise(segments):
        if right.start < left.end and (span_of(left), left.tags.id) != (span_of(right), right.tags.id):
            return False
        before, after = (left, right) if left.strand == "+" else (right, left)
        if span_of(left) != span_of(right) and (not left.tags.id or left.tags.id != right.tags.id):
            is_joined |= bool(after.phase or (before.end - before.start - before.phase) % 3)
    return is_joined


def _with_codons(groups: list[list[CodingLine]], transcript: Transcript) -> list[Transcript]:
    """Give each start and stop codon to the proteins that begin or end nearest to it."""
    proteins = [Transcript(group) for group in groups]
    for is_start, codons in ((True, transcript.starts), (False, transcript.stops)):
        for codon in codons:
            is_left = is_start == (codon.strand == "+")
            distances = [abs(g[0].start - codon.start if is_left else g[-1].end - codon.end) for g in groups]
            least = min(distances)
            for protein, distance in zip(proteins, distances, strict=True):
                if distance == least:
                    (protein.starts if is_start else protein.stops).append(codon)
    return proteins
