"""What the sequence readers yield."""

from dataclasses import dataclass
from typing import Any

from viterbio.errors import SequenceError


@dataclass(slots=True)
class Record:
    """A sequence, as UTF-8 in the file's own case, with the first word of its header and the rest."""

    name: str
    description: str
    sequence: bytes

    @classmethod
    def from_header(cls, header: str, sequence: bytes, number: int) -> "Record":
        """Make the `number`th record of a file; the number names it if the header is blank."""
        words = header.split(None, 1)
        if len(words) == 2:
            return cls(words[0], words[1].rstrip(), sequence)
        return cls(words[0] if words else f"unnamed_{number}", "", sequence)


def as_bytes(sequence: Any, index: int | None = None) -> bytes:
    """Return the letters of a str, a `Record`, or a Biopython `Seq` or `SeqRecord`, the `index`th given."""
    letters = getattr(sequence, "seq", getattr(sequence, "sequence", sequence))
    if isinstance(letters, str):
        return letters.encode(errors="replace")
    if not (isinstance(letters, bytearray) or hasattr(letters, "__bytes__")):
        raise SequenceError(f"{type(letters).__name__} is not text or a sequence record", None, index)
    return bytes(letters)
