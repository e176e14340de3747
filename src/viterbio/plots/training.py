"""A training curve."""

from typing import TYPE_CHECKING

from viterbio.plots import style
from viterbio.runtime.type_checks import require_type
from viterbio.training.fit import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_training(fit: Fit) -> "Figure":
    """Draw the objective by round, and under it the validation score if there is one."""
    require_type(fit, Fit, "the fit")
    curves = {"Objective": fit.history, "Validation score": fit.validation_history}
    curves = {name: scores for name, scores in curves.items() if scores}
    ending = "converged" if fit.converged else "not converged"
    figure = style.new_figure(6.5, 1 + 2.4 * len(curves), f"Training {fit.model.name}: {ending}")

    from matplotlib.ticker import MaxNLocator

    panels = figure.subplots(len(curves), sharex=True, squeeze=False)[:, 0]
    for number, (axes, (name, scores)) in enumerate(zip(panels, curves.items(), strict=True)):
        axes.plot(scores, marker="." if len(scores) <= 60 else "", color=style.colour(number))
        kept = f"the model kept, from round {fit.best_round}"
        axes.plot(fit.best_round, scores[fit.best_round], "o", ms=9, mfc="none", color=style.INK, label=kept)
        axes.set_ylabel(f"{name} (nats)")
        axes.ticklabel_format(axis="y", style="plain", useOffset=False)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].legend(frameon=False)
    panels[-1].set_xlabel("Round (0 is the starting model)")
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure
