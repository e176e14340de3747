"""`viterbio profile`."""

import click

from viterbio.cli.groups import LazyGroup

_MODULES = {"search": "search", "scan": "scan", "align": "profile_align", "build": "build"}


@click.group(cls=LazyGroup, modules={name: f"families.{module}" for name, module in _MODULES.items()})
def profile() -> None:
    """Find, align and model sequence families, as HMMER does.

    \b
    Examples:
      viterbio profile scan Pfam-A.hmm.gz proteins.fa --cut_ga
      viterbio profile build family.sto -o family.hmm
      viterbio profile search family.hmm proteins.fa
    """
