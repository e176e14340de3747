"""From a figure to the bytes of its file."""

from io import BytesIO
from typing import TYPE_CHECKING

from viterbio.formats.file_names import choose_format
from viterbio.formats.output import write_file
from viterbio.formats.text import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 150
_WITHOUT_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def write_figure(figure: "Figure", path: PathLike, format: str | None = None) -> None:
    """Write "png", "svg" or "pdf", by default as the name suggests. A figure always gives the same bytes."""
    write_file(path, [render(figure, choose_format(format, path, ("png", "svg", "pdf")))])


def render(figure: "Figure", format_name: str) -> bytes:
    """Return a PNG, SVG or PDF file, which is the same each time."""
    from matplotlib import rc_context

    file = BytesIO()
    with rc_context({"svg.hashsalt": "viterbio", "svg.fonttype": "none", "pdf.fonttype": 42}):
        figure.savefig(file, format=format_name, dpi=_DOTS_PER_INCH, metadata=_WITHOUT_DATE.get(format_name))
    return file.getvalue()
