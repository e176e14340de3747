"""Writing sequences as FASTA."""

from collections.abc import Iterable, Iterator

from viterbio.errors import FormatError
from viterbio.formats.file_names import check_ending
from viterbio.formats.names import require_words
from viterbio.formats.sequences.fasta import format_fasta
from viterbio.formats.sequences.given import SequencesLike, records_in
from viterbio.formats.text import PathLike
from viterbio.runtime.parallel import gather
from viterbio.sequences.record import Record

_CHUNK_BYTES = 1 << 22


def write_sequences(sequences: SequencesLike, path: PathLike) -> None:
    """Write FASTA. Sequences without names are called seq1, seq2, ..."""
    from viterbio.formats.output import write_file

    check_ending(path, "fasta")
    write_file(path, format_sequences(map(_checked, records_in(sequences))))


def format_sequences(records: Iterable[Record]) -> Iterator[bytes]:
    for group in gather(records, lambda record: len(record.sequence) + 80, _CHUNK_BYTES):
        pairs = [
            (f"{one.name} {one.description}" if one.description else one.name, one.sequence) for one in group
        ]
        letters = b"".join(text for _, text in pairs)
        if letters.isascii() and not any(mark in letters for mark in b" >;"):
            yield from format_fasta(pairs)
        else:  # Lines of a fixed number of bytes would cut symbols in two, or could pass for headers.
            yield b"".join(b">%s\n%s\n" % (header.encode(), text) for header, text in pairs)


def _checked(record: Record) -> Record:
    require_words([record.name])
    text = record.sequence
    if text.startswith((b">", b";")) or b"\n" in text or b"\r" in text:
        raise FormatError(
            f"record {record.name!r}: FASTA cannot hold a line break, or > or ; as a first symbol"
        )
    return Record(record.name, " ".join(record.description.split()), text)
