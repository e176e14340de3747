"""Arguments that several of the functions for records take."""

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.model.hmm import HMM
from viterbio.runtime.arguments import Seed, random_generator


def names_by(model: HMM, by: str) -> tuple[str, ...]:
    if by not in ("label", "state"):
        raise ViterbioError(f"by must be 'label' or 'state', not {by!r}")
    return model.label_names if by == "label" else model.states


def fixed_seed(seed: Seed) -> int:
    """Return a number, from which any worker can make the same generator as often as it needs."""
    generator = random_generator(seed)
    return int(seed if isinstance(seed, int | np.integer) else generator.integers(2**63))
