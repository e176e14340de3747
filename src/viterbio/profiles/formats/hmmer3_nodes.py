"""The kernel that reads the numbers of a HMMER3 profile, which are nearly all of its text.

Positions are unsigned, so that Numba adds no test for negative indices and LLVM can merge neighbouring loads.
"""

import math
from typing import Any

import numpy as np
from numpy import uint64

from viterbio.profiles.profile import SUM_TOLERANCE
from viterbio.profiles.transitions import DD, DM, II, IM, MD, MI, MM
from viterbio.runtime.jit import inline, kernel

SOUND, BAD_NUMBER, BAD_SUM, BAD_NODE, BAD_ANNOTATION, LONG_LINE, TOO_FEW_NODES, TOO_MANY_NODES = range(8)

_ONE, _TWO, _WORD = uint64(1), uint64(2), uint64(8)
_TAB, _NEWLINE, _RETURN, _SPACE, _STAR, _DASH, _POINT, _SLASH, _ZERO, _C, _TILDE = b"\t\n\r *-./0C~"

# A number is nearly always "d.ddddd", a count of 1e-5. Its exponential is the product of an entry of each.
_FINE, _COARSE = np.exp(-1e-5 * np.arange(1024)), np.exp(-1e-5 * 1024 * np.arange(1024))
_USUAL = uint64(int.from_bytes(b" 0.00000", "little"))
_EXCESS = uint64(int.from_bytes(b"\x7f\x76\x7f\x76\x76\x76\x76\x76", "little"))  # Lifts a misfit to 128.
_TOP_BITS = uint64(0x8080808080808080)


@kernel
def read_nodes(
    text: Any,
    start: int,
    match: Any,
    insert: Any,
    transitions: Any,
    composition: Any,
    columns: Any,
    marks: Any,
) -> tuple[int, int, Any]:
    """Fill the arrays from `text[start:]`, and return a verdict with the node and position that it concerns.

    `marks` is (annotations, nodes). `composition` is left alone if there is no COMPO line. `text` must end
    with the closing "//", which no rule below steps over: that keeps every read within bounds.
    """
    symbols = match.shape[1]
    at = _skip_lines(text, uint64(start))
    if text[at] == _C:
        while text[at] > _SPACE and text[at] != _SLASH:
            at += _ONE
        verdict, at = _read_emissions(text, at, composition)
        if verdict == SOUND:
            verdict, at = _end_line(text, at)
        if verdict != SOUND:
            return verdict, 0, np.int64(at)
    last_inserts = length = uint64(0)
    for node in range(len(insert)):
        verdict = SOUND
        if node:
            verdict, at = _read_match_line(text, at, node, match[node - 1], columns, marks)
        if verdict == SOUND and _repeats(text, last_inserts, at, length):
            for symbol in range(symbols):
                insert[node, symbol] = insert[node - 1, symbol]
            verdict, at = _end_line(text, at + length)
        elif verdict == SOUND:
            last_inserts = at
            verdict, at = _read_emissions(text, at, insert[node])
            length = at - last_inserts
            if verdict == SOUND:
                verdict, at = _end_line(text, at)
        if verdict == SOUND:
            verdict, at = _read_transitions(text, at, transitions[node])
        if verdict != SOUND:
            return verdict, node, np.int64(at)
    return SOUND if at + _TWO == uint64(len(text)) else TOO_MANY_NODES, len(match), np.int64(at)


@inline
def _read_match_line(text: Any, at: Any, node: int, row: Any, columns: Any, marks: Any) -> tuple[int, Any]:
    if text[at] == _SLASH:
        return TOO_FEW_NODES, at
    number, at = _read_integer(text, at)
    if number != node:
        return BAD_NODE, at
    verdict, at = _read_emissions(text, at, row)
    if verdict != SOUND:
        return verdict, at
    column, at = _read_integer(text, _skip_blanks(text, at))
    columns[node - 1] = column - 1
    if text[at] == _DASH:
        at += _ONE
    for kind in range(len(marks)):
        before, at = at, _skip_blanks(text, at)
        if at == before or not _SPACE < text[at] <= _TILDE or at + _TWO >= uint64(len(text)):
            return BAD_ANNOTATION, at
        marks[kind, node - 1] = text[at]
        at += _ONE
    return _end_line(text, at)


@inline
def _read_emissions(text: Any, at: Any, row: Any) -> tuple[int, Any]:
    total, at = _read_row(text, at, row)
    return BAD_NUMBER if total < 0 else SOUND if abs(total - 1) <= SUM_TOLERANCE else BAD_SUM, at


