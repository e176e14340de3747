"""Rosalind's exercises BA10A to BA10K, read and answered in its own layout."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal

import numpy as np

from viterbio.errors import FormatError, ViterbioError
from viterbio.explain.textbook_profile import profile_model, profile_tables
from viterbio.inference.likelihood import log_likelihood
from viterbio.inference.path_probability import log_joint, log_prior
from viterbio.inference.posterior import posteriors
from viterbio.inference.viterbi import viterbi
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Floats
from viterbio.training.counting import estimate, expected_counts, reestimate

# The blocks of each problem's input.
_MODEL = ("string", "alphabet", "states", "transitions", "emissions")
_LAYOUTS = {
    "ba10a": ("path", "states", "transitions"),
    "ba10b": ("string", "alphabet", "path", "states", "emissions"),
    "ba10c": _MODEL,
    "ba10d": _MODEL,
    "ba10e": ("threshold", "alphabet", "alignment"),
    "ba10f": ("threshold and pseudocount", "alphabet", "alignment"),
    "ba10g": ("string", "threshold and pseudocount", "alphabet", "alignment"),
    "ba10h": ("string", "alphabet", "path", "states"),
    "ba10i": ("iterations", *_MODEL),
    "ba10j": _MODEL,
    "ba10k": ("iterations", *_MODEL),
}
_COURSE_NAMES = {"hmmv": "ba10c", "hmmfb": "ba10j", "bw": "ba10k"}
_SEPARATOR = "--------"
_MOST_ITERATIONS = 100_000
_MOST_NAMES = 1000  # The answers are full tables.


def check_problem(problem: str) -> str:
    if (name := problem.lower()) in _COURSE_NAMES:
        raise ViterbioError(
            f"Rosalind has no {problem.upper()}: the matching problem is {_COURSE_NAMES[name].upper()}"
        )
    if name not in _LAYOUTS:
        raise ViterbioError(f"unknown problem {problem!r}: use one of BA10A to BA10K")
    return name


def solve_rosalind(problem: str, text: str) -> str:
    """Return the answer to a data set of `problem`, "ba10a" to "ba10k"."""
    given = _DataSet(problem := check_problem(problem), text)
    if problem in ("ba10e", "ba10f", "ba10g"):
        return _solve_profile(problem, given)
    model, string = given.model(), given.joined("string")
    solvers: dict[str, Callable[[], str]] = {
        "ba10a": lambda: _probability(log_prior(model, given.joined("path"))),
        "ba10b": lambda: _probability(
            log_joint(model, string, path := given.joined("path")) - log_prior(model, path)
        ),
        "ba10c": lambda: "".join(model.states[state] for state in viterbi(model, string).states),
        "ba10d": lambda: _probability(log_likelihood(model, string)),
        "ba10h": lambda: _parameters(estimate(model, [string], [given.joined("path")])),
        "ba10i": lambda: _parameters(_viterbi_training(model, string, given.iterations())),
        "ba10j": lambda: "\n".join(
            ["\t".join(model.states), *(_row(row, 4) for row in posteriors(model, string))]
        ),
        "ba10k": lambda: _parameters(_baum_welch(model, string, given.iterations())),
    }
    return solvers[problem]() + "\n"


class _DataSet:
    """The blocks of a data set, each as the words of its lines."""

    def __init__(self, problem: str, text: str) -> None:
        layout, blocks = _LAYOUTS[problem], list[list[list[str]]]([[]])
        for words in filter(None, map(str.split, text.splitlines())):
            # An alignment's rows may be all gaps.
            in_alignment = layout[-1] == "alignment" and len(blocks) == len(layout)
            if len(words) == 1 and set(words[0]) == {"-"} and not in_alignment:
                blocks.append([])
            else:
                blocks[-1].append(words)
        if len(blocks) != len(layout) or not all(blocks):
            raise FormatError(
                f"{problem.upper()} has {len(layout)} blocks between lines of {_SEPARATOR} "
                f"({', '.join(layout)}), but this has {sum(map(bool, blocks))}"
            )
        self.blocks = dict(zip(layout, blocks, strict=True))
        for block in ("states", "alphabet"):
            if len(self.words(block)) > _MOST_NAMES:
                raise FormatError(f"the block of the {block} has more than {_MOST_NAMES:,} names")

    def words(self, block: str) -> list[str]:
        return [word for line in self.blocks.get(block, []) for word in line]

    def joined(self, block: str) -> str:
        return "".join(self.words(block))

    def numbers(self, block: str, count: int, words: Sequence[str] | None = None) -> list[float]:
        words = self.words(block) if words is None else words
        try:
            numbers = [float(word) for word in words]
        except ValueError:
            numbers = []
        if len(numbers) != count or not all(0 <= number < math.inf for number in numbers):
            raise FormatError(
                f"in the block of the {block}, {' '.join(words)[:60]!r} should be {count} numbers"
            )
        return numbers

    def iterations(self) -> int:
        (count,) = self.numbers("iterations", 1)
        if count % 1 or count > _MOST_ITERATIONS:
            raise FormatError(f"the iterations must be a whole number up to {_MOST_ITERATIONS:,}")
        return int(count)

    def model(self) -> HMM:
        """Rows are kept as written, and taken by position: Rosalind rounds them, and misnames some."""
        states, symbols = self.words("states"), self.words("alphabet") or ["x"]
        transitions, emissions = (
            self._table(block, len(states), len(columns))
            for block, columns in (("transitions", states), ("emissions", symbols))
        )
        model = HMM.from_arrays(
            np.full(len(states), 1 / len(states)), transitions, emissions, symbols, states, normalize=False
        )
        return model.replace(frozen={"start": states})

    def _table(self, block: str, height: int, width: int) -> Floats:
        if block not in self.blocks:
            return np.full((height, width), 1 / width)
        if len(rows := self.blocks[block][1:]) != height:
            raise FormatError(f"the {block} need a line of column names and {height} rows, not {len(rows)}")
        return np.array([self.numbers(block, width, row[1:]) for row in rows])


def _viterbi_training(model: HMM, string: str, iterations: int) -> HMM:
    """Each round counts into a uniform model, so that a row with no counts becomes uniform."""
    transitions, emissions = (
        np.full(table.shape, 1 / table.shape[1]) for table in (model.transitions, model.emissions)
    )
    blank = HMM.from_arrays(model.start, transitions, emissions, model.alphabet, model.states).replace(
        frozen=model.frozen
    )
    for _ in range(iterations):
        model = estimate(blank, [string], [viterbi(model, string)])
    return model


def _baum_welch(model: HMM, string: str, iterations: int) -> HMM:
    for _ in range(iterations):
        model = reestimate(model, expected_counts(model, [string]))
    return model


def _solve_profile(problem: str, given: _DataSet) -> str:
    if problem == "ba10e":
        threshold, pseudocount = given.numbers("threshold", 1)[0], 0.0
    else:
        threshold, pseudocount = given.numbers("threshold and pseudocount", 2)
    symbols = given.words("alphabet")
    states, transitions, emissions = profile_tables(given.words("alignment"), symbols, threshold, pseudocount)
    if problem != "ba10g":
        return _tables(states, symbols, transitions, emissions) + "\n"
    model = profile_model(states, symbols, transitions, emissions)
    path = viterbi(model, given.joined("string"))
    return " ".join(model.states[state] for state in path.full_states) + "\n"


def _probability(log: float) -> str:
    """A float would underflow on long strings."""
    return "0" if log == -math.inf else f"{Decimal(log).exp():.11e}"


def _parameters(model: HMM) -> str:
    return _tables(model.states, model.alphabet.symbols, model.transitions, model.emissions)


def _tables(states: Sequence[str], symbols: Sequence[str], transitions: Floats, emissions: Floats) -> str:
    def table(columns: Sequence[str], rows: Floats) -> list[str]:
        return [
            "\t".join(["", *columns]),
            *(f"{state}\t{_row(row, 3)}" for state, row in zip(states, rows, strict=True)),
        ]

    return "\n".join([*table(states, transitions), _SEPARATOR, *table(symbols, emissions)])


def _row(values: Iterable[float], decimals: int) -> str:
    """Halves round upwards."""
    unit = Decimal(10) ** -decimals
    return "\t".join(
        str(float(Decimal(f"{value:.12f}").quantize(unit, ROUND_HALF_UP))) if value else "0"
        for value in values
    )
