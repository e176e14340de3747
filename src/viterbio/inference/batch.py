"""A model together with the sequences of one call, checked and ready for the kernels."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from viterbio.containers import is_pandas, several
from viterbio.errors import SequenceError, ViterbioError
from viterbio.inference.encoding import Encoder, SequenceLike
from viterbio.inference.label_encoding import LabelEncoder, LabelsLike, encode_labels
from viterbio.inference.tables import Tables
from viterbio.kernels.layout import Codes, Emitter
from viterbio.kernels.rings import Floats, factors_from_logs
from viterbio.kernels.scores import level_rows
from viterbio.kinds import require_kind
from viterbio.model.checks import has_masked
from viterbio.model.hmm import HMM

MAX_SCORE_CELLS = 2**31  # Kernels address a table with 32 bits, and WIDE doubles it.

NO_LABELS: Codes = np.zeros(0, np.uint8)


def as_list(
    sequences: Iterable[SequenceLike], what: str = "sequences", encoder: Encoder | None = None
) -> list[SequenceLike]:
    given = several(sequences, what, encoder.knows) if encoder else several(sequences, what)
    return given if isinstance(given, list) else list(given)


def as_labels(model: HMM, labels: Iterable[LabelsLike], what: str = "labels") -> list[LabelsLike]:
    return as_list(labels, what, LabelEncoder(model))


def tables_of(model: HMM) -> Tables:
    return Tables.of(require_kind(model, HMM, "the model"))


def only(labels: LabelsLike) -> list[LabelsLike] | None:
    """Return the labels of one sequence as those of a batch."""
    return None if labels is None else [labels]


class Batch:
    """Sequences laid end to end, each followed by a terminator.

    Sequence i lies at `bounds[i]` to `bounds[i + 1] - 1`. Matrices of log emission scores are treated as
    sequences in which every position has a symbol of its own. `labels` hold positions to the states of
    one label. `first` is the number of the first sequence, where a call has several batches.
    """

    def __init__(
        self,
        model: HMM,
        sequences: Iterable[SequenceLike],
        threads: int | None = None,
        labels: Iterable[LabelsLike] | None = None,
        first: int = 0,
    ) -> None:
        self.model, self.tables, self.threads, self.first = model, tables_of(model), threads, first
        self.labels = NO_LABELS
        self.log_scores: Floats | None = None
        self._score_tables: dict[int, Floats] = {}
        sequences = as_list(sequences, encoder=self.tables.encoder)
        self.log_offsets = np.zeros(len(sequences))  # What was taken out of each sequence's scores.
        try:
            if sequences and _is_score_matrix(sequences[0]):
                self._take_scores([_by_state(one, model.states) for one in sequences])
            else:
                self.codes, self.bounds = self.tables.encoder.encode(sequences, threads)
            if labels is not None:
                self.labels = encode_labels(model, as_labels(model, labels), self.bounds, threads)
        except SequenceError:
            with self.numbering_errors():
                raise

    def __getstate__(self) -> dict[str, Any]:
        """A batch travels without its model, and gets one from `under`."""
        return vars(self) | {"model": None, "tables": None, "_score_tables": {}}

    @contextmanager
    def numbering_errors(self) -> Iterator[None]:
        """Within this block, an error about a sequence gets its number in the whole call."""
        try:
            yield
        except SequenceError as error:
            error.index = None if error.index is None else error.index + self.first
            error.args = error.reason, error.position, error.index
            raise

    def __len__(self) -> int:
        return len(self.log_offsets)

    def under(self, model: HMM, labelled: bool = True) -> "Batch":
        """Return the same data for a model of the same alphabet. Labels and scores need the same states."""
        batch = object.__new__(Batch)
        vars(batch).update(vars(self))
        batch.model, batch.tables = model, Tables.of(model)
        batch.labels = self.labels if labelled else NO_LABELS
        return batch

    def require_symbols(self, user: str) -> None:
        if self.log_scores is not None:
            raise ViterbioError(f"{user} needs symbols, not log emission scores")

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
            if has_masked(scores):
                raise SequenceError("some log emission scores are masked: fill them in", None, index)
            if not np.asarray(scores).max(initial=0.0) < np.inf:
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
    if is_pandas(sequence):
        return bool(sequence.ndim == 2 and any(dtype.kind == "f" for dtype in sequence.dtypes))
    return isinstance(sequence, np.ndarray) and sequence.ndim == 2 and sequence.dtype.kind == "f"


def _by_state(scores: SequenceLike, states: tuple[str, ...]) -> SequenceLike:
    """Return the values of a DataFrame. Columns that are named after the states may come in any order."""
    if not is_pandas(scores) or not _is_score_matrix(scores):
        return scores
    if len(scores.columns) == len(states) and set(scores.columns) == set(states):
        scores = scores[list(states)]
    is_numeric = all(dtype.kind in "iuf" for dtype in scores.dtypes)
    return scores.to_numpy(np.float64, na_value=np.nan) if is_numeric else scores.to_numpy()
