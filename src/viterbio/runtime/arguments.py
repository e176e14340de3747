"""Checks on the numbers, codes and seeds that callers pass."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ViterbioError

Seed: TypeAlias = "int | np.random.Generator | None"


def whole_number(value: int, name: str, least: int, most: int) -> int:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise ViterbioError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


def as_codes(values: Any, count: int, what: str) -> NDArray[np.unsignedinteger[Any]]:
    """Return whole numbers from 0 to `count` - 1 as the kernels take them, copied only if need be."""
    codes = np.asarray(values)
    if codes.ndim != 1 or (codes.dtype.kind not in "iub" and len(codes)) or has_masked(values):
        raise ViterbioError(f"{what} must be a list of whole numbers, none masked")
    if len(codes) and (int(codes.max()) >= count or (codes.dtype.kind == "i" and codes.min() < 0)):
        wrong = int(((codes < 0) | (codes >= count)).argmax())
        raise ViterbioError(f"{what} run from 0 to {count - 1}, but position {wrong + 1} has {codes[wrong]}")
    is_ready = codes.dtype.kind == "u" and codes.dtype.isnative and codes.itemsize * 8 >= count.bit_length()
    return codes if is_ready else codes.astype(np.min_scalar_type(count))


def random_generator(seed: Seed) -> "np.random.Generator":
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ViterbioError(
            f"the seed must be a whole number from 0 up, or a NumPy Generator, not {seed!r}"
        ) from None


def random_streams(seed: Seed, *shape: int) -> NDArray[np.uint64]:
    """Return independent streams for the kernels. A generator gives the same, in one call or in several."""
    return random_generator(seed).integers(2**64, size=shape, dtype=np.uint64)


def has_masked(values: object) -> bool:
    """Return whether this is a masked array that hides something. Converting it would drop the mask."""
    return isinstance(values, np.ndarray) and type(values) is not np.ndarray and np.ma.is_masked(values)