@inline
def _read_transitions(text: Any, at: Any, row: Any) -> tuple[int, Any]:
    total, at = _read_row(text, at, row)
    if total < 0:
        return BAD_NUMBER, at
    errors = abs(row[MM] + row[MI] + row[MD] - 1), abs(row[IM] + row[II] - 1), abs(row[DM] + row[DD] - 1)
    if errors[0] > SUM_TOLERANCE or errors[1] > SUM_TOLERANCE or errors[2] > SUM_TOLERANCE:
        return BAD_SUM, at
    return _end_line(text, at)


@inline
def _read_row(text: Any, at: Any, row: Any) -> tuple[float, Any]:
    """Return the sum of the probabilities, or -1, and where reading stopped."""
    total = 0.0
    at = _skip_blanks(text, at) - _TWO  # As if the first field were 9 characters wide, like the others.
    for index in range(len(row)):
        if at + _WORD + _ONE < uint64(len(text)) and (index == 0 or text[at] == _SPACE):
            digits = _load_word(text, at + _ONE) ^ _USUAL
            if not ((digits + _EXCESS) | digits) & _TOP_BITS and text[at + _WORD + _ONE] <= _SPACE:
                count = _count_digits(digits)
                row[index] = probability = _COARSE[count >> uint64(10)] * _FINE[count & uint64(1023)]
                total += probability
                at += _WORD + _ONE
                continue
        probability, at = _read_number(text, _skip_blanks(text, at if index else at + _TWO))
        if probability < 0:
            return -1.0, at
        row[index] = probability
        total += probability
    return total, at


@inline
def _count_digits(digits: Any) -> Any:
    """Return the number that the bytes (0, d, 0, d, d, d, d, d) spell without the second 0."""
    digits = (digits & uint64(0xFFFFFFFFFF000000)) | ((digits & uint64(0xFF00)) << _WORD)
    pairs = (digits * uint64(10) + (digits >> _WORD)) & uint64(0x00FF00FF00FF00FF)
    fours = (pairs * uint64(100) + (pairs >> uint64(16))) & uint64(0x0000FFFF0000FFFF)
    return (fours * uint64(10_000) + (fours >> uint64(32))) & uint64(0xFFFFFFFF)


@inline
def _read_number(text: Any, start: Any) -> tuple[float, Any]:
    """Return the probability that a field of any layout stands for, or -1."""
    if text[start] == _STAR:
        return (0.0, start + _ONE) if text[start + _ONE] <= _SPACE else (-1.0, start)
    negative = text[start] == _DASH  # Some programs write -0.00000.
    first = start + _ONE if negative else start
    whole, at = _read_integer(text, first)
    value, scale = float(whole), 1.0
    if at > first and text[at] == _POINT:
        at += _ONE
        while _ZERO <= text[at] <= _ZERO + 9:
            scale /= 10
            value += scale * (text[at] - _ZERO)
            at += _ONE
    if at == first or text[at] > _SPACE or (negative and value > 0):
        return -1.0, start
    return math.exp(-value), at


@inline
def _read_integer(text: Any, at: Any) -> tuple[int, Any]:
    value: Any = 0
    while _ZERO <= text[at] <= _ZERO + 9 and value < 10**15:
        value = 10 * value + np.int64(text[at]) - _ZERO
        at += _ONE
    return value, at


@inline
def _repeats(text: Any, earlier: Any, at: Any, length: Any) -> bool:
    if length < _WORD or at + length >= uint64(len(text)) or text[at + length] > _SPACE:
        return False
    difference = _load_word(text, earlier + length - _WORD) ^ _load_word(text, at + length - _WORD)
    offset = uint64(0)
    while offset + _WORD < length and not difference:
        difference = _load_word(text, earlier + offset) ^ _load_word(text, at + offset)
        offset += _WORD
    return not difference


@inline
def _load_word(text: Any, at: Any) -> Any:
    word = uint64(0)
    for index in range(8):
        word |= uint64(text[at + uint64(index)]) << uint64(8 * index)
    return word


@inline
def _end_line(text: Any, at: Any) -> tuple[int, Any]:
    """Step to the first field of the next line that has one."""
    at = _skip_blanks(text, at)
    if text[at] != _NEWLINE and text[at] != _RETURN:
        return LONG_LINE, at
    return SOUND, _skip_lines(text, at)


@inline
def _skip_blanks(text: Any, at: Any) -> Any:
    while text[at] == _SPACE or text[at] == _TAB:
        at += _ONE
    return at


@inline
def _skip_lines(text: Any, at: Any) -> Any:
    while text[at] <= _SPACE:
        at += _ONE
    return at
