"""A profile HMM as its file holds it: the core model, in probabilities."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viterbio.errors import ModelError
from viterbio.model.checks import as_whole_numbers
from viterbio.profiles.transitions import FROM_STATE, IM, MI, fill_occupancy
from viterbio.sequences.alphabet import DNA, PROTEIN, Alphabet
from viterbio.sequences.cutoffs import CUTOFFS, Cutoffs

MAX_NODES = 100_000
SUM_TOLERANCE = 0.01  # How far from 1 a row of probabilities may sum.

# Amino acid frequencies in Swiss-Prot 50.8, which HMMER's files take for granted.
_PROTEIN_BACKGROUND = np.array(
    [
        *(0.0787945, 0.0151600, 0.0535222, 0.0668298, 0.0397062, 0.0695071, 0.0229198, 0.0590092),
        *(0.0594422, 0.0963728, 0.0237718, 0.0414386, 0.0482904, 0.0395639, 0.0540978, 0.0683364),
        *(0.0540687, 0.0673417, 0.0114135, 0.0304133),
    ]
)


def background(alphabet: Alphabet) -> NDArray[np.float64]:
    """Return the null model's frequency of each symbol."""
    return _PROTEIN_BACKGROUND.copy() if alphabet == PROTEIN else np.full(len(alphabet), 1 / len(alphabet))


