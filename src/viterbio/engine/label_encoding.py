"""Whatever callers pass as labels, turned into one array beside the codes of the sequences."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError, ViterbioError, suggest
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Codes
from viterbio.sequences.encoding import Encoder, Symbols
from viterbio.sequences.kernels.translate import translate
from viterbio.sequences.labelling import UNKNOWN_LABEL, Labelling

# A `Labelling` or `StatePath`, a str or list of names, an integer array with -1 for unknown, or None if all
# are unknown.
LabelsLike: TypeAlias = Any


def encode_labels(
    model: HMM, labels: Sequence[LabelsLike], bounds: NDArray[np.int64], threads: int | None
) -> Codes:
    """Return `Emitter.labels` for sequences that lie within `bounds`."""
    lengths = np.diff(bounds) - 1
    if len(labels) != len(lengths):
        raise ViterbioError(f"there are {len(lengths):,} sequences, but labels for {len(labels):,}")
    given = [
        Labelling(np.zeros(length, np.uint8), (UNKNOWN_LABEL,)) if one is None else one
        for one, length in zip(labels, lengths.tolist(), strict=True)
    ]
    codes, label_bounds = LabelEncoder(model).encode(given, threads)
    for index in np.flatnonzero((counts := np.diff(label_bounds) - 1) != lengths)[:1].tolist():
        raise SequenceError(
            f"there are {lengths[index]:,} symbols, but {counts[index]:,} labels", None, index
        )
    return codes


class LabelEncoder(Encoder):
    error = SequenceError

    def __init__(self, model: HMM) -> None:
        self.names, self.unknown = model.label_names, len(model.label_names)
        codes = {UNKNOWN_LABEL: self.unknown} | {name: code for code, name in enumerate(self.names)}
        super().__init__(codes, self.unknown + 1)

    def explain(self, symbol: str | int) -> str:
        if isinstance(symbol, int):
            return f"{symbol} is not the code of a label; use 0 to {self.unknown - 1}, or -1 if unknown"
        return f"{symbol!r} is not a label of the model. {suggest(symbol, self.names)}"

    def _normalise(self, index: int, sequence: LabelsLike) -> Symbols:
        if hasattr(sequence, "labelling"):  # A `StatePath`.
            sequence = sequence.labelling()
        if isinstance(sequence, Labelling):
            return self._recode(index, sequence)
        return super()._normalise(index, sequence)

    def read_numbers(self, index: int, numbers: NDArray[Any], is_array: bool) -> NDArray[Any]:
        numbers = super().read_numbers(index, numbers, is_array)
        if numbers.max() >= self.unknown:  # Its own code for an unknown label would hide a count from 1.
            position = int((numbers >= self.unknown).argmax())
            raise self.error(self.explain(int(numbers[position])), position, index)
        return np.where(numbers == -1, self.unknown, numbers) if numbers.min() < 0 else numbers

    def _recode(self, index: int, labelling: Labelling) -> NDArray[Any]:
        given = np.ascontiguousarray(labelling.checked_codes())
        if tuple(labelling.names) == (*self.names, UNKNOWN_LABEL)[: len(labelling.names)]:
            return given
        codes: Codes = np.empty(len(given), self.dtype)
        code_of = np.array([*map(self.code_of, labelling.names), *[self.invalid] * 256], self.dtype)
        if not translate(given, code_of, codes):
            position = int(codes.argmax())
            raise self.error(self.explain(labelling.names[given[position]]), position, index)
        return codes
