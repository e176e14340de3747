"""The diagram of a model with many states: a ring of arrows, beside a shaded table of the other numbers."""

from typing import TYPE_CHECKING

import numpy as np

from viterbio.model.hmm import HMM
from viterbio.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_STATES, _MOST_SYMBOLS = 48, 64
_ADVICE = "DOT text has no limit: use -o model.dot, or model_to_dot"


def plot_ring(model: HMM) -> "Figure":
    style.check_count(len(model.states), _MOST_STATES, "states", _ADVICE)
    style.check_count(len(model.alphabet), _MOST_SYMBOLS, "symbols", _ADVICE)
    ring_size, table_width = max(5, 1.8 + 0.17 * len(model.states)), 2 + 0.18 * len(model.alphabet)
    figure = style.new_figure(ring_size + table_width + 2, ring_size + 0.6, model.name)
    grid = figure.add_gridspec(1, 2, width_ratios=[ring_size, table_width])
    _draw_ring(figure.add_subplot(grid[0]), model)
    _draw_table(figure.add_subplot(grid[1]), model)
    return figure


def _draw_ring(axes: "Axes", model: HMM) -> None:
    from matplotlib.patches import FancyArrowPatch

    angles = np.pi / 2 - 2 * np.pi * np.arange(len(model.states)) / len(model.states)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    for source, target, probability in zip(*model.edges, strict=True):
        if source != target:
            arrow = FancyArrowPatch(
                places[source], places[target], connectionstyle="arc3,rad=0.15", shrinkA=11, shrinkB=11
            )
            arrow.set(arrowstyle="-|>", mutation_scale=9, color=style.INK)
            arrow.set(linewidth=0.4 + 2.5 * probability, alpha=min(0.15 + probability**0.5, 1))
            axes.add_patch(arrow)
    for state, (x, y) in enumerate(places):
        dashes = "--" if model.silent[state] else "-"
        axes.scatter(x, y, 380, "white", edgecolors=style.BLUE, linewidths=1.5, linestyles=dashes, zorder=3)
        axes.text(x, y, str(state + 1), ha="center", va="center", size=style.SMALL, zorder=4)
    axes.set(xlim=(-1.15, 1.15), ylim=(-1.15, 1.15), aspect="equal")
    axes.set_title("Transitions: a bolder arrow is more probable", size=9)
    axes.set_axis_off()


def _draw_table(axes: "Axes", model: HMM) -> None:
    moves = {"start": model.start, "stay": model.transitions.diagonal()}
    moves |= {"end": model.end} if model.has_end else {}
    table = np.column_stack([*moves.values(), model.emission_table[:, 0]])
    cells = axes.pcolormesh(table, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    axes.axvline(len(moves), color=style.INK, linewidth=1)
    columns = [*moves, *(style.plain(symbol, 10) for symbol in model.alphabet.symbols)]
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, size=style.SMALL)
    for tick in axes.get_xticklabels():
        tick.set_rotation(90 if len(tick.get_text()) > 1 else 0)
    rows = [f"{style.plain(name)}  {number}" for number, name in enumerate(model.states, 1)]
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=style.SMALL)
    axes.invert_yaxis()
    axes.set_title("Emissions" + ", with no context" * bool(model.order), size=9)
    axes.figure.colorbar(cells, ax=axes, label="Probability", shrink=0.6)
