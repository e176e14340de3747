"""The nodes of a profile in HMMER2 text, whose numbers are log-odds in thousandths of a bit.

As in hmmconvert, inserts emit the background, entries and exits are dropped, and the result is calibrated.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.building.calibration import calibrate
from viterbio.profiles.formats.hmmer3_header import MARKS, Header
from viterbio.profiles.profile import (
    SUM_TOLERANCE,
    Profile,
    background,
    normalize_rows,
    normalize_transitions,
)
from viterbio.profiles.transitions import DM, FROM_STATE, IM, MD, MM

Refusal: TypeAlias = Callable[[int, str], NoReturn]  # Takes a position in the text, and the reason.

_LINE = re.compile(rb"\S.*")
_NULL_LINE = re.compile(rb"^[ \t]*NULE[ \t](.*)", re.MULTILINE)
_SCORE = re.compile(rb"\*|-\d{1,9}|\d{1,5}")
_EXIT = 8  # After the seven moves come those from the start and to the end.
_SEED = 42


class _Fields:
    """The lines of a profile, one at a time, with the position to blame."""

    def __init__(self, lines: Iterator[re.Match[bytes]], at: int, refuse: Refusal) -> None:
        self._lines, self._at, self._refuse = lines, at, refuse

    def refuse(self, reason: str) -> NoReturn:
        self._refuse(self._at, reason)

    def take(self, expected: str, *counts: int) -> list[bytes]:
        words = []
        if line := next(self._lines, None):
            self._at, words = line.start(), line[0].split()
        if len(words) not in counts:
            self.refuse(f"expected {expected}")
        return words

    def odds(self, words: list[bytes]) -> NDArray[np.float64]:
        for word in words:
            if not _SCORE.fullmatch(word):
                self.refuse(
                    f"expected a whole number, or *, but found {word[:30].decode(errors='replace')!r}"
                )
        return np.array([0.0 if word == b"*" else 2 ** (int(word) / 1000) for word in words])

    def require_one(self, *totals: float) -> None:
        if any(abs(total - 1) > SUM_TOLERANCE for total in totals):
            self.refuse("the probabilities do not sum to 1")


def read_body(text: bytes, start: int, header: Header, refuse: Refusal) -> Profile:
    """Return the profile whose `header` has been read, from the line at `start` to the closing //."""
    length, alphabet = header.nodes, header.values["alphabet"]
    symbols, null = len(alphabet), _read_null(text[:start], len(alphabet), refuse)
    fields = _Fields(_LINE.finditer(text, start), start, refuse)
    match, transitions = np.empty((length, symbols)), np.zeros((length + 1, 7))
    transitions[:, [MM, IM, DM]] = 1  # Stays so at the ends, where HMMER2 has no insert state.
    transitions[0, [MM, MD]] = fields.odds(fields.take("three transitions from the start", 3))[::2]
    fields.require_one(transitions[0, : MD + 1].sum())
    columns, marks = [], {"RF": bytearray(), "CS": bytearray()}
    mapped = "MAP" in header.switched_on
    for node in range(1, length + 1):
        expected = f"the line of node {node}, of a LENG of {length}"
        words = fields.take(expected, symbols + 2, symbols + 1 + mapped)
        if words[0] != b"%d" % node or (mapped and not re.fullmatch(rb"\d{1,9}", words[-1])):
            fields.refuse(f"expected {expected}")
        match[node - 1] = fields.odds(words[1 : symbols + 1]) * null
        fields.require_one(match[node - 1].sum())
        columns += [int(words[-1]) - 1] if mapped else []
        for tag, what, count in (("RF", "insert scores", symbols), ("CS", "transitions", _EXIT + 1)):
            mark, *words = fields.take(f"one character and {count} {what}", count + 1)
            if not re.fullmatch(rb"[!-~]", mark):
                fields.refuse(f"expected one character before the {what}")
            marks[tag] += mark
            moves = fields.odds(words)
        if node < length:
            transitions[node] = moves[:7]
            staying, *others = (moves[part].sum() for part in FROM_STATE)
            # A local model keeps a share for its exit.
            exiting = moves[_EXIT] if 0 < staying < 1 - SUM_TOLERANCE else 0
            fields.require_one(staying + exiting, *others)
    if fields.take(f"// after node {length}, the profile's LENG", 1) != [b"//"]:
        fields.refuse(f"expected // after node {length}, the profile's LENG")
    values = _kept(header.values) | {
        MARKS[tag]: marks[tag].decode() for tag in header.switched_on if tag in marks
    }
    if mapped and min(columns) >= 0:
        values["columns"] = np.array(columns)
    match, transitions = normalize_rows(match), normalize_transitions(transitions)
    insert = np.tile(background(alphabet), (length + 1, 1))
    profile = Profile.unchecked(values | {"match": match, "insert": insert, "transitions": transitions})
    return Profile.unchecked(vars(profile) | {"calibration": calibrate(profile, _SEED)})


def _read_null(header: bytes, symbols: int, refuse: Refusal) -> NDArray[np.float64]:
    """Return the frequencies against which the emissions are scored."""
    if not (line := _NULL_LINE.search(header)):
        refuse(0, "a HMMER2 profile needs a NULE line")
    fields = _Fields(_LINE.finditer(header, *line.span(1)), line.start(), refuse)
    null = fields.odds(fields.take(f"{symbols} scores after NULE", symbols)) / symbols
    fields.require_one(null.sum())
    return null


def _kept(values: dict[str, Any]) -> dict[str, Any]:
    """Drop what describes HMMER2's own searches, and its checksum, which is of another kind."""
    commands = (text for tag, text in values["notes"] if tag == "COM")
    notes = [note for note in values["notes"] if note[0] == "DATE"]
    notes += [("COM", f"[{number}] {command}") for number, command in enumerate(commands, 1)]
    return values | {"notes": tuple(notes), "checksum": None}
