"""Checks on the numbers and seeds that callers pass."""

from typing import TypeAlias

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.kernels.draws import Streams

Seed: TypeAlias = "int | np.random.Generator | None"


def whole_number(value: int, name: str, least: int, most: int) -> int:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise ViterbioError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


def random_streams(seed: Seed, *shape: int) -> Streams:
    """Return independent streams for the kernels. A generator gives the same, in one call or in several."""
    try:
        generator = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ViterbioError(
            f"the seed must be a whole number from 0 up, or a NumPy Generator, not {seed!r}"
        ) from None
    return generator.integers(2**64, size=shape, dtype=np.uint64)
