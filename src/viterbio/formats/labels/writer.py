"""Formatting a label for each symbol of a batch as BED, GFF3 or label FASTA."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.formats.labels import gff3
from viterbio.formats.labels.bed import format_bed
from viterbio.formats.labels.label_fasta import format_label_fasta, label_characters
from viterbio.formats.names import places_of
from viterbio.formats.rows import Choices
from viterbio.formats.sequences.batches import RecordBatch
from viterbio.formats.streamed import with_header
from viterbio.runtime.arrays import Integers
from viterbio.sequences.labelling import UNKNOWN_LABEL, Labelling

WINDOW = 1 << 20  # Runs are found this many symbols at a time, as each may take 8-byte coordinates.

# What tells apart the paths of one record: further BED columns, GFF3 attributes or more of a FASTA header.
_PATH_NOTES = {"bed": "{}\t{:.6f}", "gff3": ";path={};log_prob={:.6f}", "fasta": "_path{} log_prob={:.6f}"}


class Labelled(NamedTuple):
    """A batch, and the index of a label for each of its positions. The writer may overwrite `codes`."""

    batch: RecordBatch
    codes: Integers
    confidence: Callable[[Labelling], NDArray[np.float64]] | None = None  # of each run within a record
    paths: Sequence[tuple[int, float]] | None = None  # for each record, a path's number and log probability


class LabelWriter:
    """Formats results whose codes are places in `labels`, or one more for no label.

    Assembly gaps are unlabelled, and so, if `only` names some labels, are the others.
    """

    def __init__(self, labels: Sequence[str], format_name: str, only: str | Sequence[str] = ()) -> None:
        shown = sorted(set(places_of(only, labels)))
        self._shown, self._format_name = [labels[code] for code in shown], format_name
        if format_name == "fasta":
            label_characters(self._shown)  # Refuses before any work is done.
        self._recode = np.full(len(labels) + 1, len(shown), np.min_scalar_type(len(shown)))
        self._recode[shown] = range(len(shown))

    def whole(self, chunks: Iterable[bytes]) -> Iterable[bytes]:
        """Return the output, given all that `format` yields."""
        return with_header(gff3.HEADER, chunks) if self._format_name == "gff3" else chunks

    def format(self, result: Labelled) -> Iterator[bytes]:
        shown, recode, format_name = self._shown, self._recode, self._format_name
        batch, codes = result.batch, result.codes.astype(np.min_scalar_type(len(recode)), copy=False)
        for first in range(0, len(codes), WINDOW) if len(shown) + 1 < len(recode) else ():
            codes[first : first + WINDOW] = recode.take(codes[first : first + WINDOW])
        for start, end in batch.gaps:
            codes[start:end] = len(shown)
        notes = [_PATH_NOTES[format_name].format(*path) for path in result.paths or ()]
        if format_name == "fasta":
            headers = [*map(str.__add__, batch.names, notes)] or batch.names
            yield from format_label_fasta(headers, batch.offsets, codes, shown)
            return
        labelling = Labelling(codes, (*shown, UNKNOWN_LABEL))
        confidences, done = result.confidence(labelling) if result.confidence else None, 0
        format_runs = gff3.format_gff3 if format_name == "gff3" else format_bed
        for starts, ends in runs_in(codes, batch.offsets):
            run_codes = codes[starts]
            kept = run_codes < len(shown)
            yield from format_runs(
                batch.locate(starts[kept], ends[kept]),
                Choices(shown, run_codes[kept]),
                None if confidences is None else confidences[done : done + len(kept)][kept],
                Choices(notes, batch.offsets.searchsorted(starts[kept], "right") - 1) if notes else None,
            )
            done += len(kept)


def runs_in(codes: Integers, offsets: Integers) -> Iterator[tuple[Integers, Integers]]:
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
