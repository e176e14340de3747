"""Writing probabilities, and sums and products of them, as they are or as logs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from viterbio.errors import ViterbioError

MOST_DIGITS = 9  # The best path's logs are rounded to a grid just below this.
_SMALLEST_LOG = -700.0  # That a double can hold the exponential of.


@dataclass(frozen=True)
class Notation:
    """Every method takes natural logs. `digits` are significant ones, or for `logs` decimal places."""

    logs: bool = False
    digits: int = 6

    def __post_init__(self) -> None:
        if not isinstance(self.digits, Integral) or not 1 <= self.digits <= MOST_DIGITS:
            raise ViterbioError(f"digits must be a whole number from 1 to {MOST_DIGITS}, not {self.digits!r}")

    def name(self, quantity: str) -> str:
        return "ln " * self.logs + quantity

    def number(self, log: float) -> str:
        if self.logs:
            return f"{log:z.{self.digits}f}".rstrip("0").rstrip(".")
        if log > _SMALLEST_LOG or log == -math.inf:
            return f"{math.exp(log):.{self.digits}g}"
        exponent, fraction = divmod(log / math.log(10), 1)
        mantissa, carry = f"{10**fraction:.{self.digits - 1}e}".split("e")
        return f"{float(mantissa):.{self.digits}g}e{int(exponent) + int(carry)}"

    def product(self, factors: Sequence[float]) -> str:
        return self.number(factors[0]) + "".join(map(self.times, factors[1:]))

    def times(self, log: float) -> str:
        return f" - {self.number(-log)}" if self.logs else f" × {self.number(log)}"

    def over(self, log: float) -> str:
        return f" + {self.number(-log)}" if self.logs else f" / {self.number(log)}"

    def choice(self, terms: Sequence[Sequence[float]], best: bool, factor: float | None = None) -> str:
        """Return the best or the sum of some products, perhaps times a factor."""
        products = [self.product(term) for term in terms] or [self.number(-math.inf)]
        if len(products) == 1:
            text = products[0]
        elif best or self.logs:
            text = f"{'max' if best else 'logsumexp'}({', '.join(products)})"
        else:
            text = " + ".join(products) if factor is None else f"({' + '.join(products)})"
        return text if factor is None or not terms else text + self.times(factor)

    def equation(self, quantity: str, working: str, log: float) -> str:
        return " = ".join(dict.fromkeys([self.name(quantity), working, self.number(log)]))
