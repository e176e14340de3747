"""The content sensor of a species: Markov chains for coding DNA and for introns."""

from typing import NamedTuple

from viterbio.genes.kernels.layout import Lattice
from viterbio.genes.kernels.scan import sum_content
from viterbio.genes.strands import Strand
from viterbio.runtime.arrays import Bytes, Floats


class MarkovContent(NamedTuple):
    """A `ContentSensor`."""

    gc_classes: Bytes  # (101,): the class of each per cent of GC
    log_odds: Floats  # as `sum_content` takes them

    def fill(self, strand: Strand, gc: Bytes, stops: Bytes, mask_penalty: float, sites: Lattice) -> None:
        sum_content(
            strand.bases, strand.words, gc, self.gc_classes, self.log_odds, stops, mask_penalty, sites
        )
