"""Results that are found as they are read, and that a writer can format wherever they are found."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Protocol, TypeVar

_Piece = TypeVar("_Piece")
_Piece_co = TypeVar("_Piece_co", covariant=True)


class Pieces(Protocol[_Piece_co]):
    def __call__(
        self, finish: Callable[[_Piece_co], Iterable[Any]], bytes_a_symbol: float, /
    ) -> Iterator[Any]:
        """Yield in order all that `finish` gives for each piece, which is about so much for each symbol.

        `finish` runs on the thread or worker that found the piece, so it must be picklable.
        """


class Streamed(Generic[_Piece]):
    def __init__(self, pieces: Pieces[_Piece]) -> None:
        self.each = pieces


def found_here(make: Callable[[], Iterable[_Piece]]) -> Pieces[_Piece]:
    """Return the pieces that `make` gives, anew for each reader and in its thread."""
    return lambda finish, _: (result for piece in make() for result in finish(piece))


def with_header(header: bytes, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield `header` once the first chunk exists, so that a run that fails at once writes nothing."""
    rest = iter(chunks)
    yield header + next(rest, b"")
    yield from rest
