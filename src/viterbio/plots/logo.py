"""A profile's logo."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from viterbio.plots import style
from viterbio.profiles.profile import Profile, background
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alphabet import PROTEIN

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.path import Path

_NODES_IN_A_ROW, _MOST_NODES = 50, 600
_LEAST_SHARE = 0.02  # Of the y axis. Flatter letters cannot be read, and are drawn as one grey block.
_BASES = {"A": style.GREEN, "C": style.BLUE, "G": style.ORANGE, "TU": style.RED}
_RESIDUES = {
    "AVLIMFWC": style.INK,
    "STNQY": style.GREEN,
    "KRH": style.BLUE,
    "DE": style.RED,
    "GP": style.ORANGE,
}


def plot_logo(profile: Profile, *, window: style.Window | None = None) -> "Figure":
    """Draw a stack for each node in `window`, as high as its relative entropy and shared out by emissions."""
    require_type(profile, Profile, "the profile")
    start, end = style.clip_window(window, len(profile))
    style.check_count(end - start, _MOST_NODES, "nodes", "Choose a window")
    ratios = np.where(profile.match > 0, profile.match / background(profile.alphabet), 1)
    bits = np.maximum((profile.match * np.log2(ratios)).sum(axis=1), 0)
    heights = profile.match * bits[:, None]
    top = max(1.05 * float(bits[start:end].max()), 0.1) if profile.alphabet == PROTEIN else 2.0
    rows = -((start - end) // _NODES_IN_A_ROW)
    columns = -((start - end) // rows)
    figure = style.new_figure(style.WIDTH, 0.7 + 1.7 * rows, f"{profile.name} {profile.accession}".strip())
    for row in range(rows):
        axes, first = figure.add_subplot(rows, 1, row + 1), start + row * columns
        _draw_stacks(axes, profile, heights[first : min(first + columns, end)], first, _LEAST_SHARE * top)
        style.position_axis(axes, (first, first + columns), "Node" if row == rows - 1 else "")
        axes.set(ylim=(0, top), ylabel="Information (bits)")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_stacks(
    axes: "Axes", profile: Profile, heights: NDArray[np.float64], first: int, least: float
) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    floors = np.where(heights < least, heights, 0).sum(axis=1)
    axes.stairs(floors, np.arange(len(heights) + 1) + first + 0.5, fill=True, color="#DDDDDD", linewidth=0)
    glyphs = [_unit_glyph(letter) for letter in profile.symbols]
    placed: dict[str, list[Path]] = {}
    for node, (stack, floor) in enumerate(zip(heights, floors, strict=True), first):
        for symbol in np.argsort(stack, kind="stable"):
            if stack[symbol] >= least:
                corners = np.asarray(glyphs[symbol].vertices) * (0.9, stack[symbol]) + (node + 0.55, floor)
                placed.setdefault(profile.symbols[symbol], []).append(Path(corners, glyphs[symbol].codes))
                floor += stack[symbol]
    groups = _RESIDUES if profile.alphabet == PROTEIN else _BASES
    for letter, paths in placed.items():
        fill = next(fill for members, fill in groups.items() if letter in members)
        # Unlike add_patch, this does not measure every curve.
        axes.add_artist(PathPatch(Path.make_compound_path(*paths), fc=fill, linewidth=0, label=letter))


def _unit_glyph(letter: str) -> "Path":
    """Return a letter's outline, stretched over the unit square."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    # In this font an I has serifs, and so does not stretch into a block.
    outline = TextPath((0, 0), letter, prop=FontProperties(family="DejaVu Sans Mono", weight="bold"))
    box = outline.get_extents()
    return Path((np.asarray(outline.vertices) - box.min) / box.size, outline.codes)
