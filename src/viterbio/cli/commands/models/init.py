"""`viterbio init`."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.given_labels import LabelFile, label_options, read_layout
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import say
from viterbio.errors import SequenceError, ViterbioError
from viterbio.formats.file_names import check_ending

if TYPE_CHECKING:
    from viterbio.sequences.alphabet import Alphabet
    from viterbio.sequences.layout import Layout, Runs

_Setting = dict[str | None, int]  # The key None holds the number for labels that are not named.


def _parse_setting(_: click.Context, __: click.Parameter, values: Sequence[str]) -> _Setting:
    setting: _Setting = {}
    for value in values:
        label, number = options.split_pair(value, "N or LABEL=N") if "=" in value else (None, value)
        if not number.isdecimal() or not 0 < float(number) < 1e12:
            raise click.BadParameter(f"{value!r} is not N or LABEL=N, with a whole number from 1 up")
        if label in setting:
            raise click.BadParameter(f"{label or 'the number for all labels'} is given twice")
        setting[label] = int(number)
    return setting


def _per_label(name: str, text: str) -> Callable[[options.Command], options.Command]:
    return click.option(name, multiple=True, metavar="[LABEL=]N", callback=_parse_setting, help=text)


@click.command()
@click.option("--alphabet", required=True, metavar="NAME", help="dna, protein, or symbols between commas.")
@click.option("--missing", metavar="SYMBOL", help="A symbol for missing data, with an alphabet of your own.")
@_per_label("--states", "A label's number of states. With no labels at all: N labels of one state each.")
@click.option(
    "--order", type=click.IntRange(min=0), default=0, metavar="K", help="Emit given K earlier symbols."
)
@_per_label("--min-length", "A label's shortest segment. Adds a chain of N - 1 states.")
@_per_label("--mean-length", "A first guess at a label's mean length.  [default: from --labels, else 100]")
@click.option(
    "--directed", multiple=True, metavar="LABEL", help="Let a label remember which one came before it."
)
@label_options
@click.option("--sequences", "seqs", metavar="SEQS", help="The records of --labels, for their lengths.")
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For the states' random differences."
)
@options.output
def init(
    alphabet: str,
    missing: str | None,
    states: _Setting,
    order: int,
    min_length: _Setting,
    mean_length: _Setting,
    directed: tuple[str, ...],
    label_file: LabelFile,
    seqs: str | None,
    seed: int,
    output: str,
) -> None:
    """Write a model to start training from.

    Name the labels with --states LABEL=N, or take them from --labels. The model then allows only the moves
    between labels that occur in that file. Options with a LABEL may be repeated; N alone is for all others.

    \b
    Examples:
      viterbio init --alphabet dna --states sea=8 --states island=3 --order 2 -o start.toml
      viterbio init --alphabet protein --labels train.labels.fa --states 6 --min-length M=10 -o start.toml
      viterbio init --alphabet dna --states 2 --mean-length 5000 -o start.toml
    """
    import viterbio
    from viterbio.formats.text import name_input
    from viterbio.model.unparse import unparse_model
    from viterbio.training.labels.outline import labels_used
    from viterbio.training.starting_model import count_states

    check_outputs(output, label_file.path, seqs)
    check_ending(output, "toml")
    if label_file.path is None and (seqs or not states):
        raise click.UsageError(
            "--sequences goes with --labels" if seqs else "give --states LABEL=N, --states N or --labels FILE"
        )
    symbols = [symbol.strip() for symbol in alphabet.split(",")]
    letters = viterbio.Alphabet.of(symbols if symbols[1:] else alphabet, missing)
    labels = [label for label in states if label is not None]
    counts = _for_each(states, labels)
    layout, examples = None, None
    if label_file.path is not None:
        source = name_input(label_file.path)
        layout, examples = _read_examples(label_file, seqs, letters, labels)
        labels = labels_used(examples, source)
        counts = _for_each(states, labels)
    elif not labels:
        counts = count_states(states[None], None)
        labels = list(counts)
    elif None in states:
        raise click.UsageError("--states N is for the labels of --labels: name each label, or give that file")
    try:
        model = viterbio.starting_model(
            letters,
            counts,
            order=order,
            min_lengths=_for_each(min_length, labels),
            mean_lengths=_for_each(mean_length, labels),
            directed=directed,
            examples=examples,
            seed=seed,
        )
    except SequenceError as error:
        assert layout is not None
        place = f"{source}, record {layout.records[error.index or 0]!r}"
        raise ViterbioError(error.describe(place)) from None
    write_results(output, map(str.encode, unparse_model(model)))
    sizes = ", ".join(f"{label} {model.labels.count(label):,}" for label in model.label_names[:10])
    say(f"{len(model.states):,} states: {sizes}{', ...' * (len(model.label_names) > 10)}")


def _for_each(setting: _Setting, labels: Collection[str]) -> dict[str, int]:
    named = {label: value for label, value in setting.items() if label is not None}
    return (dict.fromkeys(labels, setting[None]) if None in setting else {}) | named


def _read_examples(
    label_file: LabelFile, seqs: str | None, alphabet: "Alphabet", expected: Sequence[str]
) -> "tuple[Layout, Runs]":
    from viterbio.formats.labels.label_names import LabelNames
    from viterbio.sequences.layout import Layout

    annotation = label_file.read(LabelNames(expected, open_ended=True))
    if seqs is None and annotation.may_stop_short():
        raise click.UsageError(f"{annotation.source} does not say where its records end: give --sequences")
    layout = read_layout(seqs, alphabet) if seqs else Layout.of(annotation.lengths())
    runs = annotation.runs(layout)
    annotation.check_all_fitted(label_file.skip_unmatched)
    return layout, runs
