"""Training a species from annotated genes.

The weights are tuned on scores from models that have not seen the piece that they score. Otherwise they
would trust those models too much.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from viterbio.errors import SequenceError, ViterbioError
from viterbio.formats.sequences.given import SequencesLike, source_of
from viterbio.genes.evaluation import GeneAccuracy, evaluate_genes
from viterbio.genes.gene import Gene
from viterbio.genes.inputs import GenesLike, annotated_in
from viterbio.genes.lattice import check_mask_penalty
from viterbio.genes.parse import best_exons
from viterbio.genes.predict import as_genes
from viterbio.genes.scores import FeatureWeights
from viterbio.genes.species import Sensors, Species
from viterbio.genes.training.examples import usable_genes
from viterbio.genes.training.pieces import Piece, cut_pieces
from viterbio.genes.training.sensors import N_FOLDS, fit_sensors
from viterbio.genes.training.tuning import Example, first_weights, tune
from viterbio.runtime import parallel
from viterbio.runtime.arguments import whole_number
from viterbio.runtime.parallel import Executor
from viterbio.sequences.genetic_code import amino_acids
from viterbio.sequences.record import describe_record

MOST_BASES = 100_000_000  # Of a larger set, pieces are drawn at random up to this size.

_MOST_TRIMMED = 0.1


@dataclass(frozen=True)
class SpeciesFit:
    """The transcripts `used`, those `skipped` for each reason, and the accuracy on `n_held_out` genes."""

    species: Species
    used: int
    skipped: Mapping[str, int]
    held_out: GeneAccuracy
    n_held_out: int


def train_species(
    sequences: SequencesLike,
    genes: GenesLike | None = None,
    *,
    name: str = "species",
    genetic_code: int = 1,
    mask_penalty: float = 0.0,
    seed: int = 0,
    on_stage: Callable[[str], object] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> SpeciesFit:
    """Train on the complete genes of an annotation.

    `genes` may be a file, and can be left out if `sequences` is a GenBank or EMBL file. A quarter of them are
    held out of all fitting and tuning to measure accuracy; then the sensors are fitted to all.
    """
    check_mask_penalty(mask_penalty)
    announce, letters = on_stage or (lambda _: None), amino_acids(genetic_code)
    rng = np.random.default_rng(whole_number(seed, "the seed", 0, 2**64))
    texts, known = annotated_in(sequences, genes)
    usable, skipped = usable_genes(known, texts, letters)
    try:
        every = cut_pieces(texts, usable)
    except SequenceError as error:
        error.record = describe_record(source_of(sequences), [*texts][error.index or 0])
        raise
    every = [every[number] for number in rng.permutation(len(every))]
    pieces = every[: np.cumsum([len(piece.codes) for piece in every]).searchsorted(MOST_BASES) + 1]
    if len(pieces) < N_FOLDS:
        raise ViterbioError("the genes overlap too much for some to be held out: give more genes")
    used, folds = sum(len(piece.genes) for piece in pieces), np.arange(len(pieces)) % N_FOLDS
    if used < len(usable):
        skipped = {**skipped, f"beyond the {MOST_BASES // 10**6} Mb that training needs": len(usable) - used}

    announce("fitting the site and content models")
    sensors = fit_sensors(pieces, folds, letters, seed, threads, executor)
    trims = rng.uniform(0, _MOST_TRIMMED, (len(pieces), 2)) * (folds > 0)[:, None]
    announce("scoring the candidate sites")
    tasks = list(zip(pieces, folds.tolist(), trims.tolist(), strict=True))
    examples = list(parallel.spread(partial(_example, sensors, mask_penalty), tasks, threads, executor))
    announce("tuning on whole genes")
    tuned_on = np.flatnonzero(folds).tolist()
    weights = tune(
        first_weights([pieces[n] for n in tuned_on]), [examples[n] for n in tuned_on], seed, threads
    )
    accuracy = _measure(weights, pieces[::N_FOLDS], examples[::N_FOLDS])
    species = Species(
        name, f"Trained on {used:,} transcripts", genetic_code, mask_penalty, sensors[-1], weights
    )
    return SpeciesFit(species, used, skipped, accuracy, accuracy.gene.true)


def _example(sensors: list[Sensors], mask_penalty: float, task: tuple[Piece, int, list[float]]) -> Example:
    piece, fold, trims = task
    return Example.of(piece, sensors[fold].builder(), mask_penalty, trims)


def _measure(weights: FeatureWeights, pieces: list[Piece], examples: list[Example]) -> GeneAccuracy:
    """In the flanks of a lone gene, where the annotation is silent, predictions do not count."""
    costs, known, found = weights.costs(), list[Gene](), list[Gene]()
    for number, (piece, (sites, *_)) in enumerate(zip(pieces, examples, strict=True)):
        known += [replace(gene, record=str(number)) for gene in piece.genes]
        low, high = piece.span()
        genes = as_genes(str(number), best_exons(sites, weights.site_scores(sites), costs))
        found += [gene for gene in genes if not piece.is_lone or (gene.start < high and gene.end > low)]
    return evaluate_genes(known, found)
