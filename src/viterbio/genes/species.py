"""A trained gene model, and its file: JSON that holds only text and numbers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from viterbio.errors import ModelError
from viterbio.formats.output import write_file
from viterbio.formats.text import PathLike, name_input, open_text
from viterbio.genes.kernels.layout import (
    ACCEPTOR,
    DONOR,
    LAST_KIND,
    N_EXON_TYPES,
    N_WORDS,
    PAD,
    START,
    STOP,
    WORD,
)
from viterbio.genes.lattice import Sensors
from viterbio.genes.scores import KNOTS, Weights
from viterbio.genes.sites import Design, Feature, Signal, SiteModel
from viterbio.kernels.rings import Floats
from viterbio.model.checks import suggest

FORMAT = 1
N_GC_CLASSES = 4

_KIND = "viterbio species"
_DATA = Path(__file__).parent.parent / "data" / "species"
_SIGNALS = {"start": START, "acceptor": ACCEPTOR, "donor": DONOR, "stop": STOP}
_WEIGHT_SHAPES = (
    *[(LAST_KIND + 1, N_GC_CLASSES), (LAST_KIND + 1, 3)],
    *[(N_EXON_TYPES, len(KNOTS))] * 2,
    *[(len(KNOTS),)] * 2,
    *[(3,), (1,), (2,)],
)


@dataclass(frozen=True, eq=False, repr=False)
class Species:
    """Get one from `load_species` or `train_species`. `mask_penalty` is its default for `predict_genes`."""

    name: str
    description: str
    genetic_code: int
    mask_penalty: float
    sensors: Sensors
    weights: Weights

    @property
    def amino_acids(self) -> str:
        return self.sensors.amino_acids

    def __repr__(self) -> str:
        return f"<Species {self.name!r}: genetic code {self.genetic_code}>"


def built_in_species() -> list[str]:
    return sorted(path.stem for path in _DATA.glob("*.json"))


def load_species(name_or_path: PathLike) -> Species:
    """Return the built-in species of this name, or the one in this file."""
    source = name_input(name_or_path)
    try:
        with open_text(
            _DATA / f"{source}.json" if name_or_path in built_in_species() else name_or_path
        ) as stream:
            opening = stream.read(64)  # Not the whole of a genome that was given by mistake.
            document = json.loads(opening + stream.read()) if opening.lstrip().startswith("{") else {}
        if document.get("kind") != _KIND:
            raise ModelError("this is not a species file. `viterbio genes train` makes one")
        if document["format"] > FORMAT:
            raise ModelError(
                f"the file has format {document['format']}, and this viterbio reads {FORMAT}: upgrade"
            )
        return _parse(document)
    except FileNotFoundError:
        hint = suggest(source, built_in_species())
        raise ModelError(f"{source} is neither a file nor a built-in species. {hint}") from None
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ModelError(f"{source}: the species file is damaged ({type(error).__name__}: {error})") from None


def save_species(species: Species, path: PathLike) -> None:
    write_file(path, [format_species(species)])


def format_species(species: Species) -> bytes:
    def site_model(model: SiteModel) -> dict[str, Any]:
        return {"features": model.design.features, "weights": [*map(float, model.weights.astype(str))]}

    sensors = species.sensors
    document = {"kind": _KIND, "format": FORMAT, "name": species.name, "description": species.description}
    document |= {"genetic_code": species.genetic_code, "amino_acids": sensors.amino_acids}
    document |= {"mask_penalty": species.mask_penalty, "gc_classes": sensors.gc_classes.tolist()}
    document |= {name: part.tolist() for name, part in species.weights._asdict().items()}
    for name, kind in _SIGNALS.items():
        quick, wide, least, prior = sensors.signals[kind]
        document[name] = {
            "least": least,
            "prior": prior,
            "quick": site_model(quick),
            "wide": site_model(wide),
        }
    document["content"] = sensors.content.ravel().tolist()
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in document.items()
    )
    return ("{" + ",\n".join(lines) + "}\n").encode()


def _parse(document: dict[str, Any]) -> Species:
    signals = {
        kind: Signal(
            _site_model(document[name]["quick"]),
            _site_model(document[name]["wide"]),
            *_numbers([document[name]["least"], document[name]["prior"]], name, (2,)).tolist(),
        )
        for name, kind in _SIGNALS.items()
    }
    classes, letters = _numbers(document["gc_classes"], "gc_classes", (101,)), document["amino_acids"]
    if not np.isin(classes, range(N_GC_CLASSES)).all() or not isinstance(letters, str) or len(letters) != 64:
        raise ValueError("bad GC classes or amino acids")
    content = _numbers(document["content"], "content", (N_GC_CLASSES * N_WORDS * 4,))
    sensors = Sensors(letters, signals, classes.astype(np.uint8), content.reshape(-1, N_WORDS, 4))
    shapes = zip(Weights._fields, _WEIGHT_SHAPES, strict=True)
    weights = Weights(*(_numbers(document[name], name, shape) for name, shape in shapes))
    texts = str(document["name"]), str(document["description"])
    return Species(*texts, int(document["genetic_code"]), float(document["mask_penalty"]), sensors, weights)


def _site_model(document: dict[str, Any]) -> SiteModel:
    features = [Feature(int(a), int(b), int(c), bool(d), float(e)) for a, b, c, d, e in document["features"]]
    if not all(
        1 <= size <= WORD and -PAD < start <= end - size < PAD - size for size, start, end, *_ in features
    ):
        raise ValueError("a site model's words are too long, or too far from the site")
    design = Design(features)
    return SiteModel(design, _numbers(document["weights"], "weights", (design.n_weights,)).astype(np.float32))


def _numbers(values: Any, name: str, shape: tuple[int, ...]) -> Floats:
    array = np.array(values, np.float64)
    if array.shape != shape or not (np.abs(array) < 1e6).all():
        raise ValueError(f"{name} must be finite numbers with the shape {shape}")
    return array
