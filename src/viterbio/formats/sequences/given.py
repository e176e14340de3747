"""The one way in which functions take several sequences: a path, records, a mapping from names, or a list."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from viterbio.errors import ViterbioError
from viterbio.formats.text import PathLike, name_input
from viterbio.sequences.containers import named_sequences, several
from viterbio.sequences.record import Record, as_record, unwrap

# A file; `Record`s, Biopython `SeqRecord`s or bare sequences; or a mapping from names to any of those.
SequencesLike: TypeAlias = PathLike | Iterable[Any] | Mapping[Any, Any]


class _NeitherFileNorList(FileNotFoundError, ViterbioError):
    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


def is_path(given: object) -> bool:
    """Return whether this names a file, and refuse a lone sequence that could pass for a name."""
    if isinstance(given, str) and (given.isalnum() or len(given) > 4096) and not os.path.lexists(given):
        error = _NeitherFileNorList(errno.ENOENT, os.strerror(errno.ENOENT), given[:60])
        error.add_note("If this is a sequence, put a single one in [ ]")
        raise error
    return isinstance(given, str | os.PathLike)


def source_of(given: Any) -> str | None:
    """Return how a message names the file, if the sequences are in one."""
    return name_input(given) if is_path(given) else None


def sequences_in(
    given: Any, letters: Sequence[str] = (), is_symbol: Callable[[str], bool] | None = None
) -> Iterable[Any]:
    """Return the sequences, of any kind, and as records if they have names. A file is read lazily.

    `letters` is as for `read_sequences`, and `is_symbol` as for `several`.
    """
    if type(given) is not list:
        if is_path(given):
            from viterbio.formats.sequences.reading import read_sequences  # A list needs no readers.

            return read_sequences(given, letters)
        if (named := named_sequences(given)) is not None:
            return (_renamed(one, str(name), index) for index, (name, one) in enumerate(named))
    if isinstance(given, list | tuple) and given and _names_a_file(given[0]):
        raise ViterbioError(
            f"{os.fspath(given[0])} is a file, in a list of sequences: give one path, without [ ]"
        )
    return several(given, is_symbol=is_symbol)


def records_in(given: SequencesLike, letters: Sequence[str] = ()) -> Iterator[Record]:
    """Yield the sequences as records of text. Bare ones are named seq1, seq2, ..."""
    return (as_record(one, index) for index, one in enumerate(sequences_in(given, letters)))


def _names_a_file(item: object) -> bool:
    """Its dot would pass for a gap, and its letters for a peptide."""
    if isinstance(item, str):
        return len(item) < 4096 and ("." in item or "/" in item) and os.path.isfile(item)  # noqa: PTH113
    return isinstance(item, os.PathLike)


def _renamed(sequence: Any, name: str, index: int) -> Record:
    letters = unwrap(sequence)
    return Record(name, "", letters) if letters is sequence else as_record(sequence, index, name)
