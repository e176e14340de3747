"""For each profile, the sequences that resemble it: what `hmmsearch` finds."""

from itertools import groupby

from viterbio.formats.sequences.given import SequencesLike
from viterbio.profiles.fast import choose_stages
from viterbio.profiles.hits import Hit
from viterbio.profiles.pipeline import compare
from viterbio.profiles.queries import ProfilesLike, open_profiles
from viterbio.profiles.targets import EncodedTargets
from viterbio.profiles.thresholds import DEFAULTS, Thresholds, report
from viterbio.runtime.parallel import Executor


def search_profiles(
    profiles: ProfilesLike,
    targets: SequencesLike | EncodedTargets,
    *,
    thresholds: Thresholds = DEFAULTS,
    filters: bool = True,
    fast: bool = False,
    threads: int | None = None,
    executor: Executor = None,
) -> list[Hit]:
    """Return the reported hits, in the order of the profiles and for each of them best first.

    Parameters
    ----------
    profiles
        A file of HMMER3 profiles, a folder of .hmm files, one profile, or several.
    targets
        A file of sequences, several records or sequences, or a mapping from names to sequences.
    thresholds
        E-values count the sequences, unless this says otherwise.
    filters
        False scores every pair in full, which is slow and finds a few more weak hits.
    fast
        True looks only where a protein has a seed of the profile, which is faster and misses some weak hits.
    """
    comparison = compare(
        open_profiles(profiles, thresholds),
        targets,
        stages=choose_stages(filters, fast, thresholds),
        threads=threads,
        executor=executor,
    )
    return [
        hit
        for _, hits in groupby(comparison.hits, lambda hit: hit.profile.number)
        for hit in report(hits, comparison.n_targets, thresholds)
    ]
