"""`viterbio compile`."""

import click

from viterbio.cli import options
from viterbio.cli.terminal import say, working


@click.command()
@click.option(
    "--processor",
    "processors",
    multiple=True,
    metavar="LEVEL",
    help="avx512, avx2, sse4, sse2 or neon. May be repeated.  [default: this machine's]",
)
@options.threads
def compile(processors: tuple[str, ...], threads: int | None) -> None:
    """Compile now, so that no later command has to.

    This takes a few minutes. The code goes to the folder VITERBIO_CACHE_DIR, or else to the user's cache,
    and serves every machine with the same level of instructions.

    \b
    Examples:
      viterbio compile
      viterbio compile --processor avx2 --processor sse4
    """
    import viterbio

    with working():
        folder = viterbio.compile_kernels(processors, threads=threads)
    say(f"the compiled code is in {folder}")
