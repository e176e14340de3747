"""The options that name a file of labels and say how to read it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from viterbio.cli.options import Command, split_pair
from viterbio.cli.terminal import bars
from viterbio.progress import reporting

if TYPE_CHECKING:
    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.formats.labels.annotation import Annotation
    from viterbio.formats.labels.label_names import LabelNames
    from viterbio.sequences.alphabet import Alphabet
    from viterbio.sequences.layout import Layout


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


@dataclass(frozen=True)
class LabelFile:
    """A file of labels, if `path` is not None, and how to read it."""

    path: str | None = None
    background: str | None = None
    features: tuple[tuple[str, str], ...] = ()
    interval_label: str | None = None
    skip_unmatched: bool = False

    def open(self, label_names: Sequence[str], *, default_background: str | None = None) -> GivenLabels:
        """Read the file, which may use only a model's `label_names`."""
        from viterbio.formats.labels.label_names import LabelNames

        if self.path is None:
            return GivenLabels(None)
        file = replace(self, background=self.background or default_background)
        return GivenLabels(file.read(LabelNames(label_names, open_ended=False)), self.skip_unmatched)

    def read(self, labels: "LabelNames") -> "Annotation":
        from viterbio.formats.labels.reading import read_annotation

        assert self.path is not None
        with reporting(bars.show_reading):
            return read_annotation(
                self.path, labels, self.background, dict(self.features), self.interval_label
            )


def read_layout(seqs: str, alphabet: "Alphabet | None" = None) -> "Layout":
    """Return the names, lengths and assembly gaps of the records in a file."""
    from viterbio.formats.sequences.reading import read_sequences
    from viterbio.sequences.layout import Layout

    records = read_sequences(seqs, alphabet.letters if alphabet else ())
    with reporting(bars.show_reading):
        if alphabet and alphabet.separator:
            return Layout.of({record.name: len(record.sequence.split()) for record in records})
        return Layout.of(records)


def _parse_features(
    _: click.Context, __: click.Parameter, values: Sequence[str]
) -> tuple[tuple[str, str], ...]:
    pairs = tuple(split_pair(value, "TYPE=LABEL, such as CDS=coding") for value in values)
    if len({kind.lower() for kind, _ in pairs}) < len(pairs):
        raise click.BadParameter("a type is given twice")
    return pairs


_READING_OPTIONS = (
    click.option(
        "--background",
        metavar="LABEL",
        help="The label of positions that no interval covers; '?' is unknown.",
    ),
    click.option(
        "--feature",
        "features",
        multiple=True,
        metavar="TYPE=LABEL",
        callback=_parse_features,
        help="The label of a GFF3 feature type. May be repeated; where types overlap, the earlier wins.",
    ),
    click.option("--interval-label", metavar="LABEL", help="The label of every interval, whatever its name."),
    click.option(
        "--skip-unmatched", is_flag=True, help="Allow labels for records that are not in the input."
    ),
)


def reading_options(command: Command) -> Command:
    """Add the options that say how to read the parameter `labels`. All arrive as one `label_file`."""

    @wraps(command)
    def with_label_file(**given: Any) -> Any:
        settings = [given.pop(key) for key in ("background", "features", "interval_label", "skip_unmatched")]
        label_file = LabelFile(given.pop("labels"), *settings)
        if label_file.path is None and any(settings):
            raise click.UsageError(
                "--background, --feature, --interval-label and --skip-unmatched say how to read a file of "
                "labels: name it with --labels"
            )
        return command(**given, label_file=label_file)

    decorated: Command = with_label_file
    for option in reversed(_READING_OPTIONS):
        decorated = option(decorated)
    return decorated


def label_options(command: Command) -> Command:
    """Add --labels and the `reading_options`."""
    option = click.option(
        "--labels", metavar="FILE", help="Known labels: BED, GFF3 or FASTA of label strings."
    )
    return option(reading_options(command))
