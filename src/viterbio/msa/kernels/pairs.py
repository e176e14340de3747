"""Match posteriors under a pair HMM, with another second sequence in each lane.

A path runs from a match to a match, and has short and long gaps in either sequence. What lies outside it
pays `PairModel.overhangs`. A gap's opening weight includes that of closing it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.kernels.layout import WIDTH
from viterbio.profiles.kernels.weights import aligned_zeros
from viterbio.runtime.arrays import Bytes, Longs, Singles
from viterbio.runtime.jit import Fields, allocating, inline, kernel, returning
from viterbio.runtime.memory import aligned_empty
from viterbio.runtime.vector import (
    any_lane,
    flush_subnormals,
    load,
    maximum,
    minimum,
    multiply_add,
    peek,
    poke,
    splat,
    store,
    where,
)
from viterbio.runtime.vector_type import Lanes, Vector

_RESCALE_ABOVE, _MOST = 1e6, 1e25


class PairModel(NamedTuple):
    odds: Singles  # (codes, codes)
    overhangs: Singles  # by the number of residues left out at an end
    open_short: float
    stay_short: float
    open_long: float
    stay_long: float
    least: float  # the smallest posterior worth keeping


class Matches(NamedTuple):
    """Pairs of residues, each numbered along all sequences end to end."""

    residues: NDArray[np.int32]  # (matches, 2)
    posteriors: Singles


class _Group(NamedTuple):
    """The second sequences, a row for each of their positions."""

    odds: Singles  # (codes, positions × lanes): zero beyond a lane's end
    ends: Singles  # (positions, lanes): the weight of the overhang after each
    work: Singles  # (positions, 3 × lanes): what moves on to a match, and the two gaps that come down
    matches: Singles  # (rows, positions × lanes)
    scales: Singles  # (rows, lanes): what all was multiplied by after each row


@returning(Matches)
@kernel
def match_posteriors(
    lanes: Lanes, model: PairModel, codes: Bytes, bounds: Longs, first: int, firsts: Longs
) -> Fields:
    """Pair each of `firsts` with the later ones of the WIDTH sequences from `first` on, longest first."""
    count, size = min(WIDTH, len(bounds) - 1 - first), bounds[first + 1] - bounds[first]
    rows = bounds[firsts[0] + 1] - bounds[firsts[0]]
    odds, ends = aligned_empty(len(model.odds), size * WIDTH, np.float32), aligned_zeros(size, WIDTH)
    group = _Group(
        odds,
        ends,
        aligned_zeros(size, 3 * WIDTH),
        aligned_empty(rows, size * WIDTH, np.float32),
        aligned_zeros(rows, WIDTH),
    )
    partners = np.full(size * WIDTH, len(odds), np.uint8)
    for lane in range(count):
        second = codes[bounds[first + lane] : bounds[first + lane + 1]]
        for position in range(len(second)):
            ends[position, lane] = model.overhangs[len(second) - 1 - position]
            partners[position * WIDTH + lane] = second[position]
    for code in range(len(odds)):
        row = np.append(model.odds[code], np.float32(0))
        for index in range(len(partners)):
            poke(odds, code * len(partners) + index, peek(row, peek(partners, index)))
    found, n_found = Matches(np.empty((0, 2), np.int32), np.empty(0, np.float32)), 0
    shares, origins, flushed = np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.int64), flush_subnormals(True)
    origins[:count] = bounds[first : first + count]
    for sequence in firsts:
        residues = codes[bounds[sequence] : bounds[sequence + 1]]
        room = int(len(residues) * WIDTH / model.least) + 2 * WIDTH  # A row's posteriors sum to at most 1.
        if n_found + room > len(found.posteriors):
            found = _enlarged(found, n_found, 2 * (n_found + room))
        for lane in range(WIDTH):
            shares[lane] = 1.0 if sequence < first + lane else 0.0
        total = _forward(lanes, model, residues, group)
        share = where(total > 0.0, load(lanes, shares, 0) / total, 0.0)
        n_found = _backward(
            lanes, model, residues, group, share, bounds[sequence], origins, shares, found, n_found
        )
    flush_subnormals(flushed)
    return _enlarged(found, n_found, n_found)[:]


@allocating
def _enlarged(found: Matches, count: int, size: int) -> Matches:
    larger = Matches(np.empty((size, 2), np.int32), np.empty(size, np.float32))
    for match in range(count):
        larger.residues[match, 0], larger.residues[match, 1] = (
            found.residues[match, 0],
            found.residues[match, 1],
        )
        larger.posteriors[match] = found.posteriors[match]
    return larger


@inline
def _rescale(lanes: Lanes, work: Singles, scale: Vector) -> None:
    for index in range(0, work.size, WIDTH):
        store(work, index, load(lanes, work, index) * scale)


@inline
def _forward(lanes: Lanes, model: PairModel, residues: Bytes, group: _Group) -> Vector:
    """Fill `matches` and `scales`, and return the sum over all paths, at the last scale."""
    zero, one, work = splat(lanes, 0.0), splat(lanes, 1.0), group.work
    total, carried = zero, one
    work[:] = 0.0
    for row in range(len(residues)):
        odds, matches, entering = (
            group.odds[residues[row]],
            group.matches[row],
            carried * model.overhangs[row],
        )
        diagonal = short_across = long_across = ending = peak = zero
        for position in range(len(work)):
            cell, index = 3 * WIDTH * position, WIDTH * position
            match = load(lanes, odds, index) * multiply_add(
                entering, peek(model.overhangs, position), diagonal
            )
            diagonal, short_down, long_down = (
                load(lanes, work, cell),
                load(lanes, work, cell + WIDTH),
                load(lanes, work, cell + 2 * WIDTH),
            )
            store(work, cell, match + (short_down + long_down) + (short_across + long_across))
            short, long = match * model.open_short, match * model.open_long
            store(work, cell + WIDTH, multiply_add(short_down, model.stay_short, short))
            store(work, cell + 2 * WIDTH, multiply_add(long_down, model.stay_long, long))
            short_across, long_across = (
                multiply_add(short_across, model.stay_short, short),
                multiply_add(long_across, model.stay_long, long),
            )
            store(matches, index, match)
            ending, peak = multiply_add(match, load(lanes, group.ends, index), ending), maximum(match, peak)
        total, scale = multiply_add(ending, model.overhangs[len(residues) - 1 - row], total), one
        if any_lane(peak > _RESCALE_ABOVE):
            scale = where(peak > 1.0, 1.0 / peak, 1.0)
            _rescale(lanes, work, scale)
            total, carried = total * scale, carried * scale
        store(group.scales, row * WIDTH, scale)
    return total


@inline
def _backward(
    lanes: Lanes,
    model: PairModel,
    residues: Bytes,
    group: _Group,
    share: Vector,
    origin: int,
    origins: Longs,
    spare: Singles,
    found: Matches,
    count: int,
) -> int:
    """Add the matches that are likely enough to the `count` in `found`. `share` is 1 / the forward total."""
    zero, work, limit = splat(lanes, 0.0), group.work, len(found.posteriors) - WIDTH
    work[:] = 0.0
    for row in range(len(residues) - 1, -1, -1):
        scale = load(lanes, group.scales, row * WIDTH)
        if any_lane(scale < 1.0):
            _rescale(lanes, work, scale)
            share = share * scale
        odds, matches, ending = (
            group.odds[residues[row]],
            group.matches[row],
            share * model.overhangs[len(residues) - 1 - row],
        )
        diagonal = short_across = long_across = zero
        for position in range(len(work) - 1, -1, -1):
            cell, index = 3 * WIDTH * position, WIDTH * position
            short_down, long_down = load(lanes, work, cell + WIDTH), load(lanes, work, cell + 2 * WIDTH)
            future = multiply_add(ending, load(lanes, group.ends, index), diagonal)
            future = multiply_add(short_down + short_across, model.open_short, future)
            future = minimum(multiply_add(long_down + long_across, model.open_long, future), _MOST)
            store(work, cell + WIDTH, multiply_add(short_down, model.stay_short, diagonal))
            store(work, cell + 2 * WIDTH, multiply_add(long_down, model.stay_long, diagonal))
            short_across, long_across = (
                multiply_add(short_across, model.stay_short, diagonal),
                multiply_add(long_across, model.stay_long, diagonal),
            )
            diagonal = load(lanes, work, cell)
            store(work, cell, future * load(lanes, odds, index))
            posterior = future * load(lanes, matches, index)
            if any_lane(posterior > model.least) and count <= limit:
                store(spare, 0, posterior)
                for lane in range(WIDTH):
                    poke(found.residues, 2 * count, origin + row)
                    poke(found.residues, 2 * count + 1, peek(origins, lane) + position)
                    poke(found.posteriors, count, min(peek(spare, lane), 1.0))
                    count += peek(spare, lane) > model.least
    return count