def normalize_rows(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def normalize_transitions(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hstack([normalize_rows(weights[:, part]) for part in FROM_STATE])


def spell_consensus(letters: NDArray[np.str_], shares: NDArray[np.float64], alphabet: Alphabet) -> str:
    """Join letters, leaving in upper case those whose share of the emissions makes them well conserved."""
    conserved = shares >= (0.5 if alphabet == PROTEIN else 0.9)
    return "".join(np.where(conserved, letters, np.strings.lower(letters)))


class Statistics(NamedTuple):
    """How one kind of score, in bits, is distributed on random sequences."""

    location: float
    slope: float


class Calibration(NamedTuple):
    """MSV and Viterbi scores follow Gumbel distributions, and Forward scores have an exponential tail."""

    msv: Statistics
    viterbi: Statistics
    forward: Statistics


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profile:
    """A profile of M nodes, each with a match, an insert and a delete state.

    The arrays are read-only and contiguous. `dataclasses.replace` makes a changed copy.

    Attributes
    ----------
    alphabet, rna
        Protein or DNA, and whether the file spells T as U.
    match
        (M, symbols): the emissions of nodes 1 to M.
    insert, transitions
        (M + 1, symbols) and (M + 1, 7). Row 0 belongs to the start.
    composition
        (symbols,): the profile's mean emissions. Worked out if not given.
    consensus
        A letter for each node, in upper case where it is well conserved. Worked out if not given.
    cutoffs
        For "GA", "TC" and "NC", the least bit scores of a sequence and of a domain.
    reference, mask, structure
        Empty, or a character for each node: the alignment's RF, MM and consensus structure.
    columns
        (M,): the alignment column, from 0, that each node was built from.
    sequence_count, effective_count, checksum
        Of that alignment.
    max_length
        A length that hardly any member of a nucleotide family exceeds.
    notes
        The file's other header lines, such as DATE and COM, as pairs of a tag and its text.
    """

    name: str
    alphabet: Alphabet
    match: NDArray[np.float64]
    insert: NDArray[np.float64]
    transitions: NDArray[np.float64]
    accession: str = ""
    description: str = ""
    composition: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    consensus: str = ""
    calibration: Calibration | None = None
    cutoffs: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    rna: bool = False
    reference: str = ""
    mask: str = ""
    structure: str = ""
    columns: NDArray[np.int64] | None = None
    sequence_count: int | None = None
    effective_count: float | None = None
    checksum: int | None = None
    max_length: int | None = None
    notes: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        vars(self)["alphabet"] = Alphabet.of(self.alphabet)
        if self.alphabet not in (PROTEIN, DNA) or (self.rna and self.alphabet != DNA):
            self._refuse("the alphabet must be 'protein' or 'dna', and only the latter can be RNA")
        if not isinstance(self.match, Sized):
            self._refuse("match must be an array of numbers")
        if not 0 < len(self) <= MAX_NODES:
            self._refuse(f"a profile has 1 to {MAX_NODES:,} nodes, not {len(self):,}")
        self._check_arrays()
        self._check_text()
        self._check_scores()
        self._complete()

    @classmethod
    def unchecked(cls, values: Mapping[str, Any]) -> "Profile":
        """Adopt values that a reader has checked: a second check would take longer than the reading."""
        profile = object.__new__(cls)
        profile.__setstate__(values)
        return profile

    def __setstate__(self, values: Mapping[str, Any]) -> None:
        vars(self).update(values)
        self._complete()

    def __len__(self) -> int:
        return len(self.match)

    def __repr__(self) -> str:
        label = " ".join(filter(None, (repr(self.name), self.accession)))
        return f"<Profile {label}: {len(self)} nodes, {'rna' if self.rna else self.alphabet.name}>"

    @property
    def symbols(self) -> str:
        """The alphabet's symbols as the profile spells them."""
        return "ACGU" if self.rna else "".join(self.alphabet.symbols)

    def occupancy(self) -> NDArray[np.float64]:
        """Return, for each node, the chance that a path through the whole profile uses its match state."""
        shares = [0.0] * len(self)
        fill_occupancy(self.transitions.tolist(), shares)
        return np.array(shares)

    def _complete(self) -> None:
        values = vars(self)
        values["cutoffs"] = Cutoffs(self.cutoffs)
        if not len(values.get("composition", ())):
            values["composition"] = self._mean_emissions()
        if not self.consensus:
            letters = np.array(list(self.symbols))[self.match.argmax(axis=1)]
            values["consensus"] = spell_consensus(letters, self.match.max(axis=1), self.alphabet)
        for array in (self.match, self.insert, self.transitions, self.composition, self.columns):
            if array is not None:
                array.setflags(write=False)

    def _mean_emissions(self) -> NDArray[np.float64]:
        matches = np.append(1.0, self.occupancy())
        inserts = matches * self.transitions[:, MI] / np.maximum(self.transitions[:, IM], 1e-9)
        total = matches[1:] @ self.match + inserts @ self.insert
        return total / total.sum() if total.any() else background(self.alphabet)

    def _check_arrays(self) -> None:
        nodes, symbols, values = len(self), len(self.alphabet), vars(self)
        values["match"] = self._probabilities("match", self.match, (nodes, symbols))
        values["insert"] = self._probabilities("insert", self.insert, (nodes + 1, symbols))
        values["transitions"] = self._probabilities(
            "transitions", self.transitions, (nodes + 1, 7), FROM_STATE
        )
        if self.composition is None or not len(self.composition):
            del values["composition"]
        else:
            values["composition"] = self._probabilities("composition", self.composition, (symbols,))
        if self.columns is not None:
            values["columns"] = columns = as_whole_numbers(self.columns, "a profile's columns")
            if columns.shape != (nodes,) or columns.min() < 0:
                self._refuse(f"columns must be {nodes} whole numbers, none negative")

    def _probabilities(
        self, what: str, given: ArrayLike, shape: tuple[int, ...], parts: tuple[slice, ...] = (slice(None),)
    ) -> NDArray[np.float64]:
        try:
            array = np.array(given, np.float64, order="C")
        except (TypeError, ValueError):
            self._refuse(f"{what} must be an array of numbers")
        if array.shape != shape:
            self._refuse(f"{what} must have the shape {shape}, not {array.shape}")
        for part in parts:
            rows = np.atleast_2d(array)[:, part]
            sound = (rows >= 0).all(axis=1) & (abs(rows.sum(axis=1) - 1) <= SUM_TOLERANCE)
            if not sound.all():
                self._refuse(f"row {sound.argmin()} of {what} must hold probabilities that sum to 1")
        return array

    def _check_text(self) -> None:
        words = [self.name, *(tag for tag, _ in self.notes), *filter(None, [self.accession])]
        if any(not isinstance(word, str) or word.split() != [word] for word in words):
            self._refuse("the name, the accession and the tag of a note must each be one word")
        if any("\n" in text or "\r" in text for _, text in (("", self.description), *self.notes)):
            self._refuse("the description and the notes must each be one line")
        for what in ("consensus", "reference", "mask", "structure"):
            marks = getattr(self, what)
            if marks and (len(marks) != len(self) or not all("!" <= mark <= "~" for mark in set(marks))):
                self._refuse(f"{what} must be empty, or one printable ASCII character for each node")

    def _check_scores(self) -> None:
        for kind, pair in self.cutoffs.items():
            if kind not in CUTOFFS or np.shape(pair) != (2,) or not np.isfinite(pair).all():
                self._refuse("cutoffs must give two bit scores for any of GA, TC and NC")
        if self.calibration is None:
            return
        try:
            statistics = (Statistics(float(location), float(slope)) for location, slope in self.calibration)
            vars(self)["calibration"] = Calibration(*statistics)
        except (TypeError, ValueError):
            self._refuse("a calibration is a location and a slope for each of MSV, Viterbi and Forward")
        for location, slope in self.calibration:
            if not (np.isfinite(location) and 0 < slope < np.inf):
                self._refuse("a calibration needs finite locations and positive slopes")

    def _refuse(self, reason: str) -> NoReturn:
        raise ModelError(f"profile {self.name!r}: {reason}")
