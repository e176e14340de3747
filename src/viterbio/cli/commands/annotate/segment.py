"""`viterbio segment`."""

from collections.abc import Iterable

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_all_results
from viterbio.cli.terminal import say, working
from viterbio.formats.file_names import LABEL_FORMATS, check_ending, choose_format
from viterbio.runtime.parallel import Executor


def _parse_states(_: click.Context, parameter: click.Parameter, text: str) -> int | None:
    if text.lower() != "auto" and not (text.isdecimal() and int(text) > 0):
        raise click.BadParameter(f"{text!r} is neither a number from 1 up nor auto")
    return int(text) if text.isdecimal() else None


@click.command()
@options.sequences
@click.option(
    "--states",
    default="2",
    metavar="N|auto",
    callback=_parse_states,
    show_default=True,
    help="How many kinds of region; auto lets BIC choose.",
)
@options.setting(
    "--switch-cost",
    click.FloatRange(1, 600),
    "NATS",
    "The least evidence for a boundary; more gives longer regions.  [default: 8 to 100, by genome size]",
)
@click.option("--save-model", metavar="FILE", help="Also write the fitted model.")
@options.output_format(LABEL_FORMATS)
@options.output
@options.threads
@options.scheduler
def segment(
    seqs: str | None,
    sequence: str | None,
    states: int | None,
    switch_cost: float | None,
    save_model: str | None,
    format_name: str | None,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Cut a genome into regions of like base composition.

    One model is fitted to all records. Its states are named in order of GC, such as 1_GC41 and 2_GC55.

    \b
    Examples:
      viterbio segment genome.fa -o regions.bed
      viterbio segment genome.fa --states auto --save-model regions.toml
    """
    import viterbio
    from viterbio.formats.labels.writing import format_labels
    from viterbio.model.unparse import unparse_model
    from viterbio.sequences.alphabet import DNA

    check_outputs(output, seqs, others={"--save-model": save_model})
    check_ending(save_model, "toml")
    format_name = choose_format(format_name, output, LABEL_FORMATS)

    given = options.choose_sequences(seqs, sequence, DNA.letters)
    with working():
        regions, result = viterbio.segment_records(
            given, states, switch_cost=switch_cost, threads=threads, executor=executor
        )
        if states is None:
            say("BIC by number of states: " + ", ".join(f"{n}: {bic:.1f}" for n, bic in result.bic.items()))
        contents: list[tuple[str, Iterable[bytes]]] = [(output, format_labels(regions, format_name))]
        if save_model:
            contents.append((save_model, map(str.encode, unparse_model(result.model))))
        write_all_results(contents)
