"""`viterbio structure`."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import click

from viterbio.cli import options
from viterbio.cli.results import protect_inputs, with_header, write_results
from viterbio.cli.terminal import working

if TYPE_CHECKING:
    from viterbio.annotate.structure import Structure
    from viterbio.cli.batches import Batch
    from viterbio.inference.results import Many

_FORMATS = {"fasta": options.LABEL_FORMATS["fasta"], "tsv": (".tsv",)} | options.LABEL_FORMATS


@click.command()
@options.sequences
@click.option("--confidence", is_flag=True, help="Write a row for each residue: the same as --format tsv.")
@click.option(
    "--model",
    "model_names",
    multiple=True,
    metavar="MODEL",
    help="Use another with labels H, E and C. May be repeated, to average several.",
)
@options.output_format(_FORMATS)
@options.output
@options.threads
def structure(
    seqs: str | None,
    sequence: str | None,
    confidence: bool,
    model_names: tuple[str, ...],
    format_name: str | None,
    output: str,
    threads: int | None,
) -> None:
    """Predict helix (H), strand (E) and coil (C) in proteins.

    \b
    Examples:
      viterbio structure proteins.fa -o structure.fa
      viterbio structure -s MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIF --confidence
    """
    import viterbio
    from viterbio.annotate.structure import LABELS
    from viterbio.cli.batches import read_batches
    from viterbio.cli.labelled import Labelled, format_labelled
    from viterbio.formats.tsv import format_line
    from viterbio.model.alphabet import PROTEIN

    if confidence and format_name not in (None, "tsv"):
        raise click.UsageError("--confidence writes TSV: leave out --format")
    format_name = "tsv" if confidence else options.choose_format(format_name, output, _FORMATS)
    protect_inputs(output, seqs, *model_names)
    models = [viterbio.load(name) for name in model_names] or None

    def predict(batch: "Batch") -> "Many[Structure]":
        with batch.naming_errors():
            return viterbio.predict_structure_many(batch.sequences, models=models, threads=threads)

    batches = read_batches(seqs, sequence, PROTEIN)
    if format_name == "tsv":
        header = format_line(["record", "start", "end", "residue", "label", "confidence", *LABELS])
        chunks = with_header(header, chain.from_iterable(_rows(batch, predict(batch)) for batch in batches))
    else:
        chunks = format_labelled(
            (Labelled(batch, predict(batch).joined()) for batch in batches), LABELS, format_name
        )
    with working():
        write_results(output, chunks)


def _rows(batch: "Batch", structures: "Many[Structure]") -> Iterator[bytes]:
    import numpy as np

    from viterbio.annotate.structure import LABELS, Structure
    from viterbio.formats import tsv
    from viterbio.formats.rows import Choices, format_rows

    whole = Structure(structures.joined(), LABELS, np.concatenate([one.posteriors for one in structures]))
    records, starts, ends = batch.locate(np.arange(len(whole)), np.arange(1, len(whole) + 1))
    letters = np.frombuffer(batch.joined().replace(b"\n", b"").upper(), np.uint8)
    return format_rows(
        Choices([*map(tsv.escape, records.texts)], records.codes),
        starts,
        ends,
        Choices([*map(chr, range(128))], letters),
        Choices(LABELS, whole.codes),
        whole.confidence,
        whole.posteriors,
    )
