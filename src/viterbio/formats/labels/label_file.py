"""A file of labels, and how to read it. Commands import this for their options, so it imports little."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import TYPE_CHECKING, TypeAlias

from viterbio.errors import ViterbioError

if TYPE_CHECKING:
    from viterbio.formats.labels.annotation import Annotation
    from viterbio.formats.labels.label_names import LabelNames
    from viterbio.formats.sequences.batches import RecordBatch

LabelFileLike: TypeAlias = "LabelFile | str | PathLike[str]"


@dataclass(frozen=True)
class LabelFile:
    """A file of labels and how to read it, with the options of `read_labels`. No path means no labels."""

    path: str | None = None
    background: str | None = None
    features: Mapping[str, str] | None = None
    interval_label: str | None = None
    skip_unmatched: bool = False

    def open(self, label_names: Sequence[str], *, default_background: str | None = None) -> "GivenLabels":
        """Read the file, which may use only a model's `label_names`."""
        if self.path is None:
            return GivenLabels(None)
        from viterbio.formats.labels.label_names import LabelNames

        file = replace(self, background=self.background or default_background)
        return GivenLabels(file.annotation(LabelNames(label_names, False)), self.skip_unmatched)

    def annotation(self, labels: "LabelNames") -> "Annotation":
        """Read the file. `labels` gains those that are new."""
        from viterbio.formats.labels.opening import read_annotation  # `--help` loads this module.

        return read_annotation(self.path, labels, self.background, self.features, self.interval_label)


def as_label_file(given: LabelFileLike) -> LabelFile:
    if not isinstance(given, LabelFile | str | PathLike):
        raise ViterbioError(f"the labels must be a path or a LabelFile, not {type(given).__name__}")
    return given if isinstance(given, LabelFile) else LabelFile(fspath(given))


@dataclass(frozen=True)
class GivenLabels:
    """Hands out the labels of each batch in turn."""

    annotation: "Annotation | None"
    skip_unmatched: bool = False

    def added_to(self, batches: "Iterable[RecordBatch]") -> "Iterator[RecordBatch]":
        """Yield the batches with their labels. After the last, refuse labels for records that never came."""
        from viterbio.sequences.layout import Layout

        def label(batch: "RecordBatch") -> "RecordBatch":
            if self.annotation is not None:
                batch.labels = self.annotation.labellings(Layout(batch.names, batch.offsets, batch.gaps))
            return batch

        yield from map(label, batches)
        if self.annotation is not None:
            self.annotation.check_all_fitted(self.skip_unmatched)
