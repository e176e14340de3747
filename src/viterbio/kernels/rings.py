"""The kinds of arithmetic in which one recursion runs.

A cell is a pair of vectors, whose meaning depends on the ring:

    SCALED   probability, unused                               sums, while every value is in range
    WIDE     mantissa, binary exponent                         sums that cannot underflow
    TAGGED   log probability, unused                           the best path, while every value is in range
    BEST     log probability, rank of the edge that gave it    the best path, at any range

Logs are rounded to a binary grid, so their sums are exact and ties fall the same way wherever a window
starts. TAGGED subtracts each edge's rank from its weight, in the bits below the grid: a plain maximum then
carries the winner along, at half the work of BEST.

The ring is the `variant` of the `Lanes` passed as `ring`. A column is a flat array of cells, one a slot;
only WIDE stores the second vector there.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import inline
from viterbio.kernels.vector import (
    Lanes,
    Vector,
    exponent_of,
    load,
    maximum,
    multiply_add,
    power_of_two,
    splat,
    store,
    variant,
    where,
    width,
)

Cell: TypeAlias = tuple[Vector, Vector]
Floats: TypeAlias = NDArray[np.float64]

SCALED, WIDE, TAGGED, BEST = range(4)
SUM_RINGS, BEST_RINGS = (SCALED, WIDE), (TAGGED, BEST)  # In the order to try them.

# SCALED raises every nonzero factor to SMALLEST_FACTOR and gives up on a nonzero sum below SMALLEST_SUM.
# A product of one such sum and two factors cannot underflow, and what raising adds to a sum that is in
# range lies below its last bit.
SMALLEST_SUM = 2.0**-240
SMALLEST_FACTOR = 2.0**-320

ZERO_EXPONENT = -(2.0**1000)


def factors(ring: int, probabilities: Floats) -> Floats:
    """Return probabilities as the ring reads them from a table. WIDE gets twice as many columns."""
    if ring in BEST_RINGS:
        with np.errstate(divide="ignore"):
            return np.log(probabilities)
    if ring == SCALED:
        return np.where(probabilities > 0, np.maximum(probabilities, SMALLEST_FACTOR), 0.0)
    return _interleave(*np.frexp(probabilities))


def factors_from_logs(ring: int, logs: Floats) -> Floats:
    """Return the same for natural logs, none above zero, that may be too small to exponentiate."""
    if ring in BEST_RINGS:
        return logs
    possible = logs > -np.inf
    if ring == SCALED:
        return np.where(possible, np.exp(np.maximum(logs, np.log(SMALLEST_FACTOR))), 0.0)
    fractions, exponents = np.modf(np.maximum(logs, ZERO_EXPONENT / 2**64) / np.log(2))
    return _interleave(np.where(possible, np.exp2(fractions), 0.0), exponents)


def _interleave(mantissas: Floats, exponents: NDArray[Any]) -> Floats:
    return np.stack([mantissas, exponents], axis=-1).reshape(*mantissas.shape[:-1], -1)


@inline
def in_logs(ring: Lanes) -> bool:
    return bool(variant(ring) >= TAGGED)


@inline
def cell_size(ring: Lanes) -> int:
    return int(2 * width(ring) if variant(ring) == WIDE else width(ring))


@inline
def get(ring: Lanes, column: Floats, slot: int) -> Cell:
    index = slot * cell_size(ring)
    extra = load(ring, column, index + width(ring)) if variant(ring) == WIDE else splat(ring, 0.0)
    return load(ring, column, index), extra


@inline
def put(ring: Lanes, column: Floats, slot: int, cell: Cell) -> None:
    index = slot * cell_size(ring)
    store(column, index, cell[0])
    if variant(ring) == WIDE:
        store(column, index + width(ring), cell[1])


@inline
def zero(ring: Lanes) -> Cell:
    value = splat(ring, -np.inf if in_logs(ring) else 0.0)
    return value, splat(ring, ZERO_EXPONENT if variant(ring) == WIDE else 0.0)


@inline
def times(ring: Lanes, left: Cell, right: Cell) -> Cell:
    if in_logs(ring):
        return left[0] + right[0], right[1]
    product = left[0] * right[0]
    if variant(ring) == SCALED:
        return product, left[1]
    shift = exponent_of(product)
    return product * power_of_two(0.0 - shift), where(
        product > 0.0, left[1] + right[1] + shift, ZERO_EXPONENT
    )


@inline
def add_product(ring: Lanes, total: Cell, left: Cell, right: Cell) -> Cell:
    """Return total + left × right in the ring."""
    if variant(ring) == SCALED:
        return multiply_add(left[0], right[0], total[0]), total[1]
    if variant(ring) == TAGGED:
        # An edge's second vector is 1. Many processors run a multiply-add beside a maximum, but not an add.
        return maximum(multiply_add(left[0], right[1], right[0]), total[0]), total[1]
    value, extra = times(ring, left, right)
    if variant(ring) == BEST:
        # Strict, so that a tie keeps the earlier edge: the lowest predecessor.
        return maximum(value, total[0]), where(value > total[0], extra, total[1])
    top = maximum(extra, total[1])
    return plain(ring, (value, extra - top)) + plain(ring, (total[0], total[1] - top)), top


@inline
def reciprocal(ring: Lanes, cell: Cell) -> Cell:
    """Return 1 / cell, or zero for zero. For sums only."""
    possible = cell[0] > 0.0
    return where(possible, 1.0 / cell[0], 0.0), where(possible, 0.0 - cell[1], 0.0)


@inline
def plain(ring: Lanes, cell: Cell) -> Vector:
    """Return the cell as ordinary doubles, which may underflow but must not overflow. For sums only."""
    return cell[0] * power_of_two(maximum(cell[1], -1023.0)) if variant(ring) == WIDE else cell[0]
