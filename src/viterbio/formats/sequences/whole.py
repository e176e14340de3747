"""All of an input in one batch, for work that goes over it again and again."""

from collections.abc import Iterable

from viterbio.formats.sequences.batches import RecordBatch
from viterbio.sequences.alphabet import Alphabet
from viterbio.sequences.labelling import Labelling


def one_batch(batches: Iterable[RecordBatch], alphabet: Alphabet) -> RecordBatch:
    whole = RecordBatch(None, alphabet, [], [])
    labels: list[Labelling] = []
    for batch in batches:
        whole.source = batch.source
        whole.names += batch.names
        whole.sequences += batch.sequences
        labels += batch.labels or []
    whole.labels = labels or None
    return whole
