"""`viterbio structure`."""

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
    from viterbio.annotate.structure import Structure
    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.cli.labelled import LabelWriter
    from viterbio.inference.results import Many
    from viterbio.model.hmm import HMM

_FORMATS = ("fasta", "tsv", "bed", "gff3")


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
@options.scheduler
def structure(
    seqs: str | None,
    sequence: str | None,
    confidence: bool,
    model_names: tuple[str, ...],
    format_name: str | None,
    output: str,
    threads: int | None,
    executor: Executor,
) -> None:
    """Predict helix (H), strand (E) and coil (C) in proteins.

    \b
    Examples:
      viterbio structure proteins.fa -o structure.fa
      viterbio structure -s MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIF --confidence
    """
    import viterbio
    from viterbio.annotate.structure import LABELS, checked_models
    from viterbio.cli.options import read_batches
    from viterbio.cli.labelled import LabelWriter
    from viterbio.inference.spreading import batch_size, spread_batches
    from viterbio.formats.tsv import format_line
    from viterbio.sequences.alphabet import PROTEIN

    if confidence and format_name not in (None, "tsv"):
        raise click.UsageError("--confidence writes TSV: leave out --format")
    format_name = choose_format("tsv" if confidence else format_name, output, _FORMATS)
    check_outputs(output, seqs, *model_names)
    models = checked_models([viterbio.load(name) for name in model_names] or None)
    writer = None if format_name == "tsv" else LabelWriter(LABELS, format_name)
    wordiness = 1 if writer else 80
    batches = read_batches(seqs, sequence, PROTEIN, batch_size(models[0], wordiness))
    header = format_line(["record", "start", "end", "residue", "label", "confidence", *LABELS])
    with working():
        chunks = spread_batches(
            partial(_predict, models, writer, threads), batches, threads, executor, wordiness
        )
        write_results(output, writer.whole(chunks) if writer else with_header(header, chunks))


def _predict(
    models: "list[HMM]", writer: "LabelWriter | None", threads: int | None, batch: "RecordBatch"
) -> Iterator[bytes]:
    from viterbio.annotate.structure import structures_of
    from viterbio.cli.labelled import Labelled
    from viterbio.engine.batch import Batch as Encoded
    from viterbio.inference.results import Many

    # Not the public function: whether a file is nucleotide is not for its last few records to decide.
    with batch.naming_errors():
        structures = Many([structures_of(Encoded(models[0], batch.sequences, threads), models)])
    return writer.format(Labelled(batch, structures.joined())) if writer else _rows(batch, structures)


def _rows(batch: "RecordBatch", structures: "Many[Structure]") -> Iterator[bytes]:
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
