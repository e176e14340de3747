"""`viterbio hmmer`."""

import sys
import warnings
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

import click

from viterbio.cli.commands.hmmer.grammar import Call, parse
from viterbio.cli.commands.hmmer.links import write_links
from viterbio.cli.commands.hmmer.table import PROGRAMS
from viterbio.cli.terminal import say, working
from viterbio.errors import suggest


@click.command(context_settings={"allow_interspersed_args": False}, no_args_is_help=True)
@click.option("--link", "folder", metavar="FOLDER", help="Make programs with HMMER's names in this folder.")
@click.argument("name", metavar="PROGRAM", required=False)
@click.argument("words", metavar="[ARGS]...", nargs=-1, type=click.UNPROCESSED)
def hmmer(folder: str | None, name: str | None, words: tuple[str, ...]) -> None:
    """Run a command line that was written for HMMER.

    PROGRAM is hmmsearch, hmmscan, phmmer, jackhmmer, nhmmer, hmmbuild, hmmalign, hmmfetch, hmmpress, hmmemit
    or hmmstat. Each takes HMMER's options, lists them with -h, and writes HMMER's formats. To make a pipeline
    use them, put the folder of --link first on its PATH.

    \b
    Examples:
      viterbio hmmer hmmsearch --cut_ga --domtblout hits.txt Pfam-A.hmm proteins.fa
      viterbio hmmer --link ~/viterbio-bin
    """
    if (folder is None) == (name is None):
        raise click.UsageError("give either a PROGRAM or --link")
    if name is None:
        write_links(Path(str(folder)), PROGRAMS)
    elif name not in PROGRAMS:
        raise click.UsageError(f"there is no program {name!r}. {suggest(name, PROGRAMS)}")
    elif call := parse(PROGRAMS[name], words):
        _run(call)
    else:
        click.echo(PROGRAMS[name].help(), nl=False)


def _run(call: Call) -> None:
    """Some clients mix standard error into a table. So warnings are comments, and notices need a terminal."""
    program = getattr(import_module(f"{__package__}.{call.program.runner}"), call.program.name)
    with warnings.catch_warnings(), working() if sys.stderr.isatty() else nullcontext():
        warnings.showwarning = lambda message, *_, **__: say(f"# warning: {message}")
        program(call)
