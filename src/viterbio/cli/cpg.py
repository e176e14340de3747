"""`viterbio cpg`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.parallel import Executor

if TYPE_CHECKING:
    from viterbio.annotate.cpg import IslandRule
    from viterbio.cli.batches import Batch
    from viterbio.model.hmm import HMM


@click.command()
@options.sequences
@click.option(
    "--model", "model_name", default="cpg", metavar="MODEL", help="Use another with a label 'island'."
)
@options.setting("--min-posterior", click.FloatRange(0, 1, True, True), "P", "At each base.", 0.05)
@options.setting("--min-length", click.IntRange(2), "N", "In bases.", 200)
@options.setting("--min-gc", click.FloatRange(0, 1), "SHARE", "Of C and G.", 0.5)
@options.setting("--min-ratio", click.FloatRange(0), "X", "Of observed to expected CpG.", 0.6)
@options.output
@options.threads
@options.scheduler
def cpg(
    seqs: str | None,
    sequence: str | None,
    model_name: str,
    min_posterior: float,
    min_length: int,
    min_gc: float,
    min_ratio: float,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Find CpG islands.

    The output is BED6, and then length, GC, CpG observed/expected and confidence. The built-in model was
    trained on human DNA.

    \b
    Examples:
      viterbio cpg genome.fa.gz -o islands.bed
      viterbio cpg genome.fa.gz --min-length 500 --min-gc 0.55 --min-ratio 0.65
    """
    import viterbio
    from viterbio.cli.batches import read_batches
    from viterbio.cli.spreading import batch_size, spread_batches
    from viterbio.model.alphabet import DNA

    check_outputs(output, model_name, seqs)
    model, rule = viterbio.load(model_name), viterbio.IslandRule(min_posterior, min_length, min_gc, min_ratio)
    batches = read_batches(seqs, sequence, DNA, batch_size(model))
    with working():
        write_results(
            output, spread_batches(partial(_rows, model, rule, threads), batches, threads, executor, 0)
        )


def _rows(model: "HMM", rule: "IslandRule", threads: int | None, batch: "Batch") -> Iterator[bytes]:
    from viterbio.annotate.cpg import LABEL, cpg_islands_many

    with batch.naming_errors():
        found = cpg_islands_many(batch.sequences, model=model, rule=rule, threads=threads)
    yield "".join(
        f"{name}\t{start}\t{end}\t{LABEL}\t{1000 * confidence:.0f}\t.\t"
        f"{end - start}\t{gc:.3f}\t{ratio:.3f}\t{confidence:.3f}\n"
        for name, islands in zip(batch.names, found, strict=True)
        for start, end, gc, ratio, confidence in islands
    ).encode()
