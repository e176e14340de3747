"""PIR, also called NBRF: like FASTA, but a title follows the header and * ends the sequence."""

from collections.abc import Iterable, Iterator

from viterbio.errors import FormatError
from viterbio.formats.sequences.fasta import cleaner
from viterbio.sequences.record import Record


def read_pir(lines: Iterable[str], source: str) -> Iterator[Record]:
    clean = cleaner()
    for number, entry in enumerate(("\n" + "".join(lines)).split("\n>")[1:], 1):
        header, title, body = (entry + "\n\n").split("\n", 2)
        if header[2:3] != ";" or not (sequence := clean(body)).endswith(b"*"):
            raise FormatError(
                f"{source}, record {number}: not valid PIR, which has a header such as >P1;name, a title "
                "and a sequence that ends in *. Is the file cut short?"
            )
        yield Record.from_header(f"{header[3:]} {title}", sequence[:-1], number)
