"""The regions of like base composition in named records."""

from viterbio.annotate.composition import Segmentation, segment
from viterbio.formats.labels.writer import Labelled
from viterbio.formats.labels.writing import LabelStream
from viterbio.formats.sequences.batches import batches_in
from viterbio.formats.sequences.given import SequencesLike
from viterbio.formats.sequences.whole import one_batch
from viterbio.formats.streamed import found_here
from viterbio.runtime.parallel import Executor
from viterbio.sequences.alphabet import DNA


def segment_records(
    sequences: SequencesLike,
    states: int | None = 2,
    *,
    switch_cost: float | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> tuple[LabelStream, Segmentation]:
    """Return the regions by name, without assembly gaps, for `write_labels`; and what `segment` returns."""
    genome = one_batch(batches_in(sequences, DNA), DNA)
    with genome.naming_errors():
        result = segment(
            genome.sequences, states, switch_cost=switch_cost, threads=threads, executor=executor
        )
    pieces = found_here(lambda: [Labelled(genome, result.labellings.joined().copy())])
    return LabelStream(pieces, result.model.label_names), result
