"""The Viterbi trellis, with its surviving and winning paths."""

import math
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from viterbio.explain.cells import winning_cells
from viterbio.explain.notation import Notation
from viterbio.explain.trellis import Trellis, trellis
from viterbio.model.hmm import HMM
from viterbio.plots import style
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.encoding import SequenceLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Cell: TypeAlias = tuple[int, int]  # A position in the window, and a state.
Point: TypeAlias = tuple[float, float]

_MOST_STATES, _MOST_POSITIONS = 40, 40
_LEAST_PROBABILITY = 1e-6  # With a smaller cell, the table is shown in logs.
_WINNING_FILL = "#FBE3B0"


def plot_trellis(
    model: HMM, sequence: SequenceLike, *, window: style.Window | None = None, logs: bool | None = None
) -> "Figure":
    """Draw each possible cell, joined to its best predecessor, with the best path in bold.

    `window` is as for `trellis`. Cells hold natural logs if `logs`, and by default if any is very small.
    """
    require_type(model, HMM, "the model")
    style.require_matplotlib()
    style.check_count(len(model.states), _MOST_STATES, "states", "`viterbio explain` prints the table")
    if window:
        style.check_count(window[1] - window[0], _MOST_POSITIONS, "positions", "Choose a smaller window")
    table = trellis(model, sequence, window=window)
    cells = [(int(position), int(state)) for position, state in np.argwhere(np.isfinite(table.logs))]
    if logs is None:
        logs = min(table.logs[cell] for cell in cells) < math.log(_LEAST_PROBABILITY)
    texts = {cell: _format_cell(table.logs[cell], logs) for cell in cells}
    names = [style.plain(name) for name in model.states]
    step = 0.45 + style.text_width(max(texts.values(), key=len))
    width = 0.8 + max(style.text_width(name, 10) for name in names) + step * (len(table.symbols) + 0.5)
    title = f"Viterbi trellis of {model.name}: {'natural logs' if logs else 'probabilities'}"
    figure, axes = style.new_axes(max(width, 6), 1.7 + (0.55 if len(names) < 9 else 0.36) * len(names), title)

    winning = winning_cells(table)
    _draw_pointers(axes, table, cells, winning, 0.5 - 0.16 / step)
    for cell, text in texts.items():
        fill, edge, line = (_WINNING_FILL, style.RED, 1.6) if cell in winning else ("white", style.GREY, 0.8)
        box = {"boxstyle": "round,pad=0.35", "fc": fill, "ec": edge, "lw": line}
        axes.text(*_place(table, cell), text, ha="center", va="center", size=style.SMALL, bbox=box)
    positions = range(table.start + 1, table.end + 1)
    letters = (style.plain(symbol, 8) for symbol in table.symbols)
    axes.set_xticks(positions, [f"{a}\n{b}" for a, b in zip(letters, positions, strict=True)], size=9)
    axes.set_yticks(range(len(names)), names)
    axes.set(
        xlim=(table.start + 0.5, table.end + 0.5 + 0.5 * model.silent.any()), ylim=(len(names) - 0.5, -0.5)
    )
    axes.set(xlabel=f"Symbol and position, of {table.length:,}", ylabel="State")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=style.SMALL)
    return figure


def _format_cell(log: float, logs: bool) -> str:
    return f"{log:.2f}".replace("-", "−") if logs else Notation(digits=5).number(log)


def _place(table: Trellis, cell: Cell) -> Point:
    """A silent state lies between two symbols."""
    return table.start + cell[0] + (1.5 if table.model.silent[cell[1]] else 1), cell[1]


def _previous(table: Trellis, cell: Cell) -> Cell | None:
    assert table.pointers is not None
    position, state = cell[0] - (not table.model.silent[cell[1]]), int(table.pointers[cell])
    return (position, state) if min(position, state) >= 0 else None


def _route(begin: Point, end: Point, reach: float) -> list[Point]:
    """A steep line keeps between two columns, or it would seem to join the cells that it passes."""
    if abs(end[1] - begin[1]) < 2 or end[0] - begin[0] != 1:
        return [begin, end]
    return [begin, (begin[0] + reach, begin[1]), (end[0] - reach, end[1]), end]


def _draw_pointers(axes: "Axes", table: Trellis, cells: list[Cell], winning: set[Cell], reach: float) -> None:
    from matplotlib.collections import LineCollection

    for wins, label, colour, width in (
        (False, "surviving paths", style.BLUE, 0.9),
        (True, "best path", style.RED, 3),
    ):
        steps = [(_previous(table, cell), cell) for cell in cells if (cell in winning) == wins]
        lines = [
            _route(_place(table, before), _place(table, cell), reach) for before, cell in steps if before
        ]
        axes.add_collection(LineCollection(lines, colors=colour, linewidths=width, label=label))
