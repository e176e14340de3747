"""`viterbio decode`."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.given_labels import LabelFile, label_options
from viterbio.cli.results import protect_inputs, write_results
from viterbio.cli.terminal import working

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from viterbio.inference.labelling import Labelling
    from viterbio.inference.trails import ManyPaths
    from viterbio.model.hmm import Method

_COUNT = click.IntRange(1, 1_000_000)


@click.command()
@options.model
@options.sequences
@click.option(
    "--method",
    type=click.Choice(["viterbi", "posterior", "posterior-viterbi"]),
    help="The best path, the best label at each position, or the best labels along a legal path.  "
    "[default: the model's choice]",
)
@click.option("--confidence", is_flag=True, help="Score each segment by the mean posterior of its label.")
@click.option("--n-best", type=_COUNT, metavar="N", help="Write the N best paths of each record.")
@click.option("--sample-paths", type=_COUNT, metavar="N", help="Write N paths drawn from the posterior.")
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Makes --sample-paths repeatable.")
@click.option("--beam", type=_COUNT, metavar="WIDTH", help="Keep only this many states at each position.")
@click.option(
    "--beam-margin",
    type=click.FloatRange(min=0),
    metavar="NATS",
    help="With --beam, also drop states this far behind the best.",
)
@label_options
@options.only
@options.output_format(options.LABEL_FORMATS)
@options.output
@options.threads
def decode(
    model_name: str,
    seqs: str | None,
    sequence: str | None,
    method: "Method | None",
    confidence: bool,
    n_best: int | None,
    sample_paths: int | None,
    seed: int | None,
    beam: int | None,
    beam_margin: float | None,
    label_file: LabelFile,
    only: tuple[str, ...],
    format_name: str | None,
    output: str,
    threads: int | None,
) -> None:
    """Label each position of each sequence.

    MODEL is a file or a built-in name. SEQS is FASTA, FASTQ or GenBank, or - for standard input.
    Positions that --labels covers are held to their label, and the others are free.

    \b
    Examples:
      viterbio decode gc-toy -s GCAT
      viterbio decode model.toml genome.fa.gz --only island --confidence -o islands.gff3
      viterbio decode model.toml proteins.fa --labels known.bed --n-best 5
    """
    format_name = options.choose_format(format_name, output, options.LABEL_FORMATS)
    _check_options(format_name)

    import numpy as np

    import viterbio
    from viterbio.cli.batches import Batch, read_batches
    from viterbio.cli.labelled import Labelled, format_labelled

    protect_inputs(output, model_name, seqs, label_file.path)
    model = viterbio.load(model_name)
    batches = read_batches(seqs, sequence, model.alphabet)
    given = label_file.open(model.label_names, default_background="?")
    n_paths = n_best or sample_paths
    generator = np.random.default_rng(seed) if sample_paths else None

    def find_paths(batch: Batch, labels: "list[Labelling] | None") -> "ManyPaths":
        from viterbio.inference.n_best import n_best_many
        from viterbio.inference.path_sampling import sample_paths_many

        if n_best:
            return n_best_many(model, batch.sequences, n_best, labels=labels, threads=threads)
        return sample_paths_many(
            model, batch.sequences, sample_paths or 1, seed=generator, labels=labels, threads=threads
        )

    def label(batch: Batch, labels: "list[Labelling] | None") -> Labelled:
        def score(labelling: "Labelling") -> "NDArray[np.float64]":
            from viterbio.inference.confidence import segment_confidence_many

            with batch.naming_errors():
                return segment_confidence_many(
                    model, batch.sequences, labelling, labels=labels, threads=threads
                ).joined()

        with batch.naming_errors():
            if beam:
                from viterbio.inference.beam import beam_search_many

                margin = math.inf if beam_margin is None else beam_margin
                paths = beam_search_many(
                    model, batch.sequences, beam, margin=margin, labels=labels, threads=threads
                )
                codes = viterbio.StatePath(model, paths.joined(), 0.0).labelling().codes
            else:
                codes = viterbio.decode_many(
                    model, batch.sequences, labels=labels, method=method, threads=threads
                ).joined()
        return Labelled(batch, codes, score if confidence else None)

    def results() -> Iterator[Labelled]:
        for batch in batches:
            if n_paths:
                from viterbio.cli.alternatives import labelled_paths

                yield from labelled_paths(model, batch, given.of(batch), n_paths, find_paths)
            else:
                yield label(batch, given.of(batch))
        given.finish()

    chunks = format_labelled(results(), model.label_names, format_name, only)
    with working():
        write_results(output, chunks)


def _check_options(format_name: str) -> None:
    values = click.get_current_context().params
    given = [f"--{name}".replace("_", "-") for name, value in values.items() if value is not None]
    decoders = [option for option in ("--method", "--n-best", "--sample-paths", "--beam") if option in given]
    if len(decoders) > 1:
        raise click.UsageError(f"{' and '.join(decoders)} are different ways to decode: choose one")
    for option, needed in (("--seed", "--sample-paths"), ("--beam-margin", "--beam")):
        if option in given and needed not in given:
            raise click.UsageError(f"{option} has no effect without {needed}")
    if values["confidence"] and decoders in (["--n-best"], ["--sample-paths"]):
        raise click.UsageError(
            f"--confidence scores one labelling, and {decoders[0]} gives several: choose one"
        )
    if values["confidence"] and format_name == "fasta":
        raise click.UsageError("label FASTA has no place for --confidence: write BED or GFF3")
    if values["seqs"] == values["labels"] == "-":
        raise click.UsageError("SEQS and --labels cannot both be standard input")
