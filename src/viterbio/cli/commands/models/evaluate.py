"""`viterbio evaluate`."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.given_labels import LabelFile, read_layout, reading_options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import say
from viterbio.errors import FormatError, ViterbioWarning
from viterbio.formats.file_names import check_ending

if TYPE_CHECKING:
    from viterbio.formats.labels.annotation import Annotation
    from viterbio.sequences.layout import Layout
    from viterbio.training.labels.evaluation import Evaluation

_MEASURES = ("true", "predicted", "precision", "recall", "f1")


@click.command()
@click.argument("labels", metavar="TRUE")
@click.argument("predicted")
@click.option("--sequences", "seqs", metavar="SEQS", help="The records, for their lengths and assembly gaps.")
@reading_options
@click.option(
    "--predicted-label", metavar="LABEL", help="Like --interval-label, which is for TRUE, for PREDICTED."
)
@click.option("--table", type=options.choice("accuracy", "confusion"), help="Write only this table.")
@options.output
def evaluate(
    label_file: LabelFile,
    predicted: str,
    seqs: str | None,
    predicted_label: str | None,
    table: str | None,
    output: str,
) -> None:
    """Compare predicted labels with true ones.

    TRUE and PREDICTED are each BED, GFF3 or a FASTA of label strings. Positions whose true label is ? are not
    scored. A segment counts as right, or as found, if it touches one of its label in the other file.

    \b
    Examples:
      viterbio evaluate true.labels.fa predicted.bed
      viterbio evaluate islands.bed calls.bed --background sea --sequences genome.fa.gz
    """
    import viterbio
    from viterbio.formats.tsv import format_line
    from viterbio.training.labels.outline import labels_used

    check_outputs(output, label_file.path, predicted, seqs)
    check_ending(output, "tsv")
    if [label_file.path, predicted, seqs].count("-") > 1:
        raise click.UsageError("only one file can be standard input")
    truth, guess = _read_both(label_file, replace(label_file, path=predicted, interval_label=predicted_label))
    layout = read_layout(seqs) if seqs else _infer_layout(truth, guess, label_file.skip_unmatched)
    runs = truth.runs(layout), guess.runs(layout)
    for one, other in ((truth, guess), (guess, truth)):
        one.check_all_fitted(label_file.skip_unmatched, f"those of {seqs or other.source}")
    labels_used(runs[0], truth.source)  # Refuses a file without labels by its name.
    result = viterbio.evaluate(*runs)
    accuracy, confusion = list(_accuracy_rows(result)), list(_confusion_rows(result))
    rows = {"accuracy": accuracy, "confusion": confusion, None: [*accuracy, [], *confusion]}[table]
    write_results(output, map(format_line, rows))
    positions = result.overall.positions
    say(f"accuracy {result.accuracy:.4f}: {positions.right:,} of {positions.true:,} positions")


def _read_both(true: LabelFile, predicted: LabelFile) -> "tuple[Annotation, Annotation]":
    """Read the files so that a letter of label FASTA means the label that the other file spells out."""
    from viterbio.formats.labels.label_names import LabelNames

    labels = LabelNames((), open_ended=True)
    truth = true.read(labels)
    if not truth.has_lengths:
        return truth, predicted.read(labels)
    labels = LabelNames((), open_ended=True)
    guess = predicted.read(labels)
    letters = [name for name in truth.names if len(name) == 1]
    spelt_out = dict(zip(letters, labels.match(letters, lambda _: truth.source, letters=True), strict=True))
    truth.names = tuple(spelt_out.get(name, name) for name in truth.names)
    return truth, guess


def _infer_layout(truth: "Annotation", guess: "Annotation", only_shared: bool) -> "Layout":
    """Take the records from a label FASTA, or else let each end with its last interval in either file."""
    from viterbio.sequences.layout import Layout

    if measured := [one for one in (truth, guess) if one.has_lengths]:
        lengths = measured[0].lengths()
    else:
        lengths = truth.lengths()
        for record, end in guess.lengths().items():
            lengths[record] = max(end, lengths.get(record, 0))
    shared = truth.records.keys() & guess.records.keys()
    if truth.records and guess.records and not shared:
        raise FormatError(
            f"{truth.place(next(iter(truth.records)))}: no record of this file is in {guess.source}, which "
            f"begins with {next(iter(guess.records))!r}. Make the names match"
        )
    if truth.may_stop_short() and guess.may_stop_short():
        warnings.warn(
            "the background after each record's last interval is not counted: give --sequences to count it",
            ViterbioWarning,
            stacklevel=1,
        )
    return Layout.of({name: size for name, size in lengths.items() if name in shared or not only_shared})


def _accuracy_rows(result: "Evaluation") -> Iterator[list[str]]:
    yield ["label", *_MEASURES, *(f"segment_{measure}" for measure in _MEASURES), "sov"]
    for label, scores in (*result.by_label.items(), ("(all)", result.overall)):
        values = [getattr(level, key) for level in (scores.positions, scores.segments) for key in _MEASURES]
        yield [label, *map(format_number, [*values, scores.sov])]


def _confusion_rows(result: "Evaluation") -> Iterator[list[str]]:
    columns = [*result.by_label, *(["?"] if result.confusion[:, -1].any() else [])]
    yield ["true/predicted", *columns]
    for label, counts in zip(result.by_label, result.confusion.tolist(), strict=True):
        yield [label, *map(str, counts[: len(columns)])]


def format_number(value: float) -> str:
    return str(value) if isinstance(value, int) else "NA" if math.isnan(value) else f"{value:.4f}"
