"""A model together with the sequences of one call, checked and ready for the kernels."""

from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np

from viterbio.errors import SequenceError, ViterbioError
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike, encode_labels
from viterbio.inference.tables import Tables
from viterbio.kernels.layout import Codes, Emitter
from viterbio.kernels.rings import Floats, factors_from_logs
from viterbio.kernels.scores import level_rows
from viterbio.model.hmm import HMM

MAX_SCORE_CELLS = 2**31  # Kernels address a table with 32 bits, and WIDE doubles it.

NO_LABELS: Codes = np.zeros(0, np.uint8)


def as_list(sequences: Iterable[SequenceLike], what: str = "sequences") -> Sequence[SequenceLike]:
    """Return an iterable's items. One string is refused: it would pass for many of one symbol each."""
    if isinstance(sequences, list):
        return sequences
    is_biopython = hasattr(getattr(sequences, "seq", sequences), "transcribe")
    if isinstance(sequences, str | bytes) or is_biopython or not isinstance(sequences, Iterable):
        raise ViterbioError(f"{what} must be a list or other iterable; put a single one in [ ]")
    return list(sequences)


def only(labels: LabelsLike) -> list[LabelsLike] | None:
    """Return the labels of one sequence as those of a batch."""
    return None if labels is None else [labels]


class Batch:
    """Sequences laid end to end, each followed by a terminator.

    Sequence i lies at `bounds[i]` to `bounds[i + 1] - 1`. Matrices of log emission scores are treated as
    sequences in which every position has a symbol of its own. `labels` hold positions to the states of
    one label.
    """

    def __init__(
        self,
        model: HMM,
        sequences: Iterable[SequenceLike],
        threads: int | None = None,
        labels: Iterable[LabelsLike] | None = None,
    ) -> None:
        if not isinstance(model, HMM):
            raise ViterbioError(f"the model must be an HMM, not {type(model).__name__}: get one with `load`")
        self.model, self.tables, self.threads = model, Tables.of(model), threads
        self.labels = NO_LABELS
        self.log_scores: Floats | None = None
        self._score_tables: dict[int, Floats] = {}
        sequences = as_list(sequences)
        self.log_offsets = np.zeros(len(sequences))  # What was taken out of each sequence's scores.
        if sequences and _is_score_matrix(sequences[0]):
            self._take_scores(sequences)
        else:
            self.codes, self.bounds = self.tables.encoder.encode(sequences, threads)
        if labels is not None:
            self.labels = encode_labels(model, as_list(labels, "labels"), self.bounds, threads)

    def __len__(self) -> int:
        return len(self.log_offsets)

    def under(self, model: HMM, labelled: bool = True) -> "Batch":
        """Return the same data for a model of the same alphabet. Labels and scores need the same states."""
        batch = copy(self)
        batch.model, batch.tables = model, Tables.of(model)
        batch.labels = self.labels if labelled else NO_LABELS
        return batch

    def emitter(self, ring: int) -> Emitter:
        tables = self.tables
        if self.log_scores is None:
            table, order = tables.emissions(ring), tables.order
        else:
            if ring not in self._score_tables:
                self._score_tables[ring] = factors_from_logs(ring, self.log_scores)
            table, order = self._score_tables[ring], 0
        return Emitter(self.codes, table, tables.next_context, order, self.labels, tables.label_marks)

    def _take_scores(self, matrices: Sequence[SequenceLike]) -> None:
        tables, n_states = self.tables, len(self.model.states)
        for index, scores in enumerate(matrices):
            if not _is_score_matrix(scores) or scores.shape[1] != n_states:
                reason = f"log emission scores must be an array of floats with shape (length, {n_states})"
                raise SequenceError(reason, None, index)
            if not scores.max(initial=0.0) < np.inf:
                position = int(np.argwhere(~(scores < np.inf))[0, 0])
                raise SequenceError("a log emission score is NaN or +inf", position, index)
        self.bounds = np.cumsum([0] + [len(scores) + 1 for scores in matrices])
        if (self.bounds[-1] + 1) * tables.row_size > MAX_SCORE_CELLS:
            raise ViterbioError(f"one call takes at most {MAX_SCORE_CELLS:,} log emission scores")
        self.codes = np.arange(self.bounds[-1], dtype=np.uint32)
        self.log_scores = np.full((len(self.codes) + 1, tables.row_size), -np.inf)
        self.log_scores[self.bounds[1:] - 1, tables.boundary] = 0.0
        states = tables.slot_states[: tables.boundary]
        for index, scores in enumerate(matrices):
            rows = self.log_scores[self.bounds[index] :]
            self.log_offsets[index] = level_rows(np.ascontiguousarray(scores, np.float64), states, rows)


def _is_score_matrix(sequence: SequenceLike) -> bool:
    return isinstance(sequence, np.ndarray) and sequence.ndim == 2 and sequence.dtype.kind == "f"
