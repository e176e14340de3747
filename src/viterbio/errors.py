"""Mistakes in input. Any other exception that escapes viterbio is a bug."""

from collections.abc import Collection


class ViterbioError(ValueError):
    """Something that the caller can put right; the message says what and where."""


class ModelError(ViterbioError):
    """A model that is malformed, or unfit for what was asked of it."""


class FormatError(ViterbioError):
    """A file that cannot be read or written in the format expected."""


class SequenceError(ViterbioError):
    """A fault in one sequence, or in the labels or path given for it.

    `index` counts sequences and `position` counts symbols, both from 0; either may be None.
    The message counts from 1.
    """

    kind = "sequence"  # What `index` counts.
    record: str | None = None  # How to name the sequence, if it has a name.

    def __init__(self, reason: str, position: int | None = None, index: int | None = None) -> None:
        super().__init__(reason, position, index)
        self.reason, self.position, self.index = reason, position, index

    def describe(self, source: str | None) -> str:
        """Return the message, with `source` as the name of the sequence."""
        position = None if self.position is None else f"position {self.position + 1}"
        place = ", ".join(part for part in (source, position) if part)
        return f"{place}: {self.reason}" if place else self.reason

    def __str__(self) -> str:
        return self.describe(self.record or (None if self.index is None else f"{self.kind} {self.index + 1}"))


class SymbolError(SequenceError):
    """A symbol that is not in the model's alphabet."""


class ImpossibleSequenceError(SequenceError):
    """A sequence to which the model gives probability zero."""


class ClusterError(ViterbioError):
    """A scheduler that does not answer, or workers that cannot do the work."""


class ViterbioWarning(UserWarning):
    """Input that was usable, but probably not as its author meant it."""


def suggest(wrong: str, names: Collection[str]) -> str:
    """Return a sentence that offers the name closest to a misspelt one, or else lists the names."""
    from difflib import get_close_matches  # Only an error should pay for this import.

    by_lower_case = {name.lower(): name for name in names}
    for match in get_close_matches(wrong.lower(), by_lower_case, 1):
        return f"Did you mean {by_lower_case[match]!r}?"
    return f"Choose from {', '.join(list(names)[:20])}{', ...' * (len(names) > 20)}"
