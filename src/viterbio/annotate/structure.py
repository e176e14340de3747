"""Protein secondary structure from a single sequence: the mean posterior of several models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from viterbio.annotate.built_in import load_once, require
from viterbio.errors import ViterbioError
from viterbio.inference.batch import Batch
from viterbio.inference.decoding import best_label_path
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.labelling import Labelling
from viterbio.inference.posterior import batch_posteriors
from viterbio.inference.results import Many
from viterbio.kernels.rings import Floats
from viterbio.model.alphabet import PROTEIN, refuse_nucleotides
from viterbio.model.hmm import HMM

LABELS = ("H", "E", "C")
MODELS = ("structure-1", "structure-2", "structure-3", "structure-4")

_SHORTEST = {"H": 3, "E": 2, "C": 1}


@dataclass(frozen=True, eq=False, repr=False)
class Structure(Labelling):
    """A labelling by helix, strand and coil. `posteriors` is (length, 3), in the order H, E, C."""

    posteriors: Floats

    @property
    def confidence(self) -> Floats:
        """The posterior of each residue's label."""
        return np.take_along_axis(self.posteriors, self.codes[:, None], axis=1)[:, 0]

    def __str__(self) -> str:
        return str(np.array(self.names, "S1")[self.codes].tobytes(), "ascii")


def predict_structure(
    sequence: SequenceLike, *, models: Sequence[HMM] | None = None, threads: int | None = None
) -> Structure:
    """Return the secondary structure of a protein. `models`, with labels H, E and C, replace the built-in."""
    return predict_structure_many([sequence], models=models, threads=threads)[0]


def predict_structure_many(
    sequences: Iterable[SequenceLike], *, models: Sequence[HMM] | None = None, threads: int | None = None
) -> Many[Structure]:
    """Return the secondary structure of each protein."""
    models = [
        require(model, PROTEIN, LABELS) for model in (map(load_once, MODELS) if models is None else models)
    ]
    if not models:
        raise ViterbioError("give at least one model")
    batch = Batch(models[0], sequences, threads)
    refuse_nucleotides(np.array([*PROTEIN.letters, "\n"], "S1")[batch.codes[:100_000]].tobytes())
    mean = np.zeros((len(batch.codes), len(LABELS)))
    for model in models:
        mean += batch_posteriors(batch.under(model), "label")[:, [*map(model.label_names.index, LABELS)]]
    mean /= len(models)

    # With posteriors as its scores, the best path has the most residues right that can be expected.
    grammar = _grammar()
    scored = Batch(grammar, Many(mean[:, grammar.label_codes], batch.bounds, lambda _, part: part), threads)
    starts = batch.bounds.tolist()
    return Many(
        best_label_path(scored),
        batch.bounds,
        lambda index, codes: Structure(codes, LABELS, mean[starts[index] : starts[index + 1] - 1]),
    )


@cache
def _grammar() -> HMM:
    """A chain of states for each label, as long as its shortest segment. Every legal move is free."""
    labels = np.array([label for label in LABELS for _ in range(_SHORTEST[label])])
    first, last = np.append(True, labels[1:] != labels[:-1]), np.append(labels[1:] != labels[:-1], True)
    moves = np.outer(last, first) & (labels[:, None] != labels)
    moves |= np.diag(last) | np.diag(~last[:-1], 1)
    emissions = np.full((len(labels), len(PROTEIN)), 1 / len(PROTEIN))
    # One more state, which is silent, lets an empty sequence through.
    moves, emissions = np.pad(moves, (0, 1)), np.pad(emissions, [(0, 1), (0, 0)])
    start, end = np.append(first, True), np.append(last, True)
    return HMM.from_arrays(start, moves, emissions, PROTEIN, None, [*labels, "none"], end, normalize=False)
