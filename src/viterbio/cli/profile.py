"""`viterbio profile`."""

import click

from viterbio.cli.groups import LazyGroup


@click.group(
    cls=LazyGroup, modules={name: f"profile_{name}" for name in ("search", "scan", "align", "build")}
)
def profile() -> None:
    """Find, align and model sequence families, as HMMER does.

    \b
    Examples:
      viterbio profile scan Pfam-A.hmm.gz proteins.fa --cut_ga
      viterbio profile build family.sto -o family.hmm
      viterbio profile search family.hmm proteins.fa
    """
