"""Reading labels for records."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from viterbio.errors import FormatError, ViterbioError
from viterbio.formats import reading_progress
from viterbio.formats.labels.label_names import LabelNames
from viterbio.formats.labels.opening import read_annotation
from viterbio.formats.sequences.given import SequencesLike, is_path, sequences_in
from viterbio.formats.text import PathLike
from viterbio.sequences.alphabet import Alphabet
from viterbio.sequences.labelling import Labelling
from viterbio.sequences.layout import Layout
from viterbio.sequences.record import name_of, unwrap


def read_labels(
    path: PathLike,
    records: SequencesLike | None = None,
    *,
    label_names: Sequence[str] | None = None,
    background: str | None = None,
    features: Mapping[str, str] | None = None,
    interval_label: str | None = None,
    skip_unmatched: bool = False,
) -> dict[str, Labelling]:
    """Return the labelling of each record, by name, from BED, GFF3 or a FASTA of label strings.

    Parameters
    ----------
    records
        A file of sequences, records, or a mapping from names to sequences or lengths. The result is in their
        order. Only label FASTA can do without them.
    label_names
        The labels that the file may use, such as `model.label_names`; by default, any.
    background
        The label of positions that no interval covers, or "?" for unknown. Assembly gaps need none.
    features
        For GFF3, the label of each feature type, in order of priority.
    interval_label
        The label of every interval, whatever its name.
    skip_unmatched
        Whether the file may label records that are not among `records`.
    """
    labels = LabelNames(label_names or (), open_ended=label_names is None)
    annotation = read_annotation(os.fspath(path), labels, background, features, interval_label)
    if records is None:
        if not annotation.has_lengths:
            raise FormatError(f"{annotation.source} does not say how long its records are: pass `records`")
        records = annotation.lengths()
    layout = read_layout(records)
    labellings = annotation.labellings(layout)
    annotation.check_all_fitted(skip_unmatched)
    return dict(zip(layout.records, labellings, strict=True))


def read_layout(sequences: SequencesLike, alphabet: Alphabet | None = None) -> Layout:
    """Return the names, lengths and assembly gaps of sequences. A mapping may give lengths alone."""

    def named(record: Any) -> tuple[str, Any]:
        if (name := name_of(record)) is None:
            raise ViterbioError(
                "labels are matched to records by name: give a file, records, "
                "or a dict from names to sequences or lengths"
            )
        letters = unwrap(record)
        return name, bytes(letters) if hasattr(letters, "__bytes__") else letters

    with reading_progress.reading():
        given = sequences_in(sequences, alphabet.letters if alphabet else ())
        if not is_path(sequences):
            return Layout.of(map(named, given))
        if alphabet and alphabet.separator:
            return Layout.of({record.name: len(record.sequence.split()) for record in given})
        return Layout.of((record.name, record.sequence) for record in given)
