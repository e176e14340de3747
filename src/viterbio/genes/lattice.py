"""From DNA to the candidate sites of both strands, with all that scoring a parse needs."""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.genes.kernels.layout import (
    ACCEPTOR,
    DONOR,
    EXON_IN,
    EXON_OUT,
    INTRON_IN,
    INTRON_OUT,
    START,
    STOP,
    Lattice,
)
from viterbio.genes.kernels.scan import local_gc
from viterbio.genes.sensors import ContentSensor, SiteSensor
from viterbio.genes.strands import Strand, stop_marks
from viterbio.runtime.arrays import Bytes, Floats, Longs

MAX_MASK_PENALTY = 1000  # Nats a base. Running sums of far larger ones would swamp all other scores.

# The order at one position: what ends an exon comes first, and a stop before a donor, which has passed it.
_ORDER = (INTRON_IN, STOP, DONOR, EXON_OUT, EXON_IN, START, ACCEPTOR, INTRON_OUT)
_OPENS = np.isin(np.arange(len(_ORDER)), _ORDER[4:]).astype(np.uint8)


def check_mask_penalty(penalty: float) -> float:
    if not (isinstance(penalty, Real) and 0 <= float(penalty) <= MAX_MASK_PENALTY):
        raise ViterbioError(f"mask_penalty must be a number from 0 to {MAX_MASK_PENALTY:,}, not {penalty!r}")
    return float(penalty)


class LatticeBuilder(NamedTuple):
    """Any sensors: one for content, and one for each of START, ACCEPTOR, DONOR and STOP that genes have."""

    amino_acids: str
    signals: Mapping[int, SiteSensor]
    content: ContentSensor

    def lattice(
        self, codes: Bytes, mask_penalty: float = 0.0, contigs: Longs | None = None, gaps: Longs | None = None
    ) -> Lattice:
        """`contigs` are as `WindowGroup.spaced` gives them; by default the codes are one.

        `gaps` are spans within them that no exon may enter. An intron may cross one, or a gene be cut by it.
        """
        contigs = np.array([[0, len(codes)]]) if contigs is None else contigs
        gc, mask_penalty = local_gc(codes, contigs), check_mask_penalty(mask_penalty)
        crossed = contigs[:0]
        if gaps is not None and len(gaps):
            crossed = gaps[~np.isin(gaps, contigs).any(axis=1)]
            contigs = np.sort(np.append(contigs, gaps)).reshape(-1, 2)
            contigs = contigs[contigs[:, 0] < contigs[:, 1]]
        plus = self._read(Strand(codes, False), contigs, gc, mask_penalty)
        turned = Strand(codes, True), len(codes) - contigs[::-1, ::-1], gc[::-1].copy()
        minus = mirrored(self._read(*turned, mask_penalty), len(codes))
        if len(crossed):
            for part in (plus, minus):
                part.at_gap[:] = np.isin(part.positions, crossed, kind="table")
        keys = np.concatenate(
            [2 * part.positions + (_OPENS.take(part.kinds) ^ part.minus) for part in (plus, minus)]
        )
        order = keys.argsort(kind="stable")
        return Lattice._make(
            np.concatenate([plus[k], minus[k]]).take(order, axis=0) for k in range(len(plus))
        )

    def _read(self, strand: Strand, contigs: Longs, gc: Bytes, mask_penalty: float) -> Lattice:
        found = [self._find(kind, strand, contigs) for kind in _ORDER]
        positions, signals = map(np.concatenate, zip(*found, strict=True))
        order, n = positions.argsort(kind="stable"), len(positions)
        kinds = np.array(_ORDER, np.uint8).repeat([len(part) for part, _ in found])
        minus, shifts, classes, at_gap = np.zeros((4, n), np.uint8)
        frames, carries = np.empty((2, n, 3), np.int32)
        introns, coding = np.empty(n), np.empty((n, 3))
        positions, kinds, signals = positions.take(order), kinds.take(order), signals.take(order)
        sites = Lattice(
            positions, kinds, minus, shifts, classes, at_gap, signals, introns, coding, frames, carries
        )
        self.content.fill(strand, gc, stop_marks(self.amino_acids), mask_penalty, sites)
        return sites

    def _find(self, kind: int, strand: Strand, contigs: Longs) -> tuple[Longs, Floats]:
        if kind in self.signals:
            return self.signals[kind].find(strand, strand.candidates(kind, self.amino_acids))
        edges = contigs[:0, 0] if START <= kind <= STOP else contigs[:, int(kind > START)]
        return edges, np.zeros(len(edges))


def mirrored(sites: Lattice, length: int) -> Lattice:
    """Return the lattice of the reverse complement. Its arrays are views."""
    turned = Lattice._make(part[::-1] for part in sites)
    return turned._replace(positions=length - turned.positions, minus=turned.minus ^ np.uint8(1))
