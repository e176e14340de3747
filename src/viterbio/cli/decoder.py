"""What `viterbio decode` does with each batch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import viterbio
from viterbio.formats.sequences.batches import RecordBatch
from viterbio.cli.labelled import Labelled, LabelWriter
from viterbio.model.hmm import HMM, Method
from viterbio.sequences.labelling import Labelling

if TYPE_CHECKING:
    from viterbio.inference.many_paths import ManyPaths


@dataclass(frozen=True)
class Decoder:
    """The command's options, of which at most one chooses a way to decode."""

    model: HMM
    writer: LabelWriter
    method: Method | None
    confidence: bool
    n_best: int | None
    sample_paths: int | None
    seed: int | None
    beam: int | None
    beam_margin: float | None
    threads: int | None

    @property
    def n_paths(self) -> int:
        return self.n_best or self.sample_paths or 0

    def __call__(self, batch: RecordBatch) -> Iterator[bytes]:
        if not self.n_paths:
            yield from self.writer.format(self._label(batch))
            return
        from viterbio.cli.alternatives import labelled_paths

        for result in labelled_paths(self.model, batch, self.n_paths, self._find_paths):
            yield from self.writer.format(result)

    def _label(self, batch: RecordBatch) -> Labelled:
        model, sequences, labels, threads = self.model, batch.sequences, batch.labels, self.threads
        with batch.naming_errors():
            if self.beam:
                margin = math.inf if self.beam_margin is None else self.beam_margin
                paths = viterbio.beam_search_many(
                    model, sequences, self.beam, margin=margin, labels=labels, threads=threads
                )
                codes = viterbio.StatePath(model, paths.joined(), 0.0).labelling().codes
            else:
                codes = viterbio.decode_many(
                    model, sequences, labels=labels, method=self.method, threads=threads
                ).joined()
        return Labelled(batch, codes, partial(self._score, batch) if self.confidence else None)

    def _score(self, batch: RecordBatch, labelling: Labelling) -> NDArray[np.float64]:
        with batch.naming_errors():
            return viterbio.segment_confidence_many(
                self.model, batch.sequences, labelling, labels=batch.labels, threads=self.threads
            ).joined()

    def _find_paths(self, batch: RecordBatch) -> "ManyPaths":
        model, sequences, labels, threads = self.model, batch.sequences, batch.labels, self.threads
        if self.n_best:
            return viterbio.n_best_many(model, sequences, self.n_best, labels=labels, threads=threads)
        # Each path takes one draw, so this is where one generator for the whole file would be.
        seed = np.random.Generator(np.random.PCG64(self.seed).advance(batch.first * self.n_paths))
        return viterbio.sample_paths_many(
            model, sequences, self.n_paths, seed=seed, labels=labels, threads=threads
        )
