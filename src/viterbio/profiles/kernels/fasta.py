"""Encoding tidy FASTA straight from its bytes, with no Python object for each record."""

from viterbio.profiles.kernels.layout import PADDING
from viterbio.runtime.arrays import Bytes, Longs
from viterbio.runtime.jit import kernel
from viterbio.runtime.vector import peek, poke

LINE_END = PADDING + 1  # In a table of codes, where PADDING marks what is not a letter.

_HEADER, _NEWLINE, _RETURN = b">\n\r"


@kernel
def encode_fasta(text: Bytes, code_of: Bytes, codes: Bytes, ends: Longs, headers: Longs) -> int:
    """Set where each record's header starts and its codes end; return how many there are, or 0 if untidy.

    `text` starts with a header, and fits in `codes`. More records than fit in `ends` count as untidy.
    """
    position = size = count = 0
    while position < len(text):
        if peek(text, position) != _HEADER or (position and peek(text, position - 1) != _NEWLINE):
            return 0
        if count == len(ends):
            return 0
        headers[count] = position
        while position < len(text) and peek(text, position) != _NEWLINE:
            position += 1
            if (
                peek(text, position - 1) == _RETURN
                and position < len(text)
                and peek(text, position) != _NEWLINE
            ):
                return 0
        while position < len(text):
            code = peek(code_of, peek(text, position))
            if code == PADDING:
                break
            poke(codes, size, code)
            position, size = position + 1, size + int(code != LINE_END)
        ends[count], count = size, count + 1
    return count
