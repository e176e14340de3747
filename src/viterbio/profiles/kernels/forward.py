"""The forward pass of a local profile over one target: the sum over all paths, or the best of them."""

import math

import numpy as np

from viterbio.profiles.kernels.layout import (
    AFTER,
    BEFORE,
    BEGIN,
    BETWEEN,
    CARRY,
    CHAIN_UP,
    DELETE,
    END,
    EXIT,
    EXPONENT,
    INSERT,
    MATCH,
    N_MOVES,
    N_PLANES,
    OPEN_DELETE,
    OPEN_INSERT,
    STAY_INSERT,
    SUM,
    WIDTH,
    Flanks,
    NodeWeights,
)
from viterbio.runtime.arrays import Bytes, Floats, Singles
from viterbio.runtime.jit import allocating, inline
from viterbio.runtime.vector import (
    largest_lane,
    last_lane,
    load,
    maximum,
    multiply_add,
    peek,
    splat,
    store,
    sum_lanes,
    up_1,
    up_2,
    up_4,
    up_8,
    variant,
)
from viterbio.runtime.vector_type import Lanes, Vector

RESCALE_BITS = 16
RESCALE_ABOVE = 2.0**RESCALE_BITS


@inline
def search_flanks(length: int) -> Flanks:
    """For any number of domains in a target of this length."""
    return Flanks(length / (length + 3), 3 / (length + 3), 0.5)


@inline
def single_flanks(length: int) -> Flanks:
    return Flanks(length / (length + 2), 2 / (length + 2), 0.0)


@inline
def move(semiring: Lanes, weights: NodeWeights, vector: int, kind: int) -> Vector:
    return load(semiring, weights.moves, (vector * N_MOVES + kind) * WIDTH)


@inline
def cell(weights: NodeWeights, row: int, vector: int, plane: int) -> int:
    """Return where a vector lies in a flat matrix."""
    return ((row * len(weights.moves) + vector) * N_PLANES + plane) * WIDTH


@inline
def rescale(semiring: Lanes, work: Singles) -> None:
    for index in range(0, work.size, WIDTH):
        store(work, index, load(semiring, work, index) * (1 / RESCALE_ABOVE))


@inline
def _plus(semiring: Lanes, left: Vector, right: Vector) -> Vector:
    return left + right if variant(semiring) == SUM else maximum(left, right)


@inline
def _plus_product(semiring: Lanes, total: Vector, left: Vector, right: Vector) -> Vector:
    return multiply_add(left, right, total) if variant(semiring) == SUM else maximum(left * right, total)


@inline
def _join(semiring: Lanes, left: float, right: float) -> float:
    return left + right if variant(semiring) == SUM else max(left, right)


@allocating
def forward(
    semiring: Lanes,
    weights: NodeWeights,
    codes: Bytes,
    flanks: Flanks,
    work: Singles,
    outside: Floats,
    matrix: Singles,
) -> float:
    """Return the natural log of the odds of `codes`.

    `work` is (vectors, 2 × WIDTH). Unless they are empty, `outside` (length + 1, N_FLANKS) and the flat
    `matrix` get each row, where row i has emitted i residues.
    """
    zero, vectors, keep = splat(semiring, 0.0), len(weights.moves), len(matrix) > 0
    before, between, after, begin, end, exponent = 1.0, 0.0, 0.0, flanks.leave, 0.0, 0
    work[:] = 0.0
    if keep:
        matrix[: cell(weights, 1, 0, 0)] = 0.0
    for row in range(len(codes) + 1):
        if row:
            emissions, entering = weights.emissions[peek(codes, row - 1)], splat(semiring, begin)
            lower = lower_opened = carried = ends = zero
            for vector in range(vectors):
                # `work` has, in turn, all that may move on to the next match, and the next row's inserts.
                onward, insert = (
                    load(semiring, work, 2 * vector * WIDTH),
                    load(semiring, work, (2 * vector + 1) * WIDTH),
                )
                match = load(semiring, emissions, vector * WIDTH) * _plus(
                    semiring, up_1(lower, onward), entering
                )
                ends = _plus_product(semiring, ends, match, move(semiring, weights, vector, EXIT))
                opened = match * move(semiring, weights, vector, OPEN_DELETE)
                delete, carried = _chain_up(semiring, weights, vector, up_1(lower_opened, opened), carried)
                lower, lower_opened = onward, opened
                staying = insert * move(semiring, weights, vector, STAY_INSERT)
                inserting = _plus_product(
                    semiring, staying, match, move(semiring, weights, vector, OPEN_INSERT)
                )
                store(work, 2 * vector * WIDTH, _plus(semiring, _plus(semiring, match, insert), delete))
                store(work, (2 * vector + 1) * WIDTH, inserting)
                if keep:
                    store(matrix, cell(weights, row, vector, MATCH), match)
                    store(matrix, cell(weights, row, vector, INSERT), insert)
                    store(matrix, cell(weights, row, vector, DELETE), delete)
            end = np.float64(sum_lanes(ends) if variant(semiring) == SUM else largest_lane(ends))
            before *= flanks.stay
            between = _join(semiring, between * flanks.stay, end * flanks.again)
            after = _join(semiring, after * flanks.stay, end * (1 - flanks.again))
            begin = _join(semiring, before, between) * flanks.leave
        if len(outside):
            kept = outside[row]
            kept[BEFORE], kept[BETWEEN], kept[AFTER] = before, between, after
            kept[BEGIN], kept[END], kept[EXPONENT] = begin, end, exponent
        while RESCALE_ABOVE < end < np.inf:
            rescale(semiring, work)
            before, between, after = before / RESCALE_ABOVE, between / RESCALE_ABOVE, after / RESCALE_ABOVE
            begin, end, exponent = begin / RESCALE_ABOVE, end / RESCALE_ABOVE, exponent + RESCALE_BITS
    return math.log(after * flanks.leave) + exponent * math.log(2.0)


@inline
def _chain_up(
    semiring: Lanes, weights: NodeWeights, vector: int, opened: Vector, carried: Vector
) -> tuple[Vector, Vector]:
    """Return the delete states, and the last of them in every lane."""
    zero = splat(semiring, 0.0)
    total = _plus_product(semiring, opened, up_1(zero, opened), move(semiring, weights, vector, CHAIN_UP))
    total = _plus_product(semiring, total, up_2(zero, total), move(semiring, weights, vector, CHAIN_UP + 1))
    total = _plus_product(semiring, total, up_4(zero, total), move(semiring, weights, vector, CHAIN_UP + 2))
    if WIDTH > 8:
        total = _plus_product(
            semiring, total, up_8(zero, total), move(semiring, weights, vector, CHAIN_UP + 3)
        )
    # Not the last lane of the result: the next vector would have to wait for that shuffle.
    through = splat(semiring, peek(weights.moves, (vector * N_MOVES + CHAIN_UP + CARRY + 1) * WIDTH - 1))
    deletes = _plus_product(semiring, total, carried, move(semiring, weights, vector, CHAIN_UP + CARRY))
    return deletes, _plus_product(semiring, last_lane(total), carried, through)
