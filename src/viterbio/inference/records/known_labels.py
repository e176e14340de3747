"""Matching the labels that decoding is held to with each batch of records."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Protocol, TypeAlias

from viterbio.errors import ViterbioError
from viterbio.formats.sequences.batches import RecordBatch
from viterbio.formats.text import PathLike
from viterbio.model.hmm import HMM


class _OpenLabels(Protocol):
    def added_to(self, batches: Iterable[RecordBatch]) -> Iterator[RecordBatch]: ...


KnownLabels: TypeAlias = PathLike | Mapping[str, Any] | _OpenLabels | None


def labeller(model: HMM, labels: Any) -> Callable[[Iterable[RecordBatch]], Iterator[RecordBatch]]:
    """Return what gives batches their labels."""
    if labels is None:
        return iter
    if isinstance(labels, Mapping):
        return partial(_by_name, {str(name): one for name, one in labels.items()})
    if not hasattr(labels, "added_to"):
        raise ViterbioError("labels must be a file, or a mapping from the names of records")
    return labels.added_to  # type: ignore[no-any-return]


def _by_name(labels: dict[str, Any], batches: Iterable[RecordBatch]) -> Iterator[RecordBatch]:
    def label(batch: RecordBatch) -> RecordBatch:
        batch.labels = [labels.pop(name, None) for name in batch.names]
        return batch

    yield from map(label, batches)
    for name in labels:
        raise ViterbioError(f"there are labels for {name!r}, but no such record")
