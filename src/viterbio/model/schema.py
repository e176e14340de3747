"""The keys of a model file, the values that each may hold, and what to say when one is wrong."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from viterbio.errors import ModelError, suggest
from viterbio.model.checks import MAX_PROBABILITY
from viterbio.model.hmm import Method
from viterbio.model.toml_text import toml_key

FORMAT = 1

Probability: TypeAlias = Annotated[float, Field(ge=0, le=MAX_PROBABILITY, allow_inf_nan=False)]
Row: TypeAlias = dict[str, Probability]


class StateTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    label: str | None = None
    start: Probability = 0.0
    emit: Row | None = None
    emit_after: dict[str, Row] = Field(default_factory=dict)
    next: Row = Field(default_factory=dict)
    end: Probability = 0.0


class ModelDocument(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    format: Annotated[int, Field(ge=1)]
    name: str | None = None
    description: str = ""
    alphabet: str | list[str]
    missing: str | None = None
    method: Method | None = None
    normalize: bool = True
    training: dict[str, bool | int | float | str] = Field(default_factory=dict)
    tied: dict[str, list[list[str]]] = Field(default_factory=dict)
    frozen: dict[str, list[str]] = Field(default_factory=dict)
    states: dict[str, StateTable]


_REQUIRED = {
    "format": f"format = {FORMAT}",
    "alphabet": 'alphabet = "dna"',
    "states": "a [states.NAME] table for each state",
}
_EXPECTED = {
    "format": str(FORMAT),
    "alphabet": '"dna", "protein" or a list of symbols in quotes',
    "training": "text, a number, true or false",
    "tied": 'a list of groups of states in quotes, such as [["A", "B"]]',
    "frozen": 'a list of states in quotes, such as ["A", "B"]',
}


def validate(values: Mapping[str, Any]) -> ModelDocument:
    """Return parsed TOML as a document, or raise for its first fault."""
    if isinstance(version := values.get("format"), int) and version > FORMAT:
        raise ModelError(
            f"the file has format {version}, and this viterbio reads format {FORMAT}: upgrade viterbio"
        )
    try:
        return ModelDocument.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the more useful to hear about.
        raise _explain(min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")) from None


def fault_at(keys: Iterable[str], reason: str) -> ModelError:
    """Return an error about the value that `keys` lead to."""
    return ModelError(f"{'.'.join(map(toml_key, keys))}: {reason}")


def _explain(fault: Mapping[str, Any]) -> ModelError:
    keys, kind, value = [str(key) for key in fault["loc"]], fault["type"], fault["input"]
    if kind == "missing":
        return fault_at(keys, f"this key is required: add {_REQUIRED[keys[0]]}")
    if kind == "extra_forbidden":
        if len(keys) > 1 and keys[-1] in ModelDocument.model_fields:
            return fault_at(keys, "this key belongs at the top of the file, above the first table")
        known = (ModelDocument if len(keys) == 1 else StateTable).model_fields
        return fault_at(keys, f"unknown key. {suggest(keys[-1], known)}")
    if keys[0] in _EXPECTED and kind != "dict_type":
        # The rest of the location names the members of a union.
        return fault_at(
            keys[: 1 + (keys[0] in ("training", "tied", "frozen"))], f"must be {_EXPECTED[keys[0]]}"
        )
    if kind in ("float_type", "greater_than_equal", "less_than_equal", "finite_number"):
        hint = ". Put a name with a dot in quotes" if isinstance(value, dict) else ""
        return fault_at(keys, f"must be a number from 0 to 1, not {value!r}{hint}")
    if kind in ("dict_type", "model_type"):
        return fault_at(keys, "must be a table of names and values")
    return fault_at(keys, f"{fault['msg'].replace('Input should', 'must')}, not {value!r}")
