"""Log emission scores that the caller worked out: a matrix with a row a position and a column a state."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError, SequenceError
from viterbio.model.emissions.family import EmissionFamily, Groups
from viterbio.model.free_parameters import Probabilities
from viterbio.runtime.arguments import has_masked
from viterbio.runtime.arrays import Codes, Floats, Longs, Streams
from viterbio.sequences.containers import in_order_of, is_pandas


def is_score_matrix(sequence: Any) -> bool:
    if isinstance(sequence, np.ndarray):
        return sequence.ndim == 2 and sequence.dtype.kind == "f"
    return is_pandas(sequence) and sequence.ndim == 2 and any(dtype.kind == "f" for dtype in sequence.dtypes)


@dataclass(frozen=True, eq=False)
class GivenScores(EmissionFamily):
    """Stands in for a model's own family. It has no parameters."""

    states: tuple[str, ...]
    silent_states: NDArray[np.bool_]

    @property
    def silent(self) -> NDArray[np.bool_]:
        return self.silent_states

    @property
    def statistics_shape(self) -> tuple[int, ...]:
        return len(self.states), 0

    def encode(self, sequences: Sequence[Any], threads: int | None) -> tuple[Floats, Longs]:
        matrices = [self._checked_matrix(*pair) for pair in enumerate(sequences)]
        bounds = np.cumsum([0] + [len(scores) + 1 for scores in matrices])
        if len(matrices) == 1:  # It may be a chromosome's, so it is not copied.
            return matrices[0], bounds
        spare = np.zeros((1, len(self.states)))
        return np.concatenate([part for scores in matrices for part in (scores, spare)]), bounds

    def log_scores(self, observations: Floats, positions: Longs) -> Floats:
        is_one_piece = observations.flags.c_contiguous  # Or else `take` would copy all of it.
        return observations.take(positions, axis=0) if is_one_piece else observations[positions]

    def statistics(self, observations: Floats, positions: Longs, posteriors: Floats) -> Floats:
        return np.zeros(self.statistics_shape)

    def free_parameters(self, tied: Groups, frozen: NDArray[np.bool_]) -> Probabilities["GivenScores"]:
        none = np.zeros(0, np.intp)
        return Probabilities(np.zeros(0), none, none, none.astype(bool), lambda _: self)

    def sample(self, states: Codes, bounds: Longs, streams: Streams) -> NoReturn:
        raise ModelError("log emission scores cannot be sampled")

    def _checked_matrix(self, index: int, scores: Any) -> Floats:
        if is_pandas(scores) and is_score_matrix(scores):
            scores = self._values_of(scores)
        if not is_score_matrix(scores) or scores.shape[1] != len(self.states):
            reason = f"log emission scores must be an array of floats with shape (length, {len(self.states)})"
            raise SequenceError(reason, None, index)
        if has_masked(scores):
            raise SequenceError("some log emission scores are masked: fill them in", None, index)
        matrix = np.asarray(scores)
        if not matrix.max(initial=0.0) < np.inf:
            position = int(np.argwhere(~(matrix < np.inf))[0, 0])
            raise SequenceError("a log emission score is NaN or +inf", position, index)
        return matrix

    def _values_of(self, frame: Any) -> Any:
        """Columns that are named after the states may come in any order."""
        frame = in_order_of(frame, None, self.states)
        is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
        return frame.to_numpy(np.float64, na_value=np.nan) if is_numeric else frame.to_numpy()
