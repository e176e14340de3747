"""Options that the gene finder's commands share."""

from collections.abc import Callable

import click

from viterbio.cli.options import Command, choice

species = click.option(
    "--species",
    "species_name",
    required=True,
    metavar="S",
    help="human, drosophila, arabidopsis, celegans, ustilago, or a file from `genes train`.",
)


def masked(text: str) -> Callable[[Command], Command]:
    """Return --masked, to be passed through `mask_penalty`."""
    return click.option("--masked", type=choice("ignore", "penalise"), help=text)


def mask_penalty(masked: str | None) -> float:
    from viterbio.genes.predict import USUAL_MASK_PENALTY

    return USUAL_MASK_PENALTY if masked == "penalise" else 0.0
