"""From the names or letters in a label file to labels."""

from collections.abc import Callable, Collection, Sequence

from viterbio.errors import FormatError, suggest
from viterbio.sequences.labelling import UNKNOWN_LABEL

# Beyond this, the names in a file are those of its intervals, and a confusion table would fill the memory.
MOST_FOUND_LABELS = 1000


class LabelNames:
    """The labels that a file may use: those `expected`, and if `open_ended` any others that it brings."""

    def __init__(self, expected: Sequence[str], open_ended: bool) -> None:
        self.labels = [label for label in dict.fromkeys(expected) if label != UNKNOWN_LABEL]
        self.open_ended = open_ended

    @property
    def names(self) -> tuple[str, ...]:
        """What codes index, once every text of the file has been matched."""
        return (*self.labels, UNKNOWN_LABEL)

    def match_option(self, text: str, option: str) -> str:
        return self.match([text], lambda _: option)[0]

    def match(
        self, texts: Collection[str], place: Callable[[str], str], *, letters: bool = False, advice: str = ""
    ) -> list[str]:
        """Return the label that each text stands for: in full, or as its first character with `letters`.

        `place(text)` tells where the file first has a text, and `advice` ends the message if it fits none.
        """
        by_spelling: dict[str, list[str]] = {UNKNOWN_LABEL: [UNKNOWN_LABEL]}
        for label in self.labels:
            by_spelling.setdefault(label[0] if letters else label, []).append(label)
        # A file that brings its own labels, and uses both cases, means two labels by them.
        foldable = [spelling for spelling in by_spelling if not (self.open_ended and spelling in texts)]
        matched = []
        for text in texts:
            found = by_spelling.get(text) or [
                label for other in foldable if other.lower() == text.lower() for label in by_spelling[other]
            ]
            if len(found) > 1:
                fault = f"could stand for {found[0]!r} or {found[1]!r}. Give BED with the labels in full"
            elif not found and not self.open_ended:
                kind = "the first character of a label" if letters else "a label"
                fault = f"is not {kind} of the model. {suggest(text, by_spelling)}"
            elif not found and not (text and text.isprintable()):
                fault = "cannot be a label: use printable text"
            elif not found and len(self.labels) >= MOST_FOUND_LABELS:
                fault = f"makes more than {MOST_FOUND_LABELS:,} different labels"
            else:
                self.labels += [] if found else [text]
                matched.append(found[0] if found else text)
                continue
            raise FormatError(f"{place(text)}: {text!r} {fault}{advice and f' ({advice})'}")
        return matched
