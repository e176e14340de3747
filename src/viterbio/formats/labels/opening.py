"""Opening a file of labels in any of the formats, told apart by the first line."""

from collections.abc import Mapping
from itertools import chain

from viterbio.errors import FormatError
from viterbio.formats import reading_progress
from viterbio.formats.labels import bed, gff3
from viterbio.formats.labels.annotation import Annotation
from viterbio.formats.labels.interval_labels import collect_intervals
from viterbio.formats.labels.interval_table import Remarks, in_blocks
from viterbio.formats.labels.label_fasta import read_label_fasta
from viterbio.formats.labels.label_names import LabelNames
from viterbio.formats.sequences.fasta import BLOCK_SIZE
from viterbio.formats.text import name_input, open_text


def read_annotation(
    path: str | None,
    labels: LabelNames,
    background: str | None,
    features: Mapping[str, str] | None,
    interval_label: str | None,
) -> Annotation:
    """Return the labels of a file, to be fitted to records later. `labels` gains those that are new."""
    if path is None:
        raise FormatError("the labels need a path")
    source = name_input(path)
    features = {kind: labels.match_option(one, "--feature") for kind, one in (features or {}).items()}
    if interval_label is not None:
        interval_label = labels.match_option(interval_label, "--interval-label")
    if background is not None:
        background = labels.match_option(background, "--background")
    with reading_progress.reading(), open_text(path) as stream:
        number, is_gff3, remarks, above = 1, False, Remarks(), ""
        while (line := stream.readline(BLOCK_SIZE)) and _precedes_labels(line):
            bed.note_comment(line, number, remarks)
            above = line
            number, is_gff3 = number + 1, is_gff3 or line.startswith("##gff-version")
        if line.lstrip().startswith(">") and not is_gff3:
            return read_label_fasta(line.lstrip(), stream, source, labels, background)
        if is_gff3 or gff3.is_feature(line):
            lines = enumerate(chain([line], stream), number)
            blocks = in_blocks(gff3.read_gff3(lines, source, remarks, features, interval_label))
        else:
            bed.refuse_row_names(above, line, source, number)
            blocks = bed.read_bed(line, stream, source, number, remarks, interval_label)
        return collect_intervals(blocks, remarks, source, labels, background)


def _precedes_labels(line: str) -> bool:
    if line.lstrip().startswith("#"):
        return True
    if line.lstrip().startswith(">") or gff3.is_feature(line) or bed.is_interval(line):
        return False
    return line.startswith(";") or bed.is_preamble(line)
