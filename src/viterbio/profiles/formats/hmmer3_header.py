"""The header of a profile in HMMER3 text: a tag and its value on each line."""

import math
from collections.abc import Iterator
from typing import Any

from viterbio.errors import FormatError
from viterbio.profiles.profile import MAX_NODES, Calibration, Profile, Statistics
from viterbio.sequences.alphabet import DNA, PROTEIN
from viterbio.sequences.cutoffs import CUTOFFS, Cutoffs, read_cutoff

# The tag that switches each annotation on, with its field of Profile, in the order of a node's line.
MARKS = {"CONS": "consensus", "RF": "reference", "MM": "mask", "CS": "structure"}
_MARKS_IN_VERSION = {
    "HMMER3/f": tuple(MARKS),
    "HMMER3/e": ("CONS", "RF", "CS"),
    **dict.fromkeys(("HMMER3/b", "HMMER3/c", "HMMER3/d"), ("RF", "CS")),
    "HMMER2.0": (),  # Its header is much the same.
}
_ALPHABETS = {"amino": PROTEIN, "dna": DNA, "rna": DNA, "nucleic": DNA}
_COUNTS = {"MAXL": "max_length", "NSEQ": "sequence_count", "CKSUM": "checksum"}
_SCORES = ("MSV", "VITERBI", "FORWARD")
_CONVERT = "Convert it with HMMER: hmmconvert FILE > new.hmm"


class Header:
    """What a header says: `values` for Profile, the number of `nodes`, and the annotations in `switched_on`.

    `marks` are the annotations for which a node's line has room, after its alignment column.
    """

    __slots__ = ("_statistics", "marks", "nodes", "switched_on", "values")

    def __init__(self, text: bytes, source: str, line: int) -> None:
        self.marks = check_version(text, source, line)
        self.nodes = 0
        self.switched_on: list[str] = []
        self.values: dict[str, Any] = {"notes": []}
        self._statistics: dict[str, Statistics] = {}
        cutoffs: dict[str, tuple[float, float]] = {}
        for number, entry in enumerate(text.decode(errors="replace").split("\n")[1:], line + 1):
            if words := entry.split(None, 1):
                tag, value = words[0], words[1].rstrip() if len(words) > 1 else ""
                try:
                    if tag in CUTOFFS:
                        cutoffs[tag] = read_cutoff(value)
                    else:
                        self._read(tag, value)
                except ValueError as error:
                    # Python's own wording, for a word that is no number, would not help.
                    reason = (
                        error if isinstance(error, FormatError) else f"{value!r} is not a value for {tag}"
                    )
                    raise FormatError(f"{source}, line {number}: {reason}") from None
        for tag, given in (
            ("NAME", "name" in self.values),
            ("LENG", self.nodes),
            ("ALPH", "rna" in self.values),
        ):
            if not given:
                raise FormatError(f"{source}, line {line}: the profile that starts here has no {tag} line")
        self.values.update(cutoffs=Cutoffs(cutoffs), notes=tuple(self.values["notes"]))
        if len(self._statistics) == len(_SCORES):
            self.values["calibration"] = Calibration(*map(self._statistics.__getitem__, _SCORES))
        elif self._statistics:
            raise FormatError(f"{source}, line {line}: the profile that starts here lacks a STATS line")

    def _read(self, tag: str, value: str) -> None:
        if tag in MARKS or tag == "MAP":
            if ("no", "yes").index(value.lower()):
                self.switched_on.append(tag)
        elif tag == "STATS":
            _, score, location, slope = value.upper().split()
            self._statistics[score] = statistics = Statistics(float(location), float(slope))
            if score not in _SCORES or not math.isfinite(sum(statistics)) or statistics.slope <= 0:
                raise ValueError
        elif tag in _COUNTS:
            self.values[_COUNTS[tag]] = int(value)
        elif tag in ("NAME", "ACC"):
            self.values["name" if tag == "NAME" else "accession"], *_ = value.split()
        elif tag == "DESC":
            self.values["description"] = value
        elif tag == "EFFN":
            self.values["effective_count"] = float(value)
        elif tag == "LENG":
            self.nodes = int(value)
            if not 0 < self.nodes <= MAX_NODES:
                raise FormatError(f"a profile has 1 to {MAX_NODES:,} nodes, not {self.nodes:,}")
        elif tag == "ALPH":
            if value.lower() not in _ALPHABETS:
                raise FormatError(f"the alphabet is {value!r}, and must be amino, DNA or RNA")
            self.values.update(alphabet=_ALPHABETS[value.lower()], rna=value.lower() == "rna")
        elif tag.startswith("HMMER") or tag == "COMPO" or tag[0].isdigit():
            raise FormatError("the line that starts with 'HMM' and names the symbols should have come by now")
        else:
            self.values["notes"].append((tag, value))


def check_version(text: bytes, source: str, line: int) -> tuple[str, ...]:
    """Return the annotations that the format named at the start of `text` has, or say what is wrong."""
    version = text[:8].decode(errors="replace")
    if version in _MARKS_IN_VERSION:
        return _MARKS_IN_VERSION[version]
    if version.startswith("HMMER"):
        reason = (
            f"this is the format {version.strip()}, and HMMER2.0 and HMMER3/b to f can be read. {_CONVERT}"
        )
    elif source.endswith((".h3f", ".h3i", ".h3p")):
        reason = f"this part of a pressed library does not hold its profiles. Give {source[:-4]}"
    elif b"\0" in text[:100]:
        reason = "this is binary data or UTF-16 text. Give profiles in HMMER3 text, saved as UTF-8"
    elif text.startswith((b">", b"# STOCK", b"CLUSTAL")):
        reason = (
            "this file holds sequences, not profiles. Check the order of the arguments, "
            "or make a profile with 'viterbio profile build'"
        )
    else:
        shown = text[:30].decode(errors="replace").partition("\n")[0].strip()
        reason = f"a profile starts with 'HMMER3/f', not with {shown!r}"
    raise FormatError(f"{source}, line {line}: {reason}")


def format_header(profile: Profile) -> Iterator[str]:
    """Yield the lines, in HMMER's order."""
    protein = profile.alphabet == PROTEIN
    entries: list[tuple[str, object]] = [
        ("NAME", profile.name),
        ("ACC", profile.accession or None),
        ("DESC", profile.description or None),
        ("LENG", len(profile)),
        ("MAXL", profile.max_length),
        ("ALPH", "amino" if protein else "RNA" if profile.rna else "DNA"),
        *((tag, "yes" if getattr(profile, MARKS[tag]) else "no") for tag in ("RF", "MM", "CONS", "CS")),
        ("MAP", "no" if profile.columns is None else "yes"),
        *profile.notes,
        ("NSEQ", profile.sequence_count),
        ("EFFN", None if profile.effective_count is None else f"{profile.effective_count:f}"),
        ("CKSUM", profile.checksum),
    ]
    for tag in CUTOFFS:
        if pair := profile.cutoffs.get(tag):
            scores = pair if protein or pair[0] != pair[1] else pair[:1]
            entries.append((tag, " ".join(f"{x:.2f}" if round(x, 2) == x else f"{x:g}" for x in scores)))
    for score, (location, slope) in zip(_SCORES, profile.calibration or (), strict=False):
        entries.append(("STATS", f"LOCAL {score:<8} {location:8.4f} {slope:8.5f}"))
    yield "HMMER3/f [viterbio]"
    yield from (f"{tag:<5} {value}" for tag, value in entries if value is not None)
