"""What the recipes share."""

from pathlib import Path

import numpy as np

import viterbio as vb
from viterbio.model.edges import Edges

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"
DATA = ROOT / "src" / "viterbio" / "data"


def ship(model, name, description, decimals=6):
    """Save a built-in model, with its probabilities rounded so that the file is short."""
    table = _rounded(model.emission_table.reshape(-1, len(model.alphabet)), decimals)
    moves = _rounded(model.transitions, decimals)
    model = model.replace(
        name=name,
        description=description,
        start=_rounded(model.start[None], decimals)[0],
        edges=Edges(*np.nonzero(moves), moves[moves > 0]),
        emission_table=table.reshape(model.emission_table.shape),
    )
    vb.save(model, DATA / f"{name}.toml")


def _rounded(rows, decimals):
    """Keeps zeros apart from small numbers, and each row's sum at 1."""
    units = np.where(rows > 0, np.rint(rows * 10**decimals).clip(1), 0)
    units[np.arange(len(rows)), units.argmax(axis=1)] += 10**decimals - units.sum(axis=1)
    return units / 10**decimals
