"""L-BFGS: what the last few steps tell of the objective's curvature."""

from collections import deque

from viterbio.runtime.arrays import Floats

LONGEST_STEP = 2.0  # In any one logit.

_REMEMBERED_STEPS = 20


class Curvature:
    def __init__(self) -> None:
        self.steps: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED_STEPS)

    def learn(self, step: Floats, change: Floats) -> bool:
        """Note by how much the gradient fell over a step. Return False if it did not, which tells nothing."""
        if bends_down := dot(step, change) > 0:
            self.steps.append((step, change))
        return bends_down

    def direction(self, gradient: Floats, stiffness: Floats) -> Floats:
        """Return the gradient times the inverse curvature, of which `stiffness` is a first guess."""
        direction, shares = gradient.copy(), []
        for step, change in reversed(self.steps):
            shares.append(dot(step, direction) / dot(step, change))
            direction -= shares[-1] * change
        direction /= stiffness
        if self.steps:
            step, change = self.steps[-1]
            direction *= dot(step, change) / dot(change, change / stiffness)
        for (step, change), share in zip(self.steps, reversed(shares), strict=True):
            direction += (share - dot(change, direction) / dot(step, change)) * step
        return direction


def dot(left: Floats, right: Floats) -> float:
    return float((left * right).sum())  # Not `@`, whose result depends on BLAS threads.
