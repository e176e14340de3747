"""Scoring sites whose context is ambiguous, or cut short by the end of a record."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np

from viterbio.genes.designs import NARROW
from viterbio.genes.kernels.layout import PAD, UNKNOWN
from viterbio.genes.kernels.scan import ANY_BASE, average_unknowns
from viterbio.genes.sites import Signal, SiteModel
from viterbio.genes.strands import Strand
from viterbio.runtime.arrays import Bytes, Floats, Longs
from viterbio.runtime.read_only import read_only
from viterbio.sequences.alphabet import COMPLEMENTS, DNA
from viterbio.sequences.kernels.translate import translate

# The weights of the built-in species' NARROW models, each under the `fingerprint` of its signal.
NARROW_FILE = Path(__file__).parent.parent / "data" / "narrow-sites.npz"

# How far a site with no flanks moves from the wide model's score to that of a model of its core alone.
_NARROW_SHARE, _QUICK_SHARE = 1.0, 0.5


class Context:
    """One strand of some letters, with PAD unknown bases added at each end. Any other byte reads as N."""

    def __init__(self, letters: Bytes, minus: bool) -> None:
        self.choices = np.full(len(letters) + 2 * PAD, ANY_BASE, np.uint8)
        translate(letters[::-1].copy() if minus else letters, _choices_of(minus), self.choices[PAD:-PAD])
        translate(self.choices, _codes_of_choices(), codes := np.empty_like(self.choices))
        self.strand, self.unknowns = Strand(codes, False), np.flatnonzero(codes == UNKNOWN)

    def find(self, kind: int, signal: Signal, candidates: Longs) -> tuple[Longs, Floats]:
        """Return what `signal.find` does, with each unknown base as the mean of all that it may be.

        The wide model's weights for the core are right only beside those for the flanks. So as the flanks
        go missing, a model of the core alone takes over.
        """
        positions = candidates.compress(self.score(signal.quick, candidates)[0] >= signal.least)
        scores, unknown = self.score(signal.wide, positions)
        cut, (core, share) = np.flatnonzero(unknown), _core_model(kind, signal)
        core_scores, in_core = self.score(core, positions[cut])
        flanks = max(np.ptp(signal.wide.design.reach) - np.ptp(core.design.reach), 1)
        scores[cut] += share * ((unknown[cut] - in_core) / flanks).clip(0, 1) * (core_scores - scores[cut])
        return positions.compress(passed := scores >= signal.least), scores.compress(passed)

    def score(self, model: SiteModel, positions: Longs) -> tuple[Floats, Longs]:
        """Return each site's score, and how many of the bases that it reads are unknown."""
        words, lookups, (start, end) = self.strand.words, model.design.lookups, model.design.reach
        scores = model.score(words, positions)
        return scores, average_unknowns(
            self.choices, self.unknowns, words, positions, start, end, lookups, model.weights, scores
        )


def fingerprint(signal: Signal) -> str:
    """Return a name that changes when the signal is trained again, whatever its species is called."""
    return f"{zlib.crc32(signal.wide.weights.astype('<f4').tobytes()):08x}"


def _core_model(kind: int, signal: Signal) -> tuple[SiteModel, float]:
    """Return a model of the site's core, and its share. A species file has only the quick one."""
    narrow = _narrow_model(kind, fingerprint(signal))
    return (narrow, _NARROW_SHARE) if narrow else (signal.quick, _QUICK_SHARE)


@cache
def _narrow_model(kind: int, name: str) -> SiteModel | None:
    with np.load(NARROW_FILE) as tables:
        if name not in tables or tables[name].shape != (NARROW[kind].n_weights,):
            return None
        return SiteModel(NARROW[kind], read_only(tables[name].astype(np.float32)))


@cache
def _choices_of(minus: bool) -> Bytes:
    """Return, for each byte, a bit for each base that it or its complement stands for."""
    bits = np.vstack([np.eye(len(DNA)), DNA.members]) @ 2 ** np.arange(len(DNA))
    table = np.full(257, ANY_BASE, np.uint8)
    for letter, code in DNA.codes.items():
        table[[ord(letter), ord(letter.upper())]] = bits[COMPLEMENTS[code] if minus else code]
    table[-1] = 255  # What `translate` takes for invalid.
    return table


@cache
def _codes_of_choices() -> Bytes:
    table = np.full(257, 255, np.uint8)
    table[: ANY_BASE + 1] = UNKNOWN
    table[2 ** np.arange(len(DNA))] = range(len(DNA))
    return table
