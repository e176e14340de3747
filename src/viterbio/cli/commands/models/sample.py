"""`viterbio sample`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

import click

from viterbio.cli import options
from viterbio.cli.results import check_outputs, write_all_results
from viterbio.cli.terminal import working
from viterbio.errors import FormatError
from viterbio.formats.file_names import LABEL_FORMATS, check_ending, choose_format

if TYPE_CHECKING:
    from viterbio.cli.labelled import Labelled
    from viterbio.inference.results import Many
    from viterbio.inference.sampling import Sample
    from viterbio.model.hmm import HMM
    from viterbio.sequences.alphabet import Alphabet


@click.command()
@options.model
@click.option(
    "-n",
    "--count",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="How many sequences.  [default: 1]",
)
@click.option(
    "--length", type=click.IntRange(min=1), metavar="N", help="Their length.  [default: until the model ends]"
)
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Makes the result repeatable.")
@click.option("--paths", "paths_file", metavar="FILE", help="Write the paths here: BED, GFF3 or label FASTA.")
@click.option(
    "--by", type=options.choice("label", "state"), help="What the paths are written in.  [default: label]"
)
@click.option(
    "--format",
    "format_name",
    type=options.choice(*LABEL_FORMATS),
    help="The format of --paths.  [default: what its name suggests, else bed]",
)
@options.output
@options.threads
def sample(
    model_name: str,
    count: int,
    length: int | None,
    seed: int | None,
    paths_file: str | None,
    by: Literal["label", "state"] | None,
    format_name: str | None,
    output: str,
    threads: int | None,
) -> None:
    """Draw random sequences from a model, as FASTA.

    MODEL is a file or a built-in name. A model without an end needs --length.

    \b
    Examples:
      viterbio sample donor-toy -n 3 --seed 1
      viterbio sample gc-toy -n 100 --length 5000 -o sample.fa --paths truth.bed
    """
    if paths_file is None and (by or format_name):
        raise click.UsageError("--by and --format say how to write the paths: name their file with --paths")

    import numpy as np

    import viterbio
    from viterbio.cli.labelled import format_labelled

    check_outputs(output, model_name, others={"--paths": paths_file})
    check_ending(output, "fasta")
    paths_format = choose_format(format_name, paths_file or "-", LABEL_FORMATS)
    model = viterbio.load(model_name)
    for symbol in model.alphabet.symbols:
        if symbol[0] in ">;":
            raise FormatError(f"{model_name}: FASTA cannot hold the symbol {symbol!r}. Rename it")
    if seed is None:
        seed = int(np.random.default_rng().integers(2**63))

    def sequences() -> Iterator[bytes]:
        for headers, samples in _draw(model, count, length, seed, threads):
            yield from _format_sequences(model.alphabet, headers, (one.sequence for one in samples))

    contents: list[tuple[str, Iterable[bytes]]] = [(output, sequences())]
    if paths_file is not None:  # Drawing everything twice lets both files stream.
        results = (
            _labelled(model, *group, by == "state") for group in _draw(model, count, length, seed, threads)
        )
        names = model.states if by == "state" else model.label_names
        contents.append((paths_file, format_labelled(results, names, paths_format)))
    with working():
        write_all_results(contents)


def _draw(
    model: "HMM", count: int, length: int | None, seed: int, threads: int | None
) -> "Iterator[tuple[list[str], Many[Sample]]]":
    """Yield names and samples, a batch at a time."""
    import numpy as np

    from viterbio.formats.sequences.batches import BATCH_RECORDS, BATCH_SYMBOLS
    from viterbio.inference.sampling import sample_many

    generator, done, symbols = np.random.default_rng(seed), 0, 0
    while done < count:
        # Free lengths are known only from the samples so far, so batches grow gradually.
        size = BATCH_SYMBOLS // length if length else min(8 * done, BATCH_SYMBOLS * done // (symbols + 1))
        size = min(max(size, 1), BATCH_RECORDS, count - done)
        samples = sample_many(model, size, length, seed=generator, threads=threads)
        symbols += len(samples.joined())
        yield [f"sample{number + 1}" for number in range(done, done + size)], samples
        done += size


def _labelled(model: "HMM", names: list[str], samples: "Many[Sample]", by_state: bool) -> "Labelled":
    import numpy as np

    from viterbio.formats.sequences.batches import RecordBatch
    from viterbio.cli.labelled import Labelled
    from viterbio.inference.state_path import StatePath

    # Samples have no assembly gaps, so only their lengths matter here.
    batch = RecordBatch(None, model.alphabet, names, [*map(bytes, (np.diff(samples.bounds) - 1).tolist())])
    states = samples.joined()
    return Labelled(batch, states if by_state else StatePath(model, states, 0.0).labelling().codes)


def _format_sequences(alphabet: "Alphabet", names: list[str], sequences: Iterable[str]) -> Iterator[bytes]:
    from viterbio.formats.sequences.fasta import format_fasta

    records = zip(names, map(str.encode, sequences), strict=True)
    if all(len(symbol.encode()) == 1 for symbol in alphabet.letters):
        return format_fasta(records)
    # Lines of a fixed number of bytes would cut symbols in two.
    return iter([b"".join(b">%s\n%s\n" % (name.encode(), text) for name, text in records)])
