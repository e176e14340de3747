"""`viterbio explain`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import working
from viterbio.explain.notation import MOST_DIGITS
from viterbio.formats.file_names import choose_format

if TYPE_CHECKING:
    from viterbio.explain.cells import Kind

_FORMATS = ("text", "markdown", "latex", "html")


@click.command()
@options.model
@options.sequences
@click.option(
    "--table",
    "kinds",
    multiple=True,
    type=options.choice("viterbi", "forward", "backward", "posterior"),
    help="May be repeated.  [default: viterbi, if nothing else is asked for]",
)
@click.option("--arithmetic", is_flag=True, help="Also show how each cell of a table comes about.")
@click.option("--logs", is_flag=True, help="Show natural logs, not probabilities.")
@click.option(
    "--window",
    metavar="FIRST-LAST",
    type=options.parse_window,
    help="The positions to show, from 1.  [default: all, or 1-20 of over 30]",
)
@click.option("--n-best", type=click.IntRange(1), metavar="N", help="List the N best paths.")
@click.option("--baum-welch", is_flag=True, help="Show one round of training on all the records.")
@options.setting("--pseudocount", click.FloatRange(0), "X", "For --baum-welch.", 0.0)
@options.setting("--digits", click.IntRange(1, MOST_DIGITS), "N", "Significant, or decimals of logs.", 6)
@options.output_format(_FORMATS)
@options.output
def explain(
    model_name: str,
    seqs: str | None,
    sequence: str | None,
    kinds: "tuple[Kind, ...]",
    arithmetic: bool,
    logs: bool,
    window: tuple[int, int] | None,
    n_best: int | None,
    baum_welch: bool,
    pseudocount: float,
    digits: int,
    format_name: str | None,
    output: str,
) -> None:
    """Show the tables behind a result.

    In the Viterbi table, ← names a cell's best previous state, and * or bold type marks the winning path.

    \b
    Examples:
      viterbio explain gc-toy -s GCAT --arithmetic
      viterbio explain helix-toy -s GWM --table forward --n-best 3 --baum-welch -o answer.tex
      viterbio explain model.toml genome.fa --logs --window 22495-22504
    """
    import viterbio
    from viterbio.cli.options import read_batches
    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.explain.document import Explanation, Heading
    from viterbio.explain.worked import explain_paths, explain_sequence
    from viterbio.explain.worked_round import explain_round

    if pseudocount and not baum_welch:
        raise click.UsageError("--pseudocount needs --baum-welch", click.get_current_context())
    if not kinds and (arithmetic or not (n_best or baum_welch)):
        kinds = ("viterbi",)
    check_outputs(output, model_name, seqs)
    chosen_format = choose_format(format_name, output, _FORMATS)
    model = viterbio.load(model_name)

    def explain_record(record: RecordBatch) -> Iterator[Explanation]:
        symbols = record.sequences[0]
        if record.source is not None:
            yield Explanation((Heading(f"Record {record.names[0]}"),))
        with record.naming_errors():
            for kind in kinds:
                yield explain_sequence(
                    model, symbols, kind, window=window, logs=logs, arithmetic=arithmetic, digits=digits
                )
            if n_best:
                yield explain_paths(model, symbols, n_best, window=window, logs=logs, digits=digits)

    def explain_all() -> Iterator[Explanation]:
        training = RecordBatch(None, model.alphabet, [], [])
        for batch in read_batches(seqs, sequence, model.alphabet, by_name=False):
            if kinds or n_best:
                for number in range(len(batch.names)):
                    # A list, so that a record that fails leaves no heading behind.
                    yield from list(explain_record(batch.part(number, number + 1)))
            if baum_welch:
                training.source = batch.source
                training.names += batch.names
                training.sequences += batch.sequences
        if baum_welch:
            with training.naming_errors():
                yield explain_round(model, training.sequences, pseudocount=pseudocount, digits=digits)

    with working():
        texts = ("\n" * bool(index) + part.render(chosen_format) for index, part in enumerate(explain_all()))
        write_results(output, map(str.encode, texts))
