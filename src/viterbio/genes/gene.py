"""Coding genes and splice sites. Coordinates are 0-based and half-open, and count along the plus strand."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Exon(NamedTuple):
    """The coding part of an exon. `phase` is GFF3's: the bases before its first whole codon."""

    start: int
    end: int
    phase: int
    probability: float = math.nan


@dataclass(frozen=True, slots=True)
class Gene:
    """One transcript's coding exons, by ascending position, with the stop codon in them.

    A partial gene lacks its start codon, its stop codon or both. Isoforms share a `locus`.
    """

    record: str
    strand: str
    exons: tuple[Exon, ...]
    lacks_start: bool = False
    lacks_stop: bool = False
    probability: float = math.nan
    name: str = ""
    locus: str = ""

    @property
    def start(self) -> int:
        return self.exons[0].start

    @property
    def end(self) -> int:
        return self.exons[-1].end
