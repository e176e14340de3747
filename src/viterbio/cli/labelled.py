"""Writing a label for each symbol as BED, GFF3 or label FASTA."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from viterbio.cli.batches import Batch
from viterbio.cli.options import find_names
from viterbio.cli.results import with_header
from viterbio.formats import gff3
from viterbio.formats.bed import format_bed
from viterbio.formats.label_fasta import format_label_fasta, label_characters
from viterbio.formats.rows import Choices, Integers

WINDOW = 1 << 20  # Runs are found this many symbols at a time, as each may take 8-byte coordinates.


def format_labelled(
    batches: Iterable[Batch],
    label: Callable[[Batch], Integers],
    labels: Sequence[str],
    format_name: str,
    only: Sequence[str] = (),
) -> Iterator[bytes]:
    """Yield the output for all batches. `label(batch)` gives an index into `labels` for each position.

    Assembly gaps are unlabelled, and so, if `only` names some labels, are the others.
    """
    shown = sorted(set(find_names(only, labels, "--only"))) or list(range(len(labels)))
    shown_labels = [labels[code] for code in shown]
    if format_name == "fasta":
        label_characters(shown_labels)  # Refuses before any work is done.
    recode = np.full(len(labels), len(shown), np.min_scalar_type(len(shown)))
    recode[shown] = range(len(shown))

    def format_batch(batch: Batch) -> Iterator[bytes]:
        with batch.naming_errors():
            codes = label(batch).astype(np.min_scalar_type(len(labels)), copy=False)
        for first in range(0, len(codes), WINDOW) if only else ():
            codes[first : first + WINDOW] = recode.take(codes[first : first + WINDOW])
        for start, end in batch.gaps:
            codes[start:end] = len(shown)
        if format_name == "fasta":
            yield from format_label_fasta(batch.names, batch.offsets, codes, shown_labels)
            return
        format_runs = gff3.format_gff3 if format_name == "gff3" else format_bed
        for starts, ends in _runs(codes, batch.offsets):
            run_codes = codes[starts]
            kept = run_codes < len(shown)
            yield from format_runs(
                batch.locate(starts[kept], ends[kept]), Choices(shown_labels, run_codes[kept])
            )

    chunks = (chunk for batch in batches for chunk in format_batch(batch))
    return with_header(gff3.HEADER, chunks) if format_name == "gff3" else chunks


def _runs(codes: Integers, offsets: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Yield, a window at a time, the starts and ends of the runs of one code within one record."""
    run_start = 0
    for first in range(0, len(codes), WINDOW):
        window = codes[first : first + WINDOW + 1]
        is_last = np.zeros(WINDOW, bool)
        np.not_equal(window[:-1], window[1:], out=is_last[: len(window) - 1])
        low, high = offsets.searchsorted([first, first + WINDOW], "right")
        is_last[offsets[low:high] - first - 1] = True
        if len(ends := np.flatnonzero(is_last) + first + 1):
            yield np.append(run_start, ends[:-1]), ends
            run_start = ends[-1]
