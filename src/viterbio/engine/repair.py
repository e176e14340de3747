"""Make windows that started from guesses agree with their neighbours, so that the whole is exact.

Most models forget where they started, so a warm-up finds the true column at a cut up to a factor. Where it
did not, the window beyond the cut runs again from what its neighbour computed. For a model that never
forgets, this becomes one sequential pass.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.engine.kernels.layout import EDGE, FIRST_CUT, LEFT, RIGHT, Borders
from viterbio.engine.kernels.viterbi import Crossings
from viterbio.engine.plan import Plan
from viterbio.runtime.arrays import Floats, Indices


def repair(
    plan: Plan,
    borders: Borders | Crossings,
    reverse: bool,
    rerun: Callable[[Indices], None],
    tolerance: float = 0.0,
) -> Indices:
    """Call `rerun` on windows, by ascending index, until every cut agrees. Return the windows that it ran."""
    assumed: NDArray[Any] = borders.assumed
    if assumed[FIRST_CUT:].tobytes() == borders.computed[FIRST_CUT:].tobytes():
        return np.zeros(0, np.intp)
    beyond, far_side = (plan.before, LEFT) if reverse else (plan.after, RIGHT)
    changed = np.zeros(len(plan.windows), bool)

    def disagreeing(cuts: Indices) -> tuple[Indices, Floats]:
        gaps = _gaps(assumed.take(cuts, axis=0), borders.computed.take(cuts, axis=0))
        wrong = gaps > tolerance
        return cuts[wrong], gaps[wrong]

    def adopt(cuts: Indices) -> tuple[Indices, Floats]:
        assumed[cuts] = borders.computed[cuts]
        changed[beyond[cuts]] = True
        rerun(np.sort(beyond[cuts]))
        following = plan.windows[beyond[cuts], far_side]
        return disagreeing(following[following != EDGE])

    stale, gaps = disagreeing(np.arange(FIRST_CUT, len(assumed)))
    if not len(stale):
        return stale
    while len(stale):
        count, gap = len(stale), np.median(gaps)
        stale, gaps = adopt(stale)
        if len(stale) > 0.75 * count and not np.median(gaps) < gap / 4:
            break
    for cut in np.sort(stale)[:: -1 if reverse else 1]:
        front = disagreeing(np.array([cut]))[0]
        while len(front):
            front = adopt(front)[0]
    return np.flatnonzero(changed)


def _gaps(assumed: NDArray[Any], computed: NDArray[Any]) -> Floats:
    """Return how far two columns are from being multiples of each other (Hilbert's projective distance)."""
    if assumed.ndim == 1:
        return np.where(assumed == computed, 0.0, np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log2(assumed[..., 0] / computed[..., 0]) + (assumed[..., 1] - computed[..., 1])
        # A slot that is impossible in both gives NaN, which fmax and fmin pass over.
        spread = np.fmax.reduce(ratios, axis=1) - np.fmin.reduce(ratios, axis=1)
    return np.where(np.isinf(ratios).any(axis=1), np.inf, np.fmax(spread, 0.0))
