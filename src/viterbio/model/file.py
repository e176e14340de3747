"""Loading and saving models."""

from pathlib import Path

from viterbio.errors import ModelError, suggest
from viterbio.formats.file_names import check_ending, stem
from viterbio.formats.output import write_file
from viterbio.formats.text import PathLike, name_input, open_text
from viterbio.model.hmm import HMM
from viterbio.model.parse import parse_model
from viterbio.model.unparse import unparse_model
from viterbio.runtime.type_checks import require_type

_DATA = Path(__file__).parent.parent / "data"


def built_in_models() -> list[str]:
    """Return the names that `load` takes in place of a path."""
    return sorted(path.stem for path in _DATA.glob("*.toml"))


def locate(name_or_path: PathLike) -> PathLike:
    """Return the file of a model. A built-in name wins over a file of that name."""
    return _DATA / f"{name_or_path}.toml" if name_or_path in built_in_models() else name_or_path


def load(name_or_path: PathLike) -> HMM:
    """Return the built-in model of this name, or the model in this TOML file."""
    path, source = locate(name_or_path), name_input(name_or_path)
    try:
        with open_text(path) as stream:
            opening = stream.read(6)  # Not the whole of a genome that was given by mistake.
            if opening.startswith((">", "@", "LOCUS ")):
                raise ModelError(f"{source} holds sequences, not a model. The model comes first")
            text = opening + stream.read()
    except FileNotFoundError:
        hint = suggest(source, built_in_models())
        raise ModelError(f"{source} is neither a file nor a built-in model. {hint}") from None
    try:
        return parse_model(text, stem(path))
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from None


def save(model: HMM, path: PathLike) -> None:
    """Write `model` as TOML, from which `load` gives back exactly the same model."""
    check_ending(path, "toml")
    write_file(path, map(str.encode, unparse_model(require_type(model, HMM, "the model"))))
