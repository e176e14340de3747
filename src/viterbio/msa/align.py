"""Aligning a family of any size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viterbio.errors import SequenceError, ViterbioError
from viterbio.formats.sequences.given import SequencesLike, records_in, source_of
from viterbio.msa.core import align_core
from viterbio.msa.pair_model import MAX_LENGTH, pair_model
from viterbio.msa.placing import Member, Placed, place_beside
from viterbio.msa.selection import choose_core
from viterbio.profiles.align import blank_rows, lay_out, posterior_marks
from viterbio.profiles.building.residues import Coding, coding, guess_alphabet
from viterbio.runtime.arrays import Bytes, Floats, Singles
from viterbio.runtime.parallel import Executor
from viterbio.sequences.alignment import DELETION, GAPS, PADDING, Alignment
from viterbio.sequences.record import describe_record

_CORE_CELLS = 1e9  # Of all the core's pairs together.
_SMALLEST_CORE, _LARGEST_CORE, _CORE_OF_MANY = 17, 200, 129


class FamilyAlignment(NamedTuple):
    """`confidence` is, for each column, the mean posterior of its residues' places."""

    alignment: Alignment
    confidence: Floats
    alphabet: str


def align(
    sequences: SequencesLike,
    *,
    alphabet: str | None = None,
    confidence: bool = False,
    threads: int | None = None,
    executor: Executor = None,
) -> FamilyAlignment:
    """Return the sequences aligned, in their order and with their own letters. Gaps in them are dropped.

    `alphabet` is "protein", "dna" or "rna"; by default the letters decide. With `confidence`, the alignment
    has PP lines for its residues and columns.
    """
    source, records = source_of(sequences), list(records_in(sequences))
    texts = [record.sequence.translate(None, GAPS) for record in records]
    if not any(texts):
        raise ViterbioError(f"{source}: " * bool(source) + "there are no residues to align")
    letters = coding(alphabet or guess_alphabet(b"".join(text[:1000] for text in texts)))
    distinct: dict[bytes, Bytes] = {}
    for record, text in zip(records, texts, strict=True):
        try:
            if len(text) > MAX_LENGTH:
                raise SequenceError(
                    f"it has {len(text):,} residues, and the limit is {MAX_LENGTH:,}. Align a part"
                )
            if text and text.upper() not in distinct:
                distinct[text.upper()] = letters.encode(np.frombuffer(text, np.uint8)[None])[0]
        except SequenceError as error:
            raise ViterbioError(error.describe(describe_record(source, record.name))) from None
    keys = sorted(
        distinct, key=lambda key: (-len(key), key)
    )  # So that the order of the input does not count.
    found = dict(zip(keys, _place([distinct[key] for key in keys], letters, threads, executor), strict=True))
    placed = [found.get(text.upper(), (np.zeros(0, np.int32), np.zeros(0, np.float32))) for text in texts]

    rows, cells, posteriors = _as_matrix(placed, np.frombuffer(b"".join(texts), np.uint8))
    means = np.bincount(cells[1], posteriors) / np.bincount(cells[1])
    marks = blank_rows(len(rows) * confidence, np.full(len(means), PADDING))
    if confidence:
        marks[cells] = posterior_marks(posteriors)
    alignment = Alignment(
        names=[record.name for record in records],
        descriptions=[record.description for record in records],
        rows=rows,
        column_notes={"PP_cons": posterior_marks(means.astype(np.float32)).tobytes().decode()}
        if confidence
        else {},
        residue_notes={"PP": marks} if confidence else {},
    )
    return FamilyAlignment(alignment, means, letters.name)


def _place(
    sequences: Sequence[Bytes], letters: Coding, threads: int | None, executor: Executor
) -> list[Placed]:
    """Return places as `profiles.align` has them, with a node for each column of the core."""
    size = _LARGEST_CORE if len(sequences) <= _LARGEST_CORE else _CORE_OF_MANY
    size = int(np.clip(np.sqrt(2 * _CORE_CELLS) / np.mean([*map(len, sequences)]), _SMALLEST_CORE, size))
    model, core, likeness = (
        pair_model(letters.name),
        list(range(len(sequences))),
        np.zeros((0, 0), np.float32),
    )
    if size < len(sequences):
        chosen, likeness = choose_core(sequences, size, letters.alphabet)
        core, likeness = sorted(chosen), likeness[:, np.argsort(chosen)]
    aligned = align_core([sequences[number] for number in core], model, threads, executor)
    placed = {
        number: (2 * columns + 1, shares) for number, (columns, shares) in zip(core, aligned, strict=True)
    }
    rest = [number for number in range(len(sequences)) if number not in placed]
    members = [Member(sequences[number], columns) for number, (columns, _) in zip(core, aligned, strict=True)]
    others = place_beside(
        members, [sequences[number] for number in rest], likeness[rest], model, threads, executor
    )
    placed |= zip(rest, others, strict=True)
    return [placed[number] for number in range(len(sequences))]


def _as_matrix(placed: Sequence[Placed], text: Bytes) -> tuple[Bytes, tuple[np.ndarray, np.ndarray], Singles]:
    """Return the rows, and each residue's cell and posterior."""
    places, posteriors = (np.concatenate(parts) for parts in zip(*placed, strict=True))
    owners = np.arange(len(placed)).repeat([len(places) for places, _ in placed])
    columns, is_node = lay_out(places, owners, (int(places.max()) + 1) // 2)
    rows = blank_rows(len(placed), np.full(len(is_node), DELETION))
    rows[owners, columns] = text
    return rows, (owners, columns), posteriors
