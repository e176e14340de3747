"""Protein secondary structure from a single sequence: the mean posterior of several models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from viterbio.annotate.built_in import load_once, require
from viterbio.engine.batch import Batch
from viterbio.engine.batching import batches_of, on_batches
from viterbio.errors import ViterbioError
from viterbio.formats.sequences.given import SequencesLike
from viterbio.inference.decoding import best_label_path
from viterbio.inference.posterior import batch_posteriors
from viterbio.inference.results import Many, Part, as_is
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Codes, Floats
from viterbio.runtime.parallel import Executor
from viterbio.sequences.alphabet import PROTEIN, refuse_nucleotides
from viterbio.sequences.encoding import SequenceLike
from viterbio.sequences.labelling import Labelling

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
    sequence: SequenceLike,
    *,
    models: Sequence[HMM] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Structure:
    """Return the secondary structure of a protein. `models`, with labels H, E and C, replace the built-in."""
    return predict_structure_many([sequence], models=models, threads=threads, executor=executor)[0]


def predict_structure_many(
    sequences: SequencesLike,
    *,
    models: Sequence[HMM] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Many[Structure]:
    """Return the secondary structure of each protein."""
    models = checked_models(models)
    batches = batches_of(models[0], sequences, None, threads)
    first = next(batches)
    first.require_symbols("secondary structure")
    refuse_nucleotides(np.array([*PROTEIN.letters, "\n"], "S1")[first.observations].tobytes())
    tasks = ((batch,) for batch in chain([first], batches))
    return Many(list(on_batches(partial(structures_of, models=models), models[0], tasks, threads, executor)))


def checked_models(models: Sequence[HMM] | None) -> list[HMM]:
    models = [
        require(model, PROTEIN, LABELS) for model in (map(load_once, MODELS) if models is None else models)
    ]
    if not models:
        raise ViterbioError("give at least one model")
    return models


def structures_of(batch: Batch, models: Sequence[HMM]) -> Part[Structure]:
    mean = np.zeros((batch.n_positions, len(LABELS)))
    for model in models:
        mean += batch_posteriors(batch.under(model), "label").rows[:, [*map(model.label_names.index, LABELS)]]
    mean /= len(models)

    # With posteriors as its scores, the best path has the most residues right that can be expected.
    grammar = _grammar()
    scores = Many([Part(mean[:, grammar.label_codes], batch.bounds, as_is)])
    codes = best_label_path(Batch(grammar, scores, batch.threads))
    return Part(codes, batch.bounds, partial(_structure, mean, batch.bounds))


def _structure(posteriors: Floats, bounds: NDArray[np.int64], index: int, codes: Codes) -> Structure:
    return Structure(codes, LABELS, posteriors[bounds[index] : bounds[index + 1] - 1])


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
