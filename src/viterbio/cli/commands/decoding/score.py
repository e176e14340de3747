"""`viterbio score`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, with_header, write_results
from viterbio.cli.terminal import working
from viterbio.formats.file_names import check_ending
from viterbio.runtime.parallel import Executor

if TYPE_CHECKING:
    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.model.hmm import HMM


@click.command()
@options.model
@options.sequences
@options.output
@options.threads
@options.scheduler
def score(
    model_name: str,
    seqs: str | None,
    sequence: str | None,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Give the log-likelihood of each sequence.

    The logarithm is natural, and -inf if the model cannot emit the sequence. MODEL is a file or a built-in
    name. SEQS is FASTA, FASTQ or GenBank, or - for standard input.

    \b
    Examples:
      viterbio score gc-toy -s GCAT
      viterbio score model.toml reads.fastq.gz -o scores.tsv
    """
    import viterbio
    from viterbio.cli.options import read_batches
    from viterbio.inference.spreading import batch_size, spread_batches
    from viterbio.formats import tsv

    check_outputs(output, model_name, seqs)
    check_ending(output, "tsv")
    model = viterbio.load(model_name)
    batches = read_batches(seqs, sequence, model.alphabet, batch_size(model), by_name=False)
    with working():
        chunks = spread_batches(partial(_rows, model, threads), batches, threads, executor, 0)
        write_results(output, with_header(tsv.format_line(["record", "length", "log_likelihood"]), chunks))


def _rows(model: "HMM", threads: int | None, batch: "RecordBatch") -> Iterator[bytes]:
    import viterbio
    from viterbio.formats import tsv

    with batch.naming_errors():
        scores = viterbio.log_likelihood_many(model, batch.sequences, threads=threads)
    rows = zip(batch.names, batch.sequences, scores.tolist(), strict=True)
    yield "".join(f"{tsv.escape(name)}\t{len(seq)}\t{value:.6f}\n" for name, seq, value in rows).encode()
