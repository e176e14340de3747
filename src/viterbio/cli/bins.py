"""What `viterbio posterior` does with each batch: from binned posteriors to intervals of records."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from viterbio.formats.sequences.batches import RecordBatch
from viterbio.cli.gaps import cut_gaps
from viterbio.engine.batch import Batch as Encoded
from viterbio.formats.rows import Intervals
from viterbio.formats.tracks.bedgraph import format_bedgraph
from viterbio.formats.tsv import format_probabilities
from viterbio.inference.posterior import By
from viterbio.inference.posterior_bins import batch_bins
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Floats


@dataclass(frozen=True)
class Binner:
    model: HMM
    by: By
    bin_size: int
    columns: list[int]
    threads: int | None

    def tsv(self, batch: RecordBatch) -> Iterator[bytes]:
        for block in self._blocks(batch):
            yield from format_probabilities(*block)

    def bedgraph(self, batch: RecordBatch) -> Iterator[bytes]:
        for block in self.track(batch):
            yield from format_bedgraph(*block)

    def track(self, batch: RecordBatch) -> Iterator[tuple[Intervals, Floats]]:
        return ((intervals, table[:, 0]) for intervals, table in self._blocks(batch))

    def _blocks(self, batch: RecordBatch) -> Iterator[tuple[Intervals, Floats]]:
        """Yield intervals, with assembly gaps cut out, and their rows."""
        with batch.naming_errors():
            encoded = Encoded(self.model, batch.sequences, self.threads)
            for found in batch_bins(self.model, self.by, self.bin_size, encoded):
                counts = found.counts
                ranks = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
                records = found.sequences.repeat(counts)
                starts = batch.offsets[records] + (found.first_bins.repeat(counts) + ranks) * self.bin_size
                ends = np.minimum(starts + self.bin_size, batch.offsets[records + 1])
                starts, ends, kept = cut_gaps(starts, ends, batch.gaps)
                rows = (found.first_rows.repeat(counts) + ranks).take(kept)
                yield batch.locate(starts, ends), found.means.take(rows, axis=0)[:, self.columns]
