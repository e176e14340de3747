"""Comparing profiles with targets: filters, then domains."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from typing import NamedTuple

from viterbio.errors import ModelError
from viterbio.formats.sequences.given import SequencesLike
from viterbio.profiles.bundle import Bundle
from viterbio.profiles.domains import Analyser
from viterbio.profiles.formats.hmmer3 import ProfileText
from viterbio.profiles.hits import Hit
from viterbio.profiles.profile import Profile
from viterbio.profiles.scoring import Scorer
from viterbio.profiles.stages import EXACT, Stages
from viterbio.profiles.targets import EncodedBlock, EncodedTargets, TargetWindows, encode_blocks
from viterbio.runtime import parallel
from viterbio.runtime.parallel import Executor
from viterbio.runtime.shared import Shared
from viterbio.sequences.alphabet import Alphabet

_TASK_CELLS = 2e9
_MOST_TASK_NODES = 5000
_FEW_BLOCKS, _FEW_NODES = 8, 200_000

_Pairing = tuple[Shared[Bundle], Shared[TargetWindows]]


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
        self._since = time.thread_time()

    def finish(self, stage: str, passed: int | None = None) -> None:
        before, self._since = self._since, time.thread_time()
        self.seconds[stage] += self._since - before
        if passed is not None:
            self.counts[stage] += passed


def compare(
    profiles: Iterable[Profile | ProfileText],
    targets: SequencesLike | EncodedTargets,
    *,
    stages: Stages = EXACT,
    threads: int | None = None,
    executor: Executor = None,
) -> Comparison:
    """Compare each profile with each target. The larger side streams, unless both are large."""
    total, sizes = _Ledger(), Counter[str]()
    for part in parallel.spread(
        partial(_run, stages), _tasks(iter(profiles), targets, sizes), threads, executor
    ):
        total.hits += part.hits
        total.counts.update(part.counts)
        for stage, seconds in part.seconds.items():
            total.seconds[stage] += seconds
    total.hits.sort(key=lambda hit: (hit.profile.number, hit.target.number))
    return Comparison(
        total.hits, sizes["profiles"], sizes["targets"], dict(total.seconds), dict(total.counts)
    )


def _run(stages: Stages, task: _Pairing) -> _Ledger:
    ledger, bundle = _Ledger(), task[0].get()
    ledger.finish("set up profiles")
    windows = task[1].get()
    ledger.finish("encode targets")
    for pairs in stages.propose(bundle.tables, windows.arrays):
        ledger.finish("ungapped", len(pairs))
        for name, stage in stages.filters.items():
            pairs = stage(bundle.tables, windows.arrays, pairs) if len(pairs) else pairs
            ledger.finish(name, len(pairs))
        before = len(ledger.hits)
        for profile, rows in groupby(pairs[["profile", "target", "forward"]].tolist(), lambda row: row[0]):
            scorer = Scorer(bundle, profile)
            ledger.hits += filter(None, (_hit(scorer, windows, *row[1:]) for row in rows))
        ledger.finish("domains", len(ledger.hits) - before)
    return ledger


def _tasks(
    profiles: Iterator[Profile | ProfileText], targets: SequencesLike | EncodedTargets, sizes: Counter[str]
) -> Iterator[_Pairing]:
    """Pair each bundle of profiles with each block of targets, and count both in `sizes`."""
    first = next(profiles, None)
    if first is None:
        return

    def count_block(block: EncodedBlock) -> Shared[TargetWindows]:
        sizes["targets"] += block.n_targets
        return block.windows

    def share_bundle(members: list[Profile | ProfileText]) -> Shared[Bundle]:
        sizes["profiles"] += len(members)
        return Shared(_prepare, members, sizes["profiles"] - len(members))

    blocks = encode_blocks(targets, first.alphabet)
    head = list(islice(blocks, _FEW_BLOCKS))
    size = head[0].n_residues if head else 0
    nodes = int(min(_TASK_CELLS / (size + 1), _MOST_TASK_NODES))
    alike = _of_one_alphabet(chain([first], profiles), first.alphabet)
    bundles: Iterator[Shared[Bundle]] = map(share_bundle, parallel.gather(alike, len, nodes))
    encoded = map(count_block, chain(head, blocks))
    if len(head) == _FEW_BLOCKS:
        few = list(islice(bundles, _FEW_NODES // max(nodes, 1000)))
        if len(few) < _FEW_NODES // max(nodes, 1000):
            yield from ((bundle, block) for block in encoded for bundle in few)
            return
        bundles = chain(few, bundles)
    kept = list(encoded)
    yield from ((bundle, block) for bundle in bundles for block in kept)


def _of_one_alphabet(
    profiles: Iterable[Profile | ProfileText], alphabet: Alphabet
) -> Iterator[Profile | ProfileText]:
    for profile in profiles:
        if profile.alphabet is not alphabet and profile.alphabet != alphabet:
            raise ModelError(
                f"profile {profile.name!r} is for {profile.alphabet.name}, and those before it for "
                f"{alphabet.name}: search with each kind separately"
            )
        yield profile


def _prepare(members: list[Profile | ProfileText], first_number: int) -> Bundle:
    profiles = [given.parse() if isinstance(given, ProfileText) else given for given in members]
    for profile in profiles:
        if profile.calibration is None:
            raise ModelError(
                f"profile {profile.name!r} has no STATS lines, which E-values need: build it again"
            )
    return Bundle.of(profiles, first_number)


def _hit(scorer: Scorer, windows: TargetWindows, window: int, forward_score: float) -> Hit | None:
    place = windows.block.name(int(windows.records[window]))
    score, bias, regions, domains = Analyser(scorer, windows.residues(window), place).run(forward_score)
    if (strand := windows.strand(window)) != ".":
        for domain in domains:
            domain.start, domain.end = windows.locate(window, domain.start, domain.end)
            envelope = windows.locate(window, domain.envelope_start, domain.envelope_end)
            domain.envelope_start, domain.envelope_end = envelope
        domains = [one for one in domains if windows.answers_for(window, (one.start + one.end) // 2)]
    if not domains:
        return None
    return Hit(
        scorer.family, windows.target(window), strand, score, bias, scorer.log_p(score), regions, domains
    )
