"""`viterbio init`."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from viterbio.cli import options
from viterbio.cli.given_labels import label_options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import say
from viterbio.formats.file_names import check_ending
from viterbio.formats.labels.label_file import LabelFile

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
    from viterbio.model.unparse import unparse_model
    from viterbio.training.labels.starting import NoLengthsError, for_each_label
    from viterbio.training.starting_model import count_states

    check_outputs(output, label_file.path, seqs)
    check_ending(output, "toml")
    if label_file.path is None and (seqs or not states):
        raise click.UsageError(
            "--sequences goes with --labels" if seqs else "give --states LABEL=N, --states N or --labels FILE"
        )
    symbols = [symbol.strip() for symbol in alphabet.split(",")]
    letters = viterbio.Alphabet.of(symbols if symbols[1:] else alphabet, missing)
    settings: dict[str, Any] = {"order": order, "directed": directed, "seed": seed}
    lengths: dict[str, Any] = {"min_lengths": min_length, "mean_lengths": mean_length}
    if label_file.path is not None:
        try:
            model = viterbio.starting_model_from_labels(
                letters, label_file, seqs or None, states=states, **lengths, **settings
            )
        except NoLengthsError as error:
            raise click.UsageError(str(error)) from None
    elif None in states and len(states) > 1:
        raise click.UsageError("--states N is for the labels of --labels: name each label, or give that file")
    else:
        counts = count_states(states[None], None) if None in states else for_each_label(states, ())
        lengths = {key: for_each_label(setting, counts) for key, setting in lengths.items()}
        model = viterbio.starting_model(letters, counts, **lengths, **settings)
    write_results(output, map(str.encode, unparse_model(model)))
    sizes = ", ".join(f"{label} {model.labels.count(label):,}" for label in model.label_names[:10])
    say(f"{len(model.states):,} states: {sizes}{', ...' * (len(model.label_names) > 10)}")
