"""Comparing profiles with targets: filters, then domains."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from viterbio.errors import ModelError
from viterbio.formats.sequences.given import SequencesLike
from viterbio.profiles.domains import Analyser
from viterbio.profiles.formats.hmmer3 import ProfileText
from viterbio.profiles.hits import Family, Hit
from viterbio.profiles.kernels.diagonals import pack
from viterbio.profiles.kernels.filters import FORWARD, STAGES, FilterThresholds, filter_targets
from viterbio.profiles.kernels.layout import BESTS, BYTES, SUMS
from viterbio.profiles.profile import Profile, Statistics
from viterbio.profiles.scoring import Scorer, as_targets
from viterbio.profiles.targets import TargetBlock, TargetWindows, read_blocks
from viterbio.runtime import parallel
from viterbio.runtime.arrays import Floats, Longs
from viterbio.runtime.parallel import Executor
from viterbio.runtime.shared import Shared
from viterbio.sequences.alphabet import Alphabet

# The P-values at which a target passes.
_MSV_P, _VITERBI_P, _FORWARD_P = 0.02, 1e-3, 1e-5

_LANES = BYTES, SUMS, BESTS
_TASK_CELLS = 2e9
_MOST_TASK_NODES = 5000
_FEW_BLOCKS, _FEW_NODES = 8, 200_000

_Numbered = tuple[int, Profile | ProfileText]


class Comparison(NamedTuple):
    """Every hit that passed the filters, by profile and target; and by stage, CPU time and pairs left."""

    hits: list[Hit]
    n_profiles: int
    n_targets: int
    seconds: dict[str, float]
    passed: dict[str, int]


class _Ledger:
    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.seconds: dict[str, float] = defaultdict(float)
        self.counts: Counter[str] = Counter()
        self.filters = np.zeros((2, len(STAGES)), np.int64)
        self._since = time.thread_time()

    def finish(self, stage: str, passed: int | None = None) -> None:
        before, self._since = self._since, time.thread_time()
        self.seconds[stage] += self._since - before
        if passed is not None:
            self.counts[stage] += passed


class _PackedBlock:
    def __init__(self, block: TargetBlock) -> None:
        self.windows = windows = TargetWindows(block)
        self.packed = pack(windows.codes, windows.starts, windows.lengths, np.argsort(-windows.lengths))
        self.arrays = as_targets(windows.codes, windows.starts, windows.lengths)


_Bundle = Shared[list[tuple[Family, Scorer]]]
_Pairing = tuple[_Bundle, Shared[_PackedBlock]]


def compare(
    profiles: Iterable[Profile | ProfileText],
    targets: SequencesLike,
    *,
    filters: bool = True,
    threads: int | None = None,
    executor: Executor = None,
) -> Comparison:
    """Compare each profile with each target. The larger side streams, unless both are large."""
    total, sizes = _Ledger(), Counter[str]()
    tasks = _tasks(iter(profiles), targets, sizes)
    for part in parallel.spread(partial(_run, filters=filters), tasks, threads, executor):
        total.hits += part.hits
        total.counts.update(part.counts)
        total.filters += part.filters
        for stage, seconds in part.seconds.items():
            total.seconds[stage] += seconds
    total.hits.sort(key=lambda hit: (hit.profile.number, hit.target.number))
    counts = dict(total.counts)
    if total.filters[1].any():
        shares = total.seconds.pop("filters") * total.filters[1] / total.filters[1].sum()
        total.seconds |= dict(zip(STAGES, shares.tolist(), strict=True))
        counts = dict(zip(STAGES, total.filters[0].tolist(), strict=True)) | counts
    return Comparison(total.hits, sizes["profiles"], sizes["targets"], dict(total.seconds), counts)


def _run(task: _Pairing, filters: bool) -> _Ledger:
    ledger, bundle = _Ledger(), task[0].get()
    ledger.finish("set up profiles")
    targets = task[1].get()
    ledger.finish("encode targets")
    for family, scorer in bundle:
        ledger.hits += _search(family, scorer, targets, filters, ledger)
    return ledger


def _tasks(
    profiles: Iterator[Profile | ProfileText], targets: SequencesLike, sizes: Counter[str]
) -> Iterator[_Pairing]:
    """Pair each bundle of profiles with each block of targets, and count both in `sizes`."""
    first = next(profiles, None)
    if first is None:
        return

    def share_block(block: TargetBlock) -> Shared[_PackedBlock]:
        sizes["targets"] += block.count_targets()
        return Shared(_PackedBlock, block)

    def share_bundle(members: list[_Numbered]) -> _Bundle:
        sizes["profiles"] += len(members)
        return Shared(_prepare, members)

    blocks = read_blocks(targets, first.alphabet)
    head = list(islice(blocks, _FEW_BLOCKS))
    size = len(head[0].codes) if head else 0
    nodes = int(min(_TASK_CELLS / (size + 1), _MOST_TASK_NODES))
    numbered = _numbered(chain([first], profiles), first.alphabet)
    bundles: Iterator[_Bundle] = map(share_bundle, parallel.gather(numbered, lambda one: len(one[1]), nodes))
    encoded = map(share_block, chain(head, blocks))
    if len(head) == _FEW_BLOCKS:
        few = list(islice(bundles, _FEW_NODES // max(nodes, 1000)))
        if len(few) < _FEW_NODES // max(nodes, 1000):
            yield from ((bundle, block) for block in encoded for bundle in few)
            return
        bundles = chain(few, bundles)
    kept = list(encoded)
    yield from ((bundle, block) for bundle in bundles for block in kept)


def _numbered(profiles: Iterable[Profile | ProfileText], alphabet: Alphabet) -> Iterator[_Numbered]:
    for number, profile in enumerate(profiles):
        if profile.alphabet is not alphabet and profile.alphabet != alphabet:
            raise ModelError(
                f"profile {profile.name!r} is for {profile.alphabet.name}, and those before it for "
                f"{alphabet.name}: search with each kind separately"
            )
        yield number, profile


def _prepare(members: list[_Numbered]) -> list[tuple[Family, Scorer]]:
    prepared = []
    for number, given in members:
        profile = given.parse() if isinstance(given, ProfileText) else given
        if profile.calibration is None:
            raise ModelError(
                f"profile {profile.name!r} has no STATS lines, which E-values need: build it again"
            )
        texts = profile.name, profile.accession, profile.description
        family = Family(number, *texts, len(profile), profile.consensus, dict(profile.cutoffs))
        prepared.append((family, Scorer(profile)))
    return prepared


def _search(
    family: Family, scorer: Scorer, targets: _PackedBlock, filters: bool, ledger: _Ledger
) -> list[Hit]:
    windows, hits = targets.windows, []
    if filters:
        chosen, scores = _filter(scorer, targets, ledger)
    else:
        chosen, scores = np.arange(len(windows)), scorer.scores(targets.arrays, FORWARD)
    ledger.finish("filters")
    for window, forward_score in zip(chosen.tolist(), scores.tolist(), strict=True):
        if forward_score == -math.inf:  # Nothing but stops.
            continue
        place = windows.block.name(int(windows.records[window]))
        score, bias, regions, domains = Analyser(scorer, windows.residues(window), place).run(forward_score)
        if (strand := windows.strand(window)) != ".":
            for domain in domains:
                domain.start, domain.end = windows.locate(window, domain.start, domain.end)
                envelope = windows.locate(window, domain.envelope_start, domain.envelope_end)
                domain.envelope_start, domain.envelope_end = envelope
            domains = [one for one in domains if windows.answers_for(window, (one.start + one.end) // 2)]
        if domains:
            hits.append(
                Hit(
                    family, windows.target(window), strand, score, bias, scorer.log_p(score), regions, domains
                )
            )
    ledger.finish("domains", len(hits))
    return hits


def _filter(scorer: Scorer, targets: _PackedBlock, ledger: _Ledger) -> tuple[Longs, Floats]:
    """Return the targets that pass, and their Forward scores."""
    assert scorer.profile.calibration is not None
    msv, viterbi, (location, slope) = scorer.profile.calibration
    thresholds = FilterThresholds(
        _gumbel_score(msv, _MSV_P),
        _gumbel_score(msv, _VITERBI_P),
        _gumbel_score(viterbi, _VITERBI_P),
        (location - math.log(_FORWARD_P) / slope) * math.log(2),
    )
    return filter_targets(*_LANES, scorer.tables, targets.arrays, targets.packed, thresholds, ledger.filters)


def _gumbel_score(statistics: Statistics, p: float) -> float:
    """Return the score, in nats, that random targets reach with probability `p`."""
    return (statistics.location - math.log(-math.log1p(-p)) / statistics.slope) * math.log(2)
