"""`viterbio genes train`."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.commands.genes import options as genes_options
from viterbio.cli.results import check_outputs, write_results
from viterbio.cli.terminal import bars, say, working
from viterbio.errors import ViterbioError
from viterbio.formats.file_names import check_ending, name_after
from viterbio.runtime.parallel import Executor

if TYPE_CHECKING:
    from viterbio.genes.gene import Gene
    from viterbio.genes.training.train import SpeciesFit
    from viterbio.sequences.record import Record


@click.command()
@click.argument("seqs")
@click.argument("annotation", required=False)
@options.setting("--genetic-code", int, "N", "NCBI's number for it.", 1)
@click.option("--name", metavar="NAME", help="What the species is called.  [default: the name of -o]")
@genes_options.masked("What `predict` does with coding bases in lower case.  [default: ignore]")
@options.setting("--seed", click.IntRange(min=0), "N", "Chooses the genes that are held out.", 0)
@options.output
@options.threads
@options.scheduler
def train(
    seqs: str,
    annotation: str | None,
    genetic_code: int,
    name: str | None,
    masked: str | None,
    seed: int,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Learn a species from annotated genes.

    ANNOTATION is GFF3, GTF, GenBank or EMBL, and can be left out if SEQS is one of the last two. The output
    is a species file for --species. The genes that were used and skipped, and the accuracy on held-out ones,
    are reported.

    \b
    Examples:
      viterbio genes train genome.fa.gz annotation.gff3.gz -o moss.json
      viterbio genes train genome.gbff.gz --genetic-code 6 -o ciliate.json
    """
    import viterbio
    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.formats.text import name_input
    from viterbio.genes.species import format_species
    from viterbio.sequences.alphabet import DNA
    from viterbio.sequences.genetic_code import amino_acids

    if seqs == annotation == "-":
        raise click.UsageError("only one file can be standard input")
    check_outputs(output, seqs, annotation)
    check_ending(output, "json")
    amino_acids(genetic_code)  # Refuses a wrong code before a genome is read.
    with working():
        records, genes = _read(seqs, annotation)
        sequences = {record.name: record.sequence for record in records if record.sequence}
        with RecordBatch(name_input(seqs), DNA, list(sequences), []).naming_errors():
            fit = viterbio.train_species(
                sequences,
                genes,
                name=name or name_after(output, "species"),
                genetic_code=genetic_code,
                mask_penalty=genes_options.mask_penalty(masked),
                seed=seed,
                on_stage=_announce,
                threads=threads,
                executor=executor,
            )
    write_results(output, [format_species(fit.species)])
    _report(fit)


def _read(seqs: str, annotation: str | None) -> tuple[list["Record"], list["Gene"]]:
    import viterbio
    from viterbio.formats.text import name_input

    bars.work_title = "reading"
    if annotation is None:
        records, genes = viterbio.read_genbank_genes(seqs)
    else:
        genes = viterbio.read_genes(annotation)
        records = list(viterbio.read_sequences(seqs))
    if not genes:
        raise ViterbioError(f"{name_input(annotation or seqs)} has no CDS features, so no genes to train on")
    for name, copies in Counter(record.name for record in records).most_common(1):
        if copies > 1:
            raise ViterbioError(f"{name_input(seqs)}: {copies} records are named {name!r}. Rename them")
    return records, genes


def _announce(stage: str) -> None:
    say(stage)
    bars.work_title = stage


def _report(fit: "SpeciesFit") -> None:
    from viterbio.cli.commands.genes.evaluate import accuracy_rows

    say(f"used {fit.used:,} transcripts, skipped {sum(fit.skipped.values()):,}")
    for reason, count in fit.skipped.items():
        say(f"{count:>9,}  {reason}")
    say(f"accuracy on {fit.n_held_out:,} held-out genes:")
    for level, *values in accuracy_rows(fit.held_out):
        say(f"  {level:<10}" + "".join(f"{value:>13}" for value in values[:3]))
