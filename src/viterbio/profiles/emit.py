"""Sequences that a profile gives: random members of its family, and its consensus."""

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.inference.sampling import Sample, sample_many
from viterbio.profiles.align import Placed, assemble
from viterbio.profiles.conversion import profile_to_hmm
from viterbio.profiles.profile import Profile
from viterbio.runtime.arguments import Seed
from viterbio.runtime.type_checks import require_type
from viterbio.sequences.alignment import Alignment
from viterbio.sequences.alphabet import PROTEIN
from viterbio.sequences.record import Record


def emit_sequences(
    profile: Profile, n: int = 1, *, target_length: int | None = None, seed: Seed = None
) -> list[Record]:
    """Draw `n` sequences from `profile_to_hmm(profile, target_length)`, named NAME-sample1 and so on."""
    samples = sample_many(profile_to_hmm(profile, target_length), n, seed=seed)
    return [_as_record(profile, number, sample) for number, sample in enumerate(samples, 1)]


def emit_alignment(profile: Profile, n: int = 1, *, seed: Seed = None) -> Alignment:
    """Return what `emit_sequences` draws from the same seed, aligned by the paths that emitted it."""
    model = profile_to_hmm(profile)
    place_of = np.array([2 * int(state[1:] or 0) - (state[0] == "M") for state in model.states], np.int32)
    samples = enumerate(sample_many(model, n, seed=seed), 1)
    placed = [Placed(_as_record(profile, number, one), place_of[one.path.states]) for number, one in samples]
    return assemble(placed, len(profile))


def consensus_sequence(profile: Profile, *, min_known: float = 0.0, min_upper: float = 0.0) -> Record:
    """Return the likeliest residue of each node, named NAME-consensus.

    It is X or N at a masked node and if its probability is under `min_known`, and in lower case if that is
    under `min_upper`.
    """
    require_type(profile, Profile, "the profile")
    if not (0 <= min_known <= 1 and 0 <= min_upper <= 1):
        raise ViterbioError("the least probabilities of a consensus must be from 0 to 1")
    shares, unknown = profile.match.max(axis=1), "X" if profile.alphabet == PROTEIN else "N"
    letters = np.array(list(profile.symbols))[profile.match.argmax(axis=1)]
    letters = np.where(shares >= min_upper, letters, np.strings.lower(letters))
    letters[shares < min_known] = unknown.lower()
    letters[[node for node, mark in enumerate(profile.mask) if mark == "m"]] = unknown
    return Record(f"{profile.name}-consensus", "", "".join(letters).encode())


def _as_record(profile: Profile, number: int, sample: Sample) -> Record:
    letters = sample.sequence.replace("T", "U") if profile.rna else sample.sequence
    return Record(f"{profile.name}-sample{number}", "", letters.encode())
