"""Any number of named sequences drawn from a model, with their paths, in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from viterbio.errors import FormatError
from viterbio.formats.labels.writer import Labelled
from viterbio.formats.labels.writing import LabelStream
from viterbio.formats.sequences.batches import BATCH_RECORDS, BATCH_SYMBOLS, RecordBatch
from viterbio.formats.streamed import found_here
from viterbio.inference.posterior import By
from viterbio.inference.records.arguments import fixed_seed, names_by
from viterbio.inference.results import Many
from viterbio.inference.sampling import Sample, sample_many
from viterbio.inference.state_path import StatePath
from viterbio.model.hmm import HMM
from viterbio.runtime.arguments import Seed, whole_number
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.record import Record


@dataclass(frozen=True)
class SampledRecords:
    """`Record`s named sample1, sample2, ... They are drawn anew, and the same, each time they are read."""

    model: HMM
    n: int
    length: int | None
    seed: int
    threads: int | None

    def __iter__(self) -> Iterator[Record]:
        for names, samples in self._draw():
            for name, one in zip(names, samples, strict=True):
                yield Record(name, "", one.sequence.encode())

    def paths(self, by: By = "label") -> LabelStream:
        """Return the labels or states that emitted the records, for `write_labels`."""

        def pieces() -> Iterator[Labelled]:
            for names, samples in self._draw():
                batch, states = RecordBatch.of_lengths(names, np.diff(samples.bounds) - 1), samples.joined()
                codes = states if by == "state" else StatePath(self.model, states, 0.0).labelling().codes
                yield Labelled(batch, codes)

        return LabelStream(found_here(pieces), names_by(self.model, by))

    def _draw(self) -> Iterator[tuple[list[str], Many[Sample]]]:
        """Yield names and samples, a batch at a time."""
        generator, length, done, symbols = np.random.default_rng(self.seed), self.length, 0, 0
        while done < self.n:
            # Free lengths are known only from the samples so far, so batches grow gradually.
            size = BATCH_SYMBOLS // length if length else min(8 * done, BATCH_SYMBOLS * done // (symbols + 1))
            size = min(max(size, 1), BATCH_RECORDS, self.n - done)
            samples = sample_many(self.model, size, length, seed=generator, threads=self.threads)
            symbols += len(samples.joined())
            yield [f"sample{number + 1}" for number in range(done, done + size)], samples
            done += size


def sample_records(
    model: HMM, n: int = 1, length: int | None = None, *, seed: Seed = None, threads: int | None = None
) -> SampledRecords:
    """Draw `n` records as `viterbio sample` does, for `write_sequences`. `paths()` gives their labels."""
    for symbol in require_type(model, HMM, "the model").alphabet.symbols:
        if symbol[0] in ">;":
            raise FormatError(f"{model.name}: FASTA cannot hold the symbol {symbol!r}. Rename it")
    n = whole_number(n, "the number of sequences", 0, 2**63)
    return SampledRecords(model, n, length, fixed_seed(seed), threads)
