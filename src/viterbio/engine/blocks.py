"""The emissions of some windows, as the kernels take them.

A family that is looked up has one small table for all positions. Any other scores a block of positions when
it is needed, so that memory never holds length × states.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from viterbio.engine.kernels.layout import LANES, Emitter, Windows
from viterbio.engine.kernels.scores import level_rows, positions_in, rows_by_state, scaled_factors
from viterbio.engine.kernels.semirings import BEST_SEMIRINGS, SCALED, wide_factors
from viterbio.engine.plan import lengths_of
from viterbio.engine.tables import ModelTables
from viterbio.model.emissions.family import EmissionFamily, Observations
from viterbio.runtime.arrays import Codes, Floats, Longs
from viterbio.runtime.vector import TILE
from viterbio.runtime.vector_type import Lanes

NO_CODES: Codes = np.zeros(0, np.uint8)
_NO_CONTEXTS = np.zeros(0, np.uint32)
_ALL = slice(None)
_TILE = Lanes(TILE)
_BLOCK_CELLS = 1 << 17  # Enough to hide the cost of a call, and few enough to stay in the cache.
_MOST_CELLS = 1 << 28  # Of a group. It bounds memory, and keeps offsets within the kernels' 32 bits.


class EmissionBlock:
    """`windows`, which are `part` of those that were asked for, and their log scores, a row a position.

    What was taken out of the scores is `log_levels` for each row, and `log_gains` for each window.
    """

    log_levels: Floats | None = None
    log_gains: Floats | None = None

    def __init__(
        self, tables: ModelTables, part: slice, windows: Windows, logs: Floats, labels: Codes
    ) -> None:
        self.tables, self.part, self.windows, self.logs, self.labels = tables, part, windows, logs, labels

    def emitter(self, semiring: int) -> Emitter:
        table = self.logs
        if semiring not in BEST_SEMIRINGS:
            table = scaled_factors(_TILE, table) if semiring == SCALED else wide_factors(table)
        return Emitter(NO_CODES, table, _NO_CONTEXTS, 0, self.labels, self.tables.label_marks)

    def with_levels(self, gains: Floats) -> Floats:
        """Add to what the kernels found for each window what was taken out of its scores."""
        if self.log_gains is not None:
            gains += self.log_gains
        return gains

    def empty_counts(self) -> Floats:
        """Return a table in which kernels can count the use of the emitter's cells."""
        return np.zeros(self.logs.shape)

    def statistics(self, counts: Floats) -> Floats:
        """Return the family's statistics for such counts."""
        raise NotImplementedError


class LookedUpBlock(EmissionBlock):
    """All windows at once."""

    part = _ALL

    def __init__(
        self, tables: ModelTables, family: EmissionFamily, codes: Codes, windows: Windows, labels: Codes
    ) -> None:
        self.tables, self.family, self.codes, self.windows, self.labels = (
            tables,
            family,
            codes,
            windows,
            labels,
        )

    def emitter(self, semiring: int) -> Emitter:
        tables = self.tables
        table = tables.emissions(semiring)
        return Emitter(self.codes, table, tables.next_context, tables.order, self.labels, tables.label_marks)

    def empty_counts(self) -> Floats:
        return np.zeros(self.tables.emission_probabilities.shape)

    def statistics(self, counts: Floats) -> Floats:
        return self.family.statistics_of_cells(self.tables.by_look_up_cell(counts))


class ScoredBlock(EmissionBlock):
    def __init__(
        self,
        tables: ModelTables,
        family: EmissionFamily,
        observations: Observations,
        bounds: Longs,
        part: slice,
        windows: Windows,
        labels: Codes,
    ) -> None:
        logs = np.empty((int(lengths_of(windows).sum()) + 1, tables.row_size))
        super().__init__(tables, part, windows.copy(), logs, labels)
        self._family, self._observations, self._bounds = family, observations, bounds
        self._positions = positions_in(self.windows, bounds)
        scores = np.require(family.log_scores(observations, self._positions), np.float64, ["C", "W"])
        if scores.shape != (shape := (len(self._positions), tables.n_slots - 1)):  # Kernels do not check.
            raise TypeError(f"{type(family).__name__}.log_scores gave the shape {scores.shape}, not {shape}")
        self.log_levels, self.log_gains = level_rows(
            scores, tables.emitting_states, self.windows, bounds, logs
        )

    def statistics(self, counts: Floats) -> Floats:
        posteriors = np.zeros((len(self._positions), self.tables.n_slots - 1))
        rows_by_state(counts, self.tables.emitting_states, self.windows, self._bounds, posteriors)
        return self._family.statistics(self._observations, self._positions, posteriors)


def blind_emitter(tables: ModelTables) -> Emitter:
    """Return an emitter of nothing, for a kernel that then follows only the edges."""
    return Emitter(NO_CODES, np.zeros((0, 0)), _NO_CONTEXTS, 0, NO_CODES, tables.label_marks)


def block_parts(windows: Windows, row_size: int) -> Iterator[slice]:
    """Split windows into runs of whole groups whose scores take little memory. A vast group is split too."""
    cells = np.append(0, np.cumsum(lengths_of(windows) * row_size))
    firsts = np.flatnonzero(np.diff(cells[:-1:LANES] // _BLOCK_CELLS, prepend=-1)) * LANES
    for first, last in pairwise([*firsts.tolist(), len(windows)]):
        if cells[last] - cells[first] > _MOST_CELLS:
            yield from (slice(index, index + 1) for index in range(first, last))
        else:
            yield slice(first, last)
