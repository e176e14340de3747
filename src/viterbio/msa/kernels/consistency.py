"""Joining alignments so that they agree with as many third sequences as can be expected.

An alignment is known by its `Links`: for each residue of the anchor sequences, the columns that it may
match. Two columns score by the residues that are linked to both: one round of consistency.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.msa.kernels.pairs import Matches
from viterbio.runtime.arrays import Floats, Singles
from viterbio.runtime.jit import Fields, allocating, kernel
from viterbio.runtime.vector import peek, poke

Numbers = NDArray[np.int32]


class Links(NamedTuple):
    firsts: Numbers  # (residues + 1,): where each residue's links start
    columns: Numbers
    weights: Singles


class Residues(NamedTuple):
    """For each residue of all sequences: its sequence, its place there, and its number among the anchors'."""

    owners: Numbers
    places: Numbers
    anchors: Numbers  # -1 if its sequence is no anchor


@kernel
def survey(matches: Matches, residues: Residues, firsts: Numbers, likeness: Floats) -> None:
    """Count links in `firsts`, (sequences, anchor residues + 2), and add squared posteriors to `likeness`."""
    for match in range(len(matches.posteriors)):
        one, other = matches.residues[match, 0], matches.residues[match, 1]
        owner, other_owner = peek(residues.owners, one), peek(residues.owners, other)
        firsts[owner, peek(residues.anchors, other) + 2] += peek(residues.anchors, other) >= 0
        firsts[other_owner, peek(residues.anchors, one) + 2] += (
            peek(residues.anchors, one) >= 0 and one != other
        )
        likeness[owner, other_owner] += matches.posteriors[match] ** 2


@kernel
def file_links(matches: Matches, residues: Residues, shares: Singles, links: Links) -> None:
    """Fill in the links of the single sequences. `links.firsts` is flat, and holds the next free places."""
    row_size = len(links.firsts) // len(shares)
    for match in range(len(matches.posteriors)):
        one, other = matches.residues[match, 0], matches.residues[match, 1]
        for _ in range(1 if one == other else 2):
            owner, anchor = peek(residues.owners, one), peek(residues.anchors, other)
            if anchor >= 0:
                free = peek(links.firsts, owner * row_size + anchor + 1)
                poke(links.columns, free, peek(residues.places, one))
                poke(links.weights, free, peek(matches.posteriors, match) * peek(shares, owner))
                poke(links.firsts, owner * row_size + anchor + 1, free + 1)
            one, other = other, one


@kernel
def add_support(matches: Matches, columns: Numbers, support: Singles) -> None:
    """Give both residues the posterior of each match that the alignment has."""
    for match in range(len(matches.posteriors)):
        one, other = matches.residues[match, 0], matches.residues[match, 1]
        posterior = matches.posteriors[match] * (peek(columns, one) == peek(columns, other))
        poke(support, one, peek(support, one) + posterior)
        poke(support, other, peek(support, other) + posterior)


@kernel
def place_sequence(
    length: int, width: int, positions: Numbers, columns: Numbers, weights: Singles
) -> tuple[Numbers, Singles]:
    """Return a sequence's places among `width` columns, as `profiles.align` has them, and their posteriors.

    The other arrays have an entry for each link from one of its positions to a column.
    """
    ranks, used = np.zeros(width, np.int32), np.empty(width, np.int32)  # Most columns have no link.
    for column in columns:
        ranks[column] = 1
    count = 0
    for column in range(width):
        if ranks[column]:
            ranks[column], used[count], count = count, column, count + 1
    scores = np.zeros((length, count), np.float32)
    for link in range(len(weights)):
        scores[positions[link], ranks[columns[link]]] += weights[link]
    own, theirs = _best_chain(scores)
    places, posteriors, column = np.empty(length, np.int32), np.zeros(length, np.float32), 0
    for position in range(length):
        while column < count and theirs[column] < own[position]:
            column += 1
        places[position] = 2 * used[column - 1] + 2 if column else 0
        if column < count and theirs[column] == own[position]:
            places[position], posteriors[position] = 2 * used[column] + 1, scores[position, column]
    return places, posteriors


@kernel
def join(
    left: Links, right: Links, widths: tuple[int, int], shares: Singles, least: float
) -> tuple[Numbers, Numbers, Fields]:
    """Return the new column of each column of two alignments, and the links above `least` of the result.

    `shares` has the weight of each anchor residue's sequence.
    """
    scores = np.zeros(widths, np.float32)
    for residue in range(len(shares)):
        for link in range(peek(left.firsts, residue), peek(left.firsts, residue + 1)):
            row, weight = (
                peek(left.columns, link) * widths[1],
                peek(left.weights, link) * peek(shares, residue),
            )
            for other in range(peek(right.firsts, residue), peek(right.firsts, residue + 1)):
                cell = row + peek(right.columns, other)
                poke(scores, cell, peek(scores, cell) + weight * peek(right.weights, other))
    left_map, right_map = _best_chain(scores)

    size = left.firsts[-1] - left.firsts[0] + right.firsts[-1] - right.firsts[0] + 1
    links = Links(np.zeros_like(left.firsts), np.empty(size, np.int32), np.empty(size, np.float32))
    sums, count = np.zeros(widths[0] + widths[1], np.float32), 0
    for residue in range(len(shares)):
        first = last = count
        for part, columns in ((left, left_map), (right, right_map)):
            for link in range(peek(part.firsts, residue), peek(part.firsts, residue + 1)):
                column = peek(columns, peek(part.columns, link))
                poke(sums, column, peek(sums, column) + peek(part.weights, link))
                poke(links.columns, last, column)
                last += 1
        for link in range(first, last):
            column = peek(links.columns, link)
            weight = peek(sums, column)
            poke(links.columns, count, column)
            poke(links.weights, count, weight)
            poke(sums, column, 0.0)
            count += weight > least
        links.firsts[residue + 1] = count
    return left_map, right_map, links[:]


@allocating
def _best_chain(scores: Singles) -> tuple[Numbers, Numbers]:
    """Pair rows with columns, in order, for the greatest sum. Those that gain nothing stay apart."""
    height, width = scores.shape
    best = np.zeros((height + 1, width + 1), np.float32)
    for row in range(height):
        above, here, running = best[row], best[row + 1], np.float32(0)
        for column in range(width):
            diagonal = peek(above, column) + peek(scores, row * width + column)
            running = max(running, max(diagonal, peek(above, column + 1)))
            poke(here, column + 1, running)
    rows, columns, behind = np.empty(height, np.int32), np.empty(width, np.int32), 0
    row, column = height, width
    while row or column:
        skips_row = row > 0 and best[row, column] == best[row - 1, column]
        skips_column = not skips_row and (row == 0 or best[row, column] == best[row, column - 1])
        behind += 1
        if not skips_column:
            row -= 1
            rows[row] = behind
        if not skips_row:
            column -= 1
            columns[column] = behind
    for numbers in (rows, columns):
        for index in range(len(numbers)):
            numbers[index] = behind - numbers[index]
    return rows, columns
