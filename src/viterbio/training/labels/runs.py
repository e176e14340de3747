"""Whatever callers pass as the labels of some sequences, turned into runs."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.sequences.labelling import Labelling
from viterbio.sequences.layout import Runs

# A list or mapping with a `Labelling`, a str or a list of names for each sequence; or one Labelling or str.
Labellings: TypeAlias = Any


def as_runs(labellings: Labellings) -> Runs:
    """Return the segments of all the sequences, end to end."""
    if isinstance(labellings, Runs):
        return labellings
    if isinstance(labellings, str) or not isinstance(labellings, Iterable):
        labellings = [labellings]
    each = [*map(_as_labelling, labellings.values() if isinstance(labellings, Mapping) else labellings)]
    name_lists = dict.fromkeys(one.names for one in each)
    names = tuple(dict.fromkeys(name for name_list in name_lists for name in name_list))
    code_of = {name: code for code, name in enumerate(names)}
    dtype = np.min_scalar_type(len(names))
    recode = {given: np.array([*map(code_of.get, given)], dtype) for given in name_lists}
    parts = [one.codes if one.names == names else recode[one.names][one.codes] for one in each]
    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int64)
    return Runs.of_codes(np.concatenate([np.empty(0, dtype), *parts]), names, offsets)


def _as_labelling(labels: Any) -> Labelling:
    if hasattr(labels, "labelling"):  # A `StatePath`.
        labels = labels.labelling()
    if isinstance(labels, Labelling):
        return Labelling(labels.checked_codes(), tuple(labels.names))
    if not isinstance(labels, Collection):
        raise ViterbioError(
            f"labels must be a Labelling, a str or a list of names, not {type(labels).__name__}"
        )
    code_of = {name: code for code, name in enumerate(sorted(set(labels)))}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.min_scalar_type(len(code_of)), len(labels))
    return Labelling(codes, tuple(map(str, code_of)))
