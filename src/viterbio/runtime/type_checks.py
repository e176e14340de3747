"""Refusing an argument of the wrong kind, such as a model's name in place of the model."""

from collections.abc import Iterable
from typing import Any, TypeVar

from viterbio.errors import ViterbioError

_Wanted = TypeVar("_Wanted")

# By the class's name, so that no package has to be imported for its sake.
_SOURCES = {
    "HMM": "`load`, or from a profile with `profile_to_hmm`",
    "Profile": "`read_profiles` or `build_profile`",
    "Species": "`load_species`",
    "Gene": "`read_genes` or `predict_genes`",
    "Alignment": "`read_alignments` or `Alignment.from_rows`",
    "Architecture": "`scan_profiles`",
    "Counts": "`expected_counts`",
    "Fit": "`train`",
    "Structure": "`predict_structure`",
}


def require_type(value: object, wanted: type[_Wanted], what: str) -> _Wanted:
    """Return `value` if it is of this kind. `what` names it in the message."""
    if isinstance(value, wanted):
        return value
    name = wanted.__name__
    article = "an" if name[0] in "AEHIOU" else "a"
    advice = f": get one with {_SOURCES[name]}" if name in _SOURCES else ""
    raise ViterbioError(f"{what} must be {article} {name}, not {type(value).__name__}{advice}")


def require_each(values: Iterable[Any], wanted: type[_Wanted], what: str) -> list[_Wanted]:
    """Return `values` as a list, if all are of this kind."""
    if not isinstance(values, Iterable):
        raise ViterbioError(f"{what} must be a list or other iterable; put a single one in [ ]")
    return [require_type(value, wanted, f"each of {what}") for value in values]
