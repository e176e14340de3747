"""What a lattice asks of the models that read the sequence: where the sites are, and what lies between them.

Self-trained, prokaryotic and evidence-driven models differ only here. One sensor may wrap another, and add
to what that finds.
"""

from typing import Protocol

from viterbio.genes.kernels.layout import Lattice
from viterbio.genes.strands import Strand
from viterbio.runtime.arrays import Bytes, Floats, Longs


class SiteSensor(Protocol):
    """Scores one kind of site: starts, acceptors, donors or stops."""

    def find(self, strand: Strand, candidates: Longs) -> tuple[Longs, Floats]:
        """Return the positions of the sites that a parse may use, along the strand, and their log odds.

        `candidates` have the usual motif. Other positions may be added, each once and within a contig.
        """


class ContentSensor(Protocol):
    """Scores the bases between sites, as coding in each phase and as intron."""

    def fill(self, strand: Strand, gc: Bytes, stops: Bytes, mask_penalty: float, sites: Lattice) -> None:
        """Fill in the rest of `sites`, given their positions along the strand, their kinds and their signals.

        `gc` is the per cent around each base, and `stops` marks codons.
        """
