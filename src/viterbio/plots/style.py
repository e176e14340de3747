"""What all pictures share: the canvas, the colours, users' text, limits and the axis of positions."""

from numbers import Integral
from typing import TYPE_CHECKING, TypeAlias

from viterbio.errors import ViterbioError
from viterbio.runtime.extras import needs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Window: TypeAlias = tuple[int, int]

# Okabe and Ito's colours for colour-blind readers, with indigo and grey for their yellow and black.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999999")
BLUE, ORANGE, GREEN, _, _, RED, _, GREY = COLOURS
INK, PALE = "#222222", "#F1F1F1"
WIDTH = 9.0  # Inches.
SMALL = 8  # Points.


def require_matplotlib() -> None:
    with needs("plot"):
        import matplotlib  # noqa: F401


def new_figure(width: float, height: float, title: str) -> "Figure":
    """Return an empty figure that pyplot does not know of. Sizes are in inches."""
    require_matplotlib()
    from viterbio.plots.figure import Picture

    figure = Picture(figsize=(width, height), layout="constrained")
    figure.suptitle(plain(title, int(width * 9)), fontsize=11)
    return figure


def new_axes(width: float, height: float, title: str) -> tuple["Figure", "Axes"]:
    figure = new_figure(width, height, title)
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def plain(text: str, longest: int = 24) -> str:
    """Return a user's text, safe from mathtext. A long one loses its middle, as names differ at the ends."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[len(text) - (longest - 1) // 2 :]}"
    return "".join(letter if letter.isprintable() else " " for letter in text).replace("$", r"\$")


def text_width(text: str, points: float = SMALL) -> float:
    """Return how many inches wide a result of `plain` is drawn."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextToPath

    font = FontProperties(size=points)
    return float(TextToPath().get_text_width_height_descent(text.replace(r"\$", "$"), font, False)[0]) / 72


def check_count(count: int, most: int, things: str, advice: str) -> None:
    if count > most:
        raise ViterbioError(f"{count:,} {things} are too many to draw: the most is {most:,}. {advice}")


def clip_window(window: Window | None, length: int) -> Window:
    """Return the part of `window` that lies within `length` positions, by default all of them."""
    if not length:
        raise ViterbioError("the sequence is empty: there is nothing to draw")
    start, end = window or (0, length)
    if not (isinstance(start, Integral) and isinstance(end, Integral)):
        raise ViterbioError(f"window must be two whole numbers, not {window!r}")
    if not 0 <= start < min(end, length):
        raise ViterbioError(f"the window must start before it ends, and within the {length:,} positions")
    return start, min(end, length)


def position_axis(axes: "Axes", window: Window, title: str) -> None:
    """Number the x axis from 1. The stretch `start:end` lies from `start + 0.5` to `end + 0.5`."""
    from matplotlib.ticker import MaxNLocator

    axes.set_xlim(window[0] + 0.5, window[1] + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel(title)


def unit_of(alphabet_name: str) -> str:
    return {"dna": "bases", "protein": "residues"}.get(alphabet_name.lower(), "symbols")
