"""`viterbio cpg`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, with_header, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import choose_format
from viterbio.runtime.parallel import Executor

if TYPE_CHECKING:
    from viterbio.annotate.cpg import IslandRule
    from viterbio.annotate.depletion import Census
    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.model.hmm import HMM

_FORMATS = ("bed", "gff3")


@click.command()
@options.sequences
@click.option(
    "--model", "model_name", default="cpg", metavar="MODEL", help="Use another with a label 'island'."
)
@options.setting("--min-posterior", click.FloatRange(0, 1, True, True), "P", "At each base.", 0.05)
@options.setting("--min-length", click.IntRange(2), "N", "In bases.", 200)
@options.setting("--min-gc", click.FloatRange(0, 1), "SHARE", "Of C and G.", 0.5)
@options.setting("--min-ratio", click.FloatRange(0), "X", "Of observed to expected CpG.", 0.6)
@click.option("--any-genome", is_flag=True, help="Search DNA that is not CpG-depleted too.")
@options.output_format(_FORMATS)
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
    any_genome: bool,
    format_name: str | None,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Find CpG islands.

    The output is BED6, and then length, GC, CpG observed/expected and confidence; or GFF3. The built-in
    model was trained on human DNA, and refuses a genome that is not CpG-depleted.

    \b
    Examples:
      viterbio cpg genome.fa.gz -o islands.bed
      viterbio cpg genome.fa.gz --min-length 500 --min-gc 0.55 --min-ratio 0.65 -o islands.gff3
    """
    import viterbio
    from viterbio.annotate.cpg import expects_depletion
    from viterbio.annotate.cpg_output import HEADERS
    from viterbio.annotate.depletion import require_depletion
    from viterbio.cli.options import read_batches
    from viterbio.inference.spreading import batch_size, spread_batches
    from viterbio.formats.text import name_input
    from viterbio.sequences.alphabet import DNA

    check_outputs(output, model_name, seqs)
    format_name = choose_format(format_name, output, _FORMATS)
    model, rule = viterbio.load(model_name), viterbio.IslandRule(min_posterior, min_length, min_gc, min_ratio)
    checked = not any_genome and expects_depletion(model)
    work = partial(_search, model, rule, checked, format_name, threads)
    batches = read_batches(seqs, sequence, DNA, batch_size(model))
    with working():
        results = spread_batches(work, batches, threads, executor, 0)
        if checked:  # The verdict is on the whole input, and no line may go out before it.
            results = iter(held := list(results))
            censuses = [census for _, some in held for census in some]
            require_depletion(censuses, f"the DNA of {name_input(seqs) if seqs else '-s'}", "--any-genome")
        write_results(output, with_header(HEADERS[format_name], (lines for lines, _ in results)))


def _search(
    model: "HMM",
    rule: "IslandRule",
    checked: bool,
    format_name: str,
    threads: int | None,
    batch: "RecordBatch",
) -> Iterator[tuple[bytes, "list[Census]"]]:
    from viterbio.annotate.cpg import survey
    from viterbio.annotate.cpg_output import format_islands

    with batch.naming_errors():
        found, censuses = survey(batch.sequences, batch.names, model, rule, checked, threads)
    yield format_islands(zip(batch.names, found, strict=True), format_name), censuses
