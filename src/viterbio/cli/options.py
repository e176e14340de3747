"""Arguments and options that mean the same in every command."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

if TYPE_CHECKING:
    from viterbio.formats.record import Record

Command: TypeAlias = Callable[..., Any]

model = click.argument("model_name", metavar="MODEL")
output = click.option(
    "-o", "--output", default="-", metavar="FILE", help="Write here, not to standard output; .gz compresses."
)
threads = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="How many cores to use.  [default: all]"
)
only = click.option("--only", multiple=True, metavar="LABEL", help="Write only this label. May be repeated.")


def _connect(context: click.Context, _: click.Parameter, address: str | None) -> Any:
    if address is None:
        return None
    import logging

    from viterbio.cluster import connect

    # Dask logs faults that it mends, and tracebacks for those that we report in a line.
    for name in ("distributed", "distributed.client", "tornado", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    return context.with_resource(connect(address))


scheduler = click.option(
    "--scheduler",
    "executor",
    metavar="ADDRESS",
    callback=_connect,
    help="Spread the work over this Dask cluster.",
)

# Each format, the default first, with the file name endings that choose it.
LABEL_FORMATS = {"bed": (".bed",), "gff3": (".gff3", ".gff"), "fasta": (".fa", ".fasta")}


def sequences(command: Command) -> Command:
    """Add SEQS and -s, which arrive as `seqs` and `sequence`."""
    command = click.option("-s", "--sequence", metavar="ACGT...", help="One sequence, in place of SEQS.")(
        command
    )
    return click.argument("seqs", required=False)(command)


def setting(
    name: str, kind: Any, metavar: str, text: str, default: object = None
) -> Callable[[Command], Command]:
    """Return an option that takes a number, and shows its default."""
    return click.option(name, type=kind, metavar=metavar, help=text, default=default, show_default=True)


def output_format(formats: Mapping[str, Sequence[str]]) -> Callable[[Command], Command]:
    """Return --format, which arrives as `format_name`, to be passed through `choose_format`."""
    return click.option(
        "--format",
        "format_name",
        type=click.Choice(list(formats), case_sensitive=False),
        help=f"[default: what the name of -o suggests, else {next(iter(formats))}]",
    )


def choose_format(format_name: str | None, output: str, formats: Mapping[str, Sequence[str]]) -> str:
    suffixes = Path(output.lower()).suffixes
    suffix = next((part for part in reversed(suffixes) if part not in (".gz", ".bz2", ".xz", ".zst")), None)
    return format_name or next((name for name in formats if suffix in formats[name]), next(iter(formats)))


def find_names(wanted: Sequence[str], names: Sequence[str], option: str) -> list[int]:
    """Return the place in `names` of each label or state that `option` asks for."""
    from viterbio.model.checks import suggest

    for name in wanted:
        if name not in names:
            raise click.BadParameter(f"the model has no {name!r}. {suggest(name, names)}", param_hint=option)
    return [names.index(name) for name in wanted]


def split_pair(text: str, form: str) -> tuple[str, str]:
    """Return the two sides of an option's NAME=VALUE, which is described to the user as `form`."""
    name, _, value = (part.strip() for part in text.rpartition("="))
    if not name or not value:
        raise click.BadParameter(f"{text!r} is not {form}")
    return name, value


def parse_window(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,18})-(\d{1,18})", text.replace(",", ""))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError(f"{text!r} is not FIRST-LAST, counted from 1, as in 101-200")
    return int(found[1]) - 1, int(found[2])


def choose_sequences(
    seqs: str | None, sequence: str | None, letters: Sequence[str] = ()
) -> "str | list[Record]":
    """Return the file `seqs`, or the one record of -s."""
    from viterbio.formats import fasta
    from viterbio.formats.record import Record

    if seqs is not None and sequence is None:
        return seqs
    if sequence is not None and seqs is None:
        text = os.fsencode(sequence).decode(errors="replace")
        return [Record(fasta.BARE_NAME, "", fasta.cleaner(letters)(text))]
    raise click.UsageError(
        "give either a file of sequences (- for standard input) or one sequence with -s",
        click.get_current_context(silent=True),
    )
