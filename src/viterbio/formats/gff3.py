"""GFF3: 1-based, closed intervals, with reserved characters percent-encoded."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import FormatError, ViterbioWarning, suggest
from viterbio.formats.interval_table import MOST_DIGITS, Interval
from viterbio.formats.rows import Choices, Intervals, format_rows
from viterbio.formats.text import BYTE_ORDER_MARK

HEADER = b"##gff-version 3\n"

SOURCE, _TYPE = "viterbio", "region"
_NAME = re.compile(r"(?:^|;)\s*Name=([^;]+)")
_RESERVED_IN_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_RESERVED_IN_VALUE = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def format_gff3(
    intervals: Intervals,
    names: Choices,
    probabilities: NDArray[np.float64] | None = None,
    attributes: Choices | None = None,
) -> Iterator[bytes]:
    """Yield a `region` feature for each interval. `HEADER` goes once before them all.

    `probabilities` become scores. Each text of `attributes` is ready to follow the name, as in ";path=1".
    """
    records, starts, ends = intervals
    before = [f"{_escape(record, _RESERVED_IN_SEQID)}\t{SOURCE}\t{_TYPE}" for record in records.texts]
    no_score, scores = (".\t", []) if probabilities is None else ("", [probabilities])
    after = [f"{no_score}.\t.\tName={_escape(name, _RESERVED_IN_VALUE)}" for name in names.texts]
    columns: list[Choices | NDArray[Any]] = [Choices(before, records.codes), starts + 1, ends, *scores]
    columns.append(Choices(after, names.codes))
    if attributes is None:
        return format_rows(*columns)
    return (chunk.replace(b"\t;", b";") for chunk in format_rows(*columns, attributes))


def format_feature(
    record: str,
    kind: str,
    start: int,
    end: int,
    score: str,
    strand: str,
    attributes: Mapping[str, str],
    phase: str = ".",
) -> str:
    """Return the line of a feature at the 0-based `start` to `end`. Empty attributes are left out."""
    pairs = ";".join(f"{tag}={_escape(text, _RESERVED_IN_VALUE)}" for tag, text in attributes.items() if text)
    seqid = _escape(record, _RESERVED_IN_SEQID)
    return f"{seqid}\t{SOURCE}\t{kind}\t{start + 1}\t{end}\t{score}\t{strand}\t{phase}\t{pairs}\n"


def is_feature(line: str) -> bool:
    """Return whether a line is laid out as GFF3 and not as BED."""
    fields = _split(line)
    return len(fields) >= 5 and fields[3].isdecimal() and fields[4].isdecimal() and not fields[2].isdecimal()


def read_gff3(
    lines: Iterable[tuple[int, str]], source: str, features: Mapping[str, str], label: str | None = None
) -> Iterator[Interval]:
    """Yield the intervals of numbered lines.

    `features` maps types to labels in order of priority, and other types are left out. Without it, each
    feature has `label`, or else must be a `region` with its label as its `Name`, as `format_gff3` writes.
    """
    wanted = {kind.lower(): (target, rank) for rank, (kind, target) in enumerate(features.items())}
    kinds: set[str] = set()
    has_regions = False
    for number, (record, program, kind, first, last, *rest) in read_features(lines, source):
        kinds.add(kind)
        if kind.lower() in wanted:
            name, rank = wanted[kind.lower()]
        elif wanted and (program, kind) != (SOURCE, _TYPE):
            continue  # Other programs' regions are whole chromosomes.
        elif label:
            name, rank = label, len(wanted)
        elif kind == _TYPE and (named := _NAME.search("".join(rest[3:]))):
            name, rank, has_regions = unquote(named[1].strip()), len(wanted), True
        else:
            raise FormatError(
                f"{source}, line {number}: which label is a feature of type {kind!r}? Map types to labels "
                f"in order of priority, as in --feature {kind}=LABEL"
            )
        yield number, unquote(record), int(first) - 1, int(last), name, rank
    if not has_regions:
        _check_types(features, kinds, source)


def read_features(lines: Iterable[tuple[int, str]], source: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the columns of each feature among numbered lines of GFF3 or GTF."""
    for number, line in lines:
        line = line.removeprefix(BYTE_ORDER_MARK).strip()
        if line.startswith(("##FASTA", ">")):
            return
        if not line or line.startswith(("#", "track ", "browser ")):
            continue
        fields = _split(line)
        if len(fields) < 5 or not (fields[3].isdecimal() and fields[4].isdecimal()):
            raise FormatError(
                f"{source}, line {number}: {line[:60]!r} is not GFF3, which has nine columns with tabs "
                "between, and whole numbers in the fourth and fifth"
            )
        if len(fields[3]) > MOST_DIGITS or len(fields[4]) > MOST_DIGITS:
            raise FormatError(f"{source}, line {number}: the feature lies outside any sequence")
        yield number, fields


def _split(line: str) -> list[str]:
    fields = line.split("\t")
    return [field.strip() for field in fields] if len(fields) >= 8 else line.split(None, 8)


def _check_types(wanted: Collection[str], present: Collection[str], source: str) -> None:
    folded = {kind.lower() for kind in present}
    absent = [kind for kind in wanted if kind.lower() not in folded]
    for kind in absent if present else ():
        message = f"{source} has no feature of type {kind!r}. {suggest(kind, sorted(present))}"
        if len(absent) == len(wanted):
            raise FormatError(message)
        warnings.warn(message, ViterbioWarning, stacklevel=1)


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    # quote() never encodes a tilde, which a seqid may not hold.
    return reserved.sub(lambda match: quote(match[0], safe="").replace("~", "%7E"), text)
