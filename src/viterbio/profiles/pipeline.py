"""Comparing profiles with targets: filters, then domains."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from threading import Lock
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from viterbio import parallel
from viterbio.errors import ModelError
from viterbio.formats.hmmer3 import ProfileText
from viterbio.kernels.rings import Floats
from viterbio.model.alphabet import Alphabet
from viterbio.profiles.domains import Analyser
from viterbio.profiles.hits import Family, Hit
from viterbio.profiles.kernels.diagonals import pack
from viterbio.profiles.kernels.filters import FORWARD, STAGES, Bars, Spans, filter_targets
from viterbio.profiles.kernels.layout import BESTS, BYTES, SUMS
from viterbio.profiles.profile import Profile, Statistics
from viterbio.profiles.scoring import Scorer, as_targets
from viterbio.profiles.targets import Block, TargetsLike, Windows, read_blocks

# The P-values at which a target passes.
_MSV_P, _VITERBI_P, _FORWARD_P = 0.02, 1e-3, 1e-5

_LANES = BYTES, SUMS, BESTS
_TASK_CELLS = 2e9
_MOST_TASK_NODES = 5000
_FEW_BLOCKS, _FEW_NODES = 8, 200_000

_Value = TypeVar("_Value")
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


class _Once(Generic[_Value]):
    """A value that the first task to need it makes, and the others share."""

    def __init__(self, make: Callable[[_Ledger], _Value]) -> None:
        self._make: Callable[[_Ledger], _Value] | None = make
        self._lock = Lock()

    def get(self, ledger: _Ledger) -> _Value:
        with self._lock:
            if self._make:
                self._value, self._make = self._make(ledger), None
        return self._value


class _Targets:
    def __init__(self, block: Block, ledger: _Ledger) -> None:
        self.windows = windows = Windows(block)
        self.packed = pack(windows.codes, windows.starts, windows.lengths, np.argsort(-windows.lengths))
        self.arrays = as_targets(windows.codes, windows.starts, windows.lengths)
        ledger.counts["targets"] += len(windows) + windows.n_empty
        ledger.finish("encode targets")


def compare(
    profiles: Iterable[Profile | ProfileText],
    targets: TargetsLike,
    *,
    filters: bool = True,
    threads: int | None = None,
) -> Comparison:
    """Compare each profile with each target. The larger side streams, unless both are large."""

    def work(task: tuple[_Once[list[tuple[Family, Scorer]]], _Once[_Targets]]) -> _Ledger:
        ledger = _Ledger()
        for family, scorer in task[0].get(ledger):
            ledger.hits += _search(family, scorer, task[1].get(ledger), filters, ledger)
        return ledger

    total = _Ledger()
    for part in parallel.spread(work, _tasks(iter(profiles), targets), threads):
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
    return Comparison(
        total.hits, counts.pop("profiles", 0), counts.pop("targets", 0), dict(total.seconds), counts
    )


def _tasks(
    profiles: Iterator[Profile | ProfileText], targets: TargetsLike
) -> Iterator[tuple[_Once[list[tuple[Family, Scorer]]], _Once[_Targets]]]:
    first = next(profiles, None)
    if first is None:
        return
    blocks = read_blocks(targets, first.alphabet)
    head = list(islice(blocks, _FEW_BLOCKS))
    size = len(head[0].codes) if head else 0
    nodes = int(min(_TASK_CELLS / (size + 1), _MOST_TASK_NODES))
    bundles = _bundles(chain([first], profiles), first.alphabet, nodes)
    encoded = map(_lazily_encoded, chain(head, blocks))
    if len(head) == _FEW_BLOCKS:
        few = list(islice(bundles, _FEW_NODES // max(nodes, 1000)))
        if len(few) < _FEW_NODES // max(nodes, 1000):
            yield from ((bundle, block) for block in encoded for bundle in few)
            return
        bundles = chain(few, bundles)
    kept = list(encoded)
    yield from ((bundle, block) for bundle in bundles for block in kept)


def _lazily_encoded(block: Block) -> _Once[_Targets]:
    return _Once(lambda ledger: _Targets(block, ledger))


def _bundles(
    profiles: Iterable[Profile | ProfileText], alphabet: Alphabet, nodes: int
) -> Iterator[_Once[list[tuple[Family, Scorer]]]]:
    def bundle(members: list[_Numbered]) -> _Once[list[tuple[Family, Scorer]]]:
        return _Once(lambda ledger: [_prepare(*member, ledger) for member in members])

    members: list[_Numbered] = []
    size = 0
    for number, profile in enumerate(profiles):
        if profile.alphabet is not alphabet and profile.alphabet != alphabet:
            raise ModelError(
                f"profile {profile.name!r} is for {profile.alphabet.name}, and those before it for "
                f"{alphabet.name}: search with each kind separately"
            )
        members.append((number, profile))
        if (size := size + len(profile)) >= nodes:
            yield bundle(members)
            members, size = [], 0
    if members:
        yield bundle(members)


def _prepare(number: int, given: Profile | ProfileText, ledger: _Ledger) -> tuple[Family, Scorer]:
    profile = given.parse() if isinstance(given, ProfileText) else given
    if profile.calibration is None:
        raise ModelError(f"profile {profile.name!r} has no STATS lines, which E-values need: build it again")
    ledger.finish("parse profiles")
    texts = profile.name, profile.accession, profile.description
    prepared = Family(number, *texts, len(profile), profile.consensus, profile.cutoffs), Scorer(profile)
    ledger.counts["profiles"] += 1
    ledger.finish("set up profiles")
    return prepared


def _search(family: Family, scorer: Scorer, targets: _Targets, filters: bool, ledger: _Ledger) -> list[Hit]:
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


def _filter(scorer: Scorer, targets: _Targets, ledger: _Ledger) -> tuple[Spans, Floats]:
    """Return the targets that pass, and their Forward scores."""
    assert scorer.profile.calibration is not None
    msv, viterbi, (location, slope) = scorer.profile.calibration
    bars = Bars(
        _gumbel_score(msv, _MSV_P),
        _gumbel_score(msv, _VITERBI_P),
        _gumbel_score(viterbi, _VITERBI_P),
        (location - math.log(_FORWARD_P) / slope) * math.log(2),
    )
    return filter_targets(*_LANES, scorer.tables, targets.arrays, targets.packed, bars, ledger.filters)


def _gumbel_score(statistics: Statistics, p: float) -> float:
    """Return the score, in nats, that random targets reach with probability `p`."""
    return (statistics.location - math.log(-math.log1p(-p)) / statistics.slope) * math.log(2)
