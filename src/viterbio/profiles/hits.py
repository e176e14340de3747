"""What a search finds. Coordinates are 0-based and half-open, and count along the target as it was given."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The steps of an alignment.
MATCH, INSERT, DELETE = range(3)


class Family(NamedTuple):
    """What a hit keeps of its profile. `number` counts the profiles from 0."""

    number: int
    name: str
    accession: str
    description: str
    length: int
    consensus: str
    cutoffs: Mapping[str, tuple[float, float]]
    structure: str = ""
    mask: str = ""
    reference: str = ""


class Target(NamedTuple):
    """What a hit keeps of its sequence. `number` counts the sequences from 0."""

    number: int
    name: str
    description: str
    length: int


class ReadingFrame(NamedTuple):
    """The bases of a stop-to-stop frame, without the stops, and how many frames its record has."""

    start: int
    end: int
    n_in_record: int


class Trace(NamedTuple):
    """An alignment, in the profile's direction. The arrays have an entry for each step."""

    residues: str  # of the match and insert steps
    steps: NDArray[np.uint8]
    posteriors: NDArray[np.float32]
    favoured: NDArray[np.bool_]  # a match whose residue scores above zero


@dataclass(slots=True, eq=False)
class Domain:
    """One copy of a family. `start` to `end` is aligned to the nodes `node_start` to `node_end`.

    `log_p` is the natural log of the chance that one random sequence scores as well, and `accuracy` the mean
    posterior of the envelope's residues, each in the state that the alignment gives it.
    """

    start: int
    end: int
    node_start: int
    node_end: int
    envelope_start: int
    envelope_end: int
    score_bits: float
    bias_bits: float
    log_p: float
    accuracy: float
    trace: Trace
    evalue: float = math.nan
    conditional_evalue: float = math.nan
    reported: bool = True
    included: bool = False

    def __repr__(self) -> str:
        nodes = f"nodes {self.node_start}:{self.node_end}"
        return f"<Domain {self.start}:{self.end} at {nodes}, {self.score_bits:.1f} bits, E {self.evalue:.2g}>"


class Regions(NamedTuple):
    """How the domains were found: the columns exp, reg, clu, ov and env of HMMER's table."""

    expected: float
    regions: int
    clustered: int
    overlaps: int
    envelopes: int


@dataclass(slots=True, eq=False)
class Hit:
    """A sequence that resembles a profile. `strand` is "+" or "-" for nucleotides, and "." for proteins.

    The hit of a nucleotide profile `is_locus`: it has one domain, whose scores are its own, and its `log_p`
    is the log of the number of such hits that a megabase gives by chance.
    In a translated search, the hit lies in one `frame` of its target, and all positions count bases.
    """

    profile: Family
    target: Target
    strand: str
    score_bits: float
    bias_bits: float
    log_p: float
    regions: Regions
    domains: list[Domain]
    evalue: float = math.nan
    included: bool = False
    is_locus: bool = False
    frame: ReadingFrame | None = None

    def __repr__(self) -> str:
        spans = ", ".join(f"{domain.start}:{domain.end}" for domain in self.domains)
        names = f"{self.profile.name!r} in {self.target.name!r}"
        return f"<Hit {names} at {spans}: {self.score_bits:.1f} bits, E {self.evalue:.2g}>"
