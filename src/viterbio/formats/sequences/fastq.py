"""FASTQ. Qualities are checked for length and then dropped."""

from collections.abc import Iterator

from viterbio.errors import FormatError, ViterbioError
from viterbio.formats.text import Lines
from viterbio.sequences.record import Record


def read_fastq(lines: Lines, source: str) -> Iterator[Record]:
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    number = 0
    try:
        for number, (header, sequence, _) in enumerate(FastqGeneralIterator(lines), 1):
            yield Record.from_header(header, sequence.encode(), number)
    except ViterbioError:
        raise
    except ValueError as error:
        raise FormatError(
            f"{source}, record {number + 1}: not valid FASTQ ({str(error).rstrip('.')}). "
            "Is the file cut short, or in another format?"
        ) from None
