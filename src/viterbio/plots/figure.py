"""A figure that a notebook shows even though pyplot was never imported. This module needs matplotlib."""

from matplotlib.figure import Figure

from viterbio.plots.rendering import render


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        return render(self, "png")
