"""`viterbio score`."""

import click

from viterbio.cli import options
from viterbio.cli.results import protect_inputs, with_header, write_results
from viterbio.cli.terminal import working


@click.command()
@options.model
@options.sequences
@options.output
@options.threads
def score(model_name: str, seqs: str | None, sequence: str | None, output: str, threads: int | None) -> None:
    """Give the log-likelihood of each sequence.

    The logarithm is natural, and -inf if the model cannot emit the sequence. MODEL is a file or a built-in
    name. SEQS is FASTA, FASTQ or GenBank, or - for standard input.

    \b
    Examples:
      viterbio score gc-toy -s GCAT
      viterbio score model.toml reads.fastq.gz -o scores.tsv
    """
    import viterbio
    from viterbio.cli.batches import Batch, read_batches
    from viterbio.formats import tsv

    protect_inputs(output, model_name, seqs)
    model = viterbio.load(model_name)

    def format_batch(batch: Batch) -> bytes:
        with batch.naming_errors():
            scores = viterbio.log_likelihood_many(model, batch.sequences, threads=threads)
        rows = zip(batch.names, batch.sequences, scores.tolist(), strict=True)
        return "".join(f"{tsv.escape(name)}\t{len(seq)}\t{value:.6f}\n" for name, seq, value in rows).encode()

    chunks = map(format_batch, read_batches(seqs, sequence, model.alphabet))
    with working():
        write_results(output, with_header(tsv.format_line(["record", "length", "log_likelihood"]), chunks))
