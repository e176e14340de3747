"""Gene structures along a record."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from viterbio.errors import ViterbioError, suggest
from viterbio.formats.text import PathLike, name_input
from viterbio.genes.formats.reading import read_genes
from viterbio.genes.gene import Gene
from viterbio.plots import style
from viterbio.runtime.type_checks import require_each

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_GENES, _MOST_ROWS = 300, 40
_AXIS_INCHES = style.WIDTH - 1  # No more than the layout leaves.
_ADVICE = "Choose a smaller window"


def plot_genes(
    genes: PathLike | Iterable[Gene], *, record: str | None = None, window: style.Window | None = None
) -> "Figure":
    """Draw the coding exons and introns of `genes`, or of a GFF3, GTF or GenBank file.

    `record` is needed if they lie on several. `window` is 0-based and half-open.
    """
    style.require_matplotlib()
    if isinstance(genes, str | os.PathLike):
        chosen = _on_record(read_genes(genes), record, f"{name_input(genes)}: ")
    else:
        chosen = _on_record(require_each(genes, Gene, "the genes"), record, "")
    first, last = min(gene.start for gene in chosen), max(gene.end for gene in chosen)
    margin = (last - first) // 40
    start, end = window or (max(first - margin, 0), last + margin)
    shown = [gene for gene in chosen if gene.start < end and gene.end > start]
    if not shown or start >= end:
        raise ViterbioError(f"the window holds no gene: they lie from {first + 1:,} to {last:,}")
    style.check_count(len(shown), _MOST_GENES, "genes", _ADVICE)
    places = _pack(shown, start, end)
    rows = 1 + max(row for _, row, _ in places)
    style.check_count(rows, _MOST_ROWS, "rows of genes", _ADVICE)
    figure, axes = style.new_axes(style.WIDTH, 1.1 + 0.45 * rows, f"Genes on {shown[0].record}")
    for gene, row, caption_start in places:
        _draw_gene(axes, gene, row)
        axes.text(caption_start + 0.5, row - 0.27, _caption(gene), size=style.SMALL)
    axes.set(ylim=(rows - 0.55, -0.65), yticks=[])
    axes.spines["left"].set_visible(False)
    style.position_axis(axes, (start, end), "Position (bases). Boxes: coding exons. Arrows: the strand")
    return figure


def _on_record(genes: list[Gene], record: str | None, place: str) -> list[Gene]:
    records = list(dict.fromkeys(gene.record for gene in genes))
    if not records:
        raise ViterbioError(f"{place}there are no coding genes to draw")
    if record is None and len(records) > 1:
        raise ViterbioError(
            f"{place}the genes lie on several records: choose a record, such as {records[0]!r}"
        )
    if record is not None and record not in records:
        raise ViterbioError(f"{place}no gene lies on {record!r}. {suggest(record, records)}")
    return [gene for gene in genes if record in (None, gene.record)]


def _caption(gene: Gene) -> str:
    name = style.plain(gene.name or gene.locus) + " (partial)" * (gene.lacks_start or gene.lacks_stop)
    return f"← {name}" if gene.strand == "-" else f"{name} →"


def _pack(genes: list[Gene], start: int, end: int) -> list[tuple[Gene, int, float]]:
    """Return each gene with the first row where it and its caption fit, and where that caption starts."""
    bases = (end - start) / _AXIS_INCHES
    row_ends: dict[int, float] = {}
    places = []
    for gene in sorted(genes, key=lambda gene: gene.start):
        width = style.text_width(_caption(gene)) * bases
        left = min(max(gene.start, start), end - width)
        row = next((row for row, taken in row_ends.items() if taken <= left), len(row_ends))
        row_ends[row] = max(gene.end, left + width) + 0.15 * bases
        places.append((gene, row, left))
    return places


def _draw_gene(axes: "Axes", gene: Gene, row: int) -> None:
    fill = style.ORANGE if gene.strand == "-" else style.BLUE
    axes.hlines(row, gene.start + 0.5, gene.end + 0.5, fill, linewidth=1)
    exons = [(exon.start + 0.5, exon.end - exon.start) for exon in gene.exons]
    # The outline keeps an exon in sight when it is narrower than a pixel.
    axes.broken_barh(exons, (row - 0.17, 0.34), color=fill, linewidth=0.6)
