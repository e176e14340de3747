"""What the sequence readers yield."""

from dataclasses import dataclass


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
