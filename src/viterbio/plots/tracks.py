"""Posterior tracks, each with a bar under it where its label was decoded."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.plots import style
from viterbio.sequences.labelling import Labelling

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_TRACKS = 40
_MOST_BINS, _MOST_LETTERS = 1000, 90
_PITCH, _BAR_DROP, _BAR = 1.6, 0.28, 0.18  # As shares of a track's height.


class PlotBins(NamedTuple):
    """Bins of `size` that cover `window`. They count from the sequence's start, as the engine's do."""

    window: style.Window
    size: int
    edges: NDArray[np.int64]

    @classmethod
    def over(cls, window: style.Window | None, length: int) -> "PlotBins":
        start, end = style.clip_window(window, length)
        size = -((start - end) // _MOST_BINS)
        return cls((start, end), size, np.minimum(np.arange(start - start % size, end + size, size), length))


def plot_tracks(
    title: str, unit: str, bins: PlotBins, means: NDArray[np.float64], decoded: Labelling, sequence: object
) -> "Figure":
    """`means` is (bins, labels). The letters of `sequence` are shown if it is text and they fit."""
    count = len(decoded.names)
    figure, axes = style.new_axes(style.WIDTH, 1.2 + count * (0.9 if count < 7 else 0.45), title)
    tallies = np.array([np.bincount(decoded.codes[a:b], minlength=count) for a, b in pairwise(bins.edges)])
    shares = tallies / np.diff(bins.edges)[:, None]
    bases = -_PITCH * np.arange(count)
    for label, base in enumerate(bases):
        axes.axhspan(base, base + 1, color=style.PALE, linewidth=0, zorder=0)
        _fill(axes, bins, means[:, label], base, 1, style.colour(label))
        # A segment far shorter than a bin must still show.
        thickness = np.where(shares[:, label] > 0, 0.25 + 0.75 * shares[:, label], 0)
        _fill(axes, bins, thickness, base - _BAR_DROP, _BAR, style.INK)
    axes.set_ylim(bases[-1] - _BAR_DROP - 0.12, 1.05)
    axes.set_yticks(bases + 0.5, [style.plain(name) for name in decoded.names])
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    scale = axes.secondary_yaxis("right")
    scale.set_ticks([*bases, *(bases + 1)], ["0"] * count + ["1"] * count, size=7)
    scale.spines["right"].set_visible(False)
    scale.set_ylabel("Posterior")
    binned = f", in bins of {bins.size:,}" if bins.size > 1 else ""
    style.position_axis(axes, bins.window, f"Position ({unit}){binned}. Black bars: the decoded segments")
    _write_letters(axes, bins.window, sequence)
    return figure


def _fill(
    axes: "Axes", bins: PlotBins, values: NDArray[np.float64], base: float, scale: float, fill: str
) -> None:
    """Draw a whole track as one shape. Neighbours that look the same are merged, to keep files small."""
    values = values.round(2)
    firsts = np.flatnonzero(np.diff(values, prepend=-1))
    edges = np.append(bins.edges[firsts], bins.edges[-1]) + 0.5
    axes.stairs(base + scale * values[firsts], edges, baseline=base, fill=True, color=fill, linewidth=0)


def _write_letters(axes: "Axes", window: style.Window, sequence: object) -> None:
    start, end = window
    if isinstance(sequence, str | bytes) and end - start <= _MOST_LETTERS:
        part = sequence[start:end]
        for position, letter in enumerate(part.decode() if isinstance(part, bytes) else part, start + 1):
            axes.text(position, 1.08, style.plain(letter), ha="center", family="monospace", size=style.SMALL)
