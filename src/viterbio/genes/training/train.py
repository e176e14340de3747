"""Training a species from annotated genes.

The weights are tuned on scores from models that have not seen the piece that they score. Otherwise they
would trust those models too much.
"""

from collections.abc import Callable, Mapping, Sequence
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
from viterbio.genes.training.partial import LEAST_FULL_SHARE, annotated_share, completed, cut_out
from viterbio.genes.training.pieces import Piece, cut_pieces
from viterbio.genes.training.sensors import N_FOLDS, fit_sensors
from viterbio.genes.training.tuning import Example, first_weights, tune
from viterbio.runtime import parallel
from viterbio.runtime.arguments import whole_number
from viterbio.runtime.arrays import Floats, Longs
from viterbio.runtime.parallel import Executor
from viterbio.sequences.genetic_code import amino_acids
from viterbio.sequences.record import describe_record

MOST_BASES = 100_000_000  # Of a larger set, pieces are drawn at random up to this size.
LEAST_EXON_F1 = 0.2  # On held-out genes.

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
    held out of all fitting and tuning to measure accuracy; then the sensors are fitted to all. Genes that a
    partial annotation leaves out are predicted, and learned from too. A model that fails on the held-out
    genes is an error.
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

    learner = _Learner(folds, letters, mask_penalty, seed, threads, executor)
    trims = rng.uniform(0, _MOST_TRIMMED, (len(pieces), 2)) * (folds > 0)[:, None]
    announce("fitting the site and content models")
    sensors = learner.fit(pieces)
    held_out = pieces[::N_FOLDS]
    share = annotated_share(
        held_out, learner.examples(sensors, held_out, [0] * len(held_out)), first_weights(pieces)
    )
    taught = pieces
    if share < LEAST_FULL_SHARE:
        announce(f"the annotation is partial, with about {share:.0%} of the genes: predicting the rest")
        taught = learner.complete(pieces, sensors, rng)
        announce("fitting the site and content models again")
        sensors = learner.fit(taught)
        held_out = [piece._replace(is_lone=True) for piece in held_out]
    announce("scoring the candidate sites")
    examples = learner.examples(sensors, taught, folds.tolist(), trims)
    announce("tuning on whole genes")
    tuned_on = np.flatnonzero(folds).tolist()
    weights = tune(
        first_weights([taught[n] for n in tuned_on]), [examples[n] for n in tuned_on], seed, threads
    )
    accuracy = _measure(weights, held_out, examples[::N_FOLDS])
    if not accuracy.exon.f1 >= LEAST_EXON_F1:
        raise ViterbioError(
            f"the model fails on held-out genes: it finds {accuracy.exon.found:,} of their "
            f"{accuracy.exon.true:,} exons among {accuracy.exon.predicted:,} predicted, an F1 under "
            f"{LEAST_EXON_F1:.0%}. Check that the annotation has real protein-coding genes, or give more"
        )
    species = Species(
        name, f"Trained on {used:,} transcripts", genetic_code, mask_penalty, sensors[-1], weights
    )
    return SpeciesFit(species, used, skipped, accuracy, accuracy.gene.true)


@dataclass(frozen=True)
class _Learner:
    """The steps of training, with the settings that they share. `folds` has the fold of each piece."""

    folds: Longs
    amino_acids: str
    mask_penalty: float
    seed: int
    threads: int | None
    executor: Executor

    def fit(self, pieces: Sequence[Piece]) -> list[Sensors]:
        return fit_sensors(pieces, self.folds, self.amino_acids, self.seed, self.threads, self.executor)

    def examples(
        self,
        sensors: list[Sensors],
        pieces: Sequence[Piece],
        folds: Sequence[int],
        trims: Floats | None = None,
    ) -> list[Example]:
        shares = np.zeros((len(pieces), 2)) if trims is None else trims
        tasks = list(zip(pieces, folds, shares.tolist(), strict=True))
        work = partial(_example, sensors, self.mask_penalty)
        return list(parallel.spread(work, tasks, self.threads, self.executor))

    def complete(self, pieces: list[Piece], sensors: list[Sensors], rng: np.random.Generator) -> list[Piece]:
        """Return the pieces with the genes that their annotation lacks.

        `sensors` took those genes for intergenic DNA, and find only the plainest. These are enough to fit
        better ones, whose weights are tuned on the annotated genes alone.
        """
        folds = self.folds.tolist()

        def predicted(sensors: list[Sensors], weights: FeatureWeights) -> list[Piece]:
            pairs = zip(pieces, self.examples(sensors, pieces, folds), strict=True)
            return [completed(piece, example, weights) for piece, example in pairs]

        rough = predicted(sensors, first_weights(pieces))
        sensors = self.fit(rough)
        loci = [
            (one, fold) for piece, fold in zip(pieces, folds, strict=True) if fold for one in cut_out(piece)
        ]
        trims = rng.uniform(0, _MOST_TRIMMED, (len(loci), 2))
        examples = self.examples(sensors, [one for one, _ in loci], [fold for _, fold in loci], trims)
        return predicted(sensors, tune(first_weights(rough), examples, self.seed, self.threads))


def _example(sensors: list[Sensors], mask_penalty: float, task: tuple[Piece, int, list[float]]) -> Example:
    piece, fold, trims = task
    return Example.of(piece, sensors[fold].builder(), mask_penalty, trims)


def _measure(weights: FeatureWeights, pieces: list[Piece], examples: list[Example]) -> GeneAccuracy:
    """Beside the genes of a lone piece, where the annotation is silent, predictions do not count."""
    costs, known, found = weights.costs(), list[Gene](), list[Gene]()
    for number, (piece, (sites, *_)) in enumerate(zip(pieces, examples, strict=True)):
        known += [replace(gene, record=str(number)) for gene in piece.genes]
        annotated = piece.in_genes()
        genes = as_genes(str(number), best_exons(sites, weights.site_scores(sites), costs))
        found += [gene for gene in genes if not piece.is_lone or annotated[gene.start : gene.end].any()]
    return evaluate_genes(known, found)
