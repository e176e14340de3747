"""The options that name a file of labels and say how to read it."""

from collections.abc import Sequence
from functools import wraps
from typing import Any

import click

from viterbio.cli.options import Command, split_pair
from viterbio.cli.terminal import bars
from viterbio.formats import reading_progress
from viterbio.formats.labels.label_file import LabelFile


def _parse_features(_: click.Context, __: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    pairs = tuple(split_pair(value, "TYPE=LABEL, such as CDS=coding") for value in values)
    if len({kind.lower() for kind, _ in pairs}) < len(pairs):
        raise click.BadParameter("a type is given twice")
    return dict(pairs)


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
        with reading_progress.watching(bars.show_reading, bars.name_work):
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
