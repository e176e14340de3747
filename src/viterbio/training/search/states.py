"""Finding the states of unlabelled data, which Baum-Welch from a random start often misses.

A fully connected model grows from one state, a split at a time. Then, for as long as that helps, it gains a
state by another split and loses one by a merger. Candidates are compared after a few rounds of training.
"""

from collections.abc import Iterable
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.inference.path_sampling import sample_paths_many
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Floats
from viterbio.training.counts import Counts
from viterbio.training.data import Data
from viterbio.training.methods.accelerated import climb
from viterbio.training.methods.convergence import has_converged
from viterbio.training.parameters import Parameters
from viterbio.training.search.bins import Binned, bin_size, in_steps_of
from viterbio.training.search.splits import Split, find_splits

_RIVALS = 3
_HEAT_ROUNDS, _FINAL_ROUNDS, LONG_ROUNDS = 4, 20, 50
_PSEUDOCOUNT = 0.1
_CLEAR_GAIN = 300.0  # Nats. A split that promises this much is real, and needs no rivals.
_LEAST_GAIN = 1.0
_WINDOWS_A_VISIT = 3
_FAILURES, _SHAKES = 2, 8
_CHEAP_SYMBOLS = 150_000


class Scored(NamedTuple):
    log_likelihood: float
    model: HMM

    def beats(self, other: "Scored") -> bool:
        return self.log_likelihood > other.log_likelihood + _LEAST_GAIN


def best_of(rivals: Iterable[Scored]) -> Scored:
    return max(rivals, key=lambda one: one.log_likelihood)


def improved(data: Data | Binned, model: HMM, rounds: int = _FINAL_ROUNDS, patient: bool = False) -> Scored:
    """Return the model after a little training, which stops on a plateau unless it is `patient`.

    The score leaves out the prior, which favours idle states.
    """
    parameters, history = Parameters(model), []
    for latest in islice(
        climb(data.expected_counts, parameters, _PSEUDOCOUNT, parameters.values), rounds + 1
    ):
        history.append(latest.objective)
        stalled = len(history) > 2 and history[-1] - history[-3] < _LEAST_GAIN / 10
        if stalled and (not patient or has_converged(history, _LEAST_GAIN / 100)):
            break
    return Scored(latest.log_likelihood, latest.model)


class StateSearch:
    """`one_state` is a model of the alphabet and order to search at."""

    def __init__(
        self, data: Data, sequences: list[str], one_state: HMM, n_states: int, rng: np.random.Generator
    ) -> None:
        self._n_states, self._rng = n_states, rng
        self._binned: dict[int, Binned] = {}
        self._data, self._sequences, self._one_state = data, sequences, one_state
        self._shape = one_state.emissions.size // len(one_state.alphabet), len(one_state.alphabet)
        self._words = np.concatenate([self._words_of(batch.observations) for batch in data.batches])

    def find(self) -> Scored | None:
        """Return the best model found, or None if there is too little data to split."""
        if (best := self._grown()) is None:
            return None
        best = self._rearranged(best)
        return (
            self._shaken(best) if self._n_states > 2 and self._data.lengths.sum() <= _CHEAP_SYMBOLS else best
        )

    def _grown(self) -> Scored | None:
        best = improved(self._data, self._one_state, 1)
        while len(best.model.states) < self._n_states:
            if not (splits := self._splits(best.model)):
                return None
            best = self._race(splits[:_RIVALS])
        return best

    def _rearranged(self, best: Scored) -> Scored:
        """Split one state and merge two, until that has failed a few times in a row."""
        failures, splits = 0, list[HMM]()
        for _ in range(2 * self._n_states):
            if failures == _FAILURES or not (splits := splits or self._splits(best.model)):
                break
            rival, splits = self._race(splits[:_RIVALS]), splits[_RIVALS:]
            while len(rival.model.states) > self._n_states and rival.beats(best):
                rival = self._race(self._mergers(rival.model))
            failures += 1
            if rival.beats(best):
                best, failures, splits = rival, 0, []
        return best

    def _shaken(self, best: Scored) -> Scored:
        """Try states that differ in where they lead rather than in what they emit, which no window shows."""
        best = self._improved(best.model, LONG_ROUNDS)
        for _ in range(_SHAKES):
            smaller = self._mergers(best.model)[self._rng.integers(2)]
            n = len(smaller.states)
            parents = [*range(n), int(self._rng.integers(n))]
            moves = smaller.transitions[np.ix_(parents, parents)]
            leaving = 1 - moves.diagonal()[:, None]
            exits = self._rng.dirichlet(np.ones(n + 1), n + 1) * (1 - np.eye(n + 1))
            emissions = smaller.emissions.reshape(n, *self._shape)[parents]
            emissions = emissions * np.exp(self._rng.normal(size=emissions.shape) * np.sqrt(leaving)[:, None])
            moves = np.diag(moves.diagonal()) + leaving * _shares(exits)
            rival = self._improved(self._model(np.ones(n + 1), moves, emissions), LONG_ROUNDS)
            best = best_of([best, rival])
        return best

    def _race(self, models: Iterable[HMM]) -> Scored:
        winner, *rivals = models
        if rivals:
            heats = (self._improved(model, _HEAT_ROUNDS) for model in (winner, *rivals))
            winner = best_of(heats).model
        return self._improved(winner)

    def _improved(self, model: HMM, rounds: int = _FINAL_ROUNDS) -> Scored:
        if (size := bin_size(model, self._data)) == 1:
            return improved(self._data, model, rounds)
        if size not in self._binned:
            self._binned[size] = Binned(self._data, self._words, self._shape[0] * self._shape[1], size)
        model = in_steps_of(
            improved(self._binned[size], in_steps_of(model, size), 2 * rounds).model, 1 / size
        )
        return Scored(self._data.log_likelihood(model), model)

    def _words_of(self, codes: NDArray[np.integer]) -> NDArray[np.intp]:
        """Return each symbol's place in the table of emissions, or -1 near one that is ambiguous."""
        size, order = self._shape[1], self._one_state.order
        words, known = np.zeros(len(codes), np.intp), np.ones(len(codes), bool)
        for back in range(order, -1, -1):
            earlier = np.roll(codes, back)
            words, known = words * size + earlier, known & (earlier < size)
        words[~known] = -1
        return words.compress(codes != codes[-1])  # The last code is a terminator.

    def _drawn_path(self, model: HMM) -> NDArray[np.integer]:
        """Along a drawn path, unlike the best one, a state that hides nothing has independent symbols."""
        seed, threads = int(self._rng.integers(2**31)), self._data.threads
        return sample_paths_many(model, self._sequences, seed=seed, threads=threads).joined()[:, 0]

    def _splits(self, model: HMM) -> list[HMM]:
        """Return models of more states, the most promising first."""
        path = self._drawn_path(model)
        found = [
            (state, split)
            for state in range(len(model.states))
            for split in find_splits(
                self._words[(path == state) & (self._words >= 0)], self._shape, self._rng
            )
        ]
        found.sort(key=lambda pair: -pair[1].gain)
        if found and found[0][1].gain > _CLEAR_GAIN:
            found = list({state: (state, split) for state, split in found[::-1]}.values())
            found.sort(key=lambda pair: -pair[1].gain)
            found = found[: 1 if len(model.states) < self._n_states else None]
        return [self._split(model, *pair) for pair in found[: _RIVALS * _FAILURES]]

    def _split(self, model: HMM, state: int, split: Split) -> HMM:
        switch = 1 / (_WINDOWS_A_VISIT * split.window)
        back = switch * split.share / (1 - split.share)
        within = np.array([[1 - back, back], [switch, 1 - switch]])
        return self._replaced(model, state, within, split.emissions[::-1], [1 - split.share, split.share])

    def _replaced(
        self, model: HMM, state: int, within: Floats, emitted: Floats, entries: list[float] | None = None
    ) -> HMM:
        """Return the model with several states for one. They share its visits equally, or as `entries`."""
        n, added = len(model.states), len(within) - 1
        parents, parts = [*range(n), *[state] * added], [state, *range(n, n + added)]
        shares = np.ones(n + added)
        shares[parts] = entries or 1 / len(parts)
        moves = model.transitions[np.ix_(parents, parents)] * shares
        moves[np.ix_(parts, parts)] = model.transitions[state, state] * within
        emissions = model.emissions.reshape(n, *self._shape)[parents]
        emissions[parts] = emitted
        return self._model(model.start[parents] * shares, moves, emissions)

    def _mergers(self, model: HMM) -> list[HMM]:
        """Return models of one state fewer: those that pool the states whose symbols are most alike."""
        counts = self._data.expected_counts(model)
        emitted = counts.emission_table[:, -self._shape[0] :] + _PSEUDOCOUNT

        def loss(pair: tuple[int, int]) -> float:
            return _log_likelihood(emitted[list(pair)]) - _log_likelihood(emitted[list(pair)].sum(axis=0))

        pairs = sorted(combinations(range(len(model.states)), 2), key=loss)[: 2 * _RIVALS]
        merged = [self._merged(counts, emitted, *pair) for pair in pairs]
        return sorted(merged, key=lambda one: -self._data.log_likelihood(one))[:2]

    def _merged(self, counts: Counts, emitted: Floats, kept: int, lost: int) -> HMM:
        def pooled(rows: Floats) -> Floats:
            rest = np.delete(rows, lost, axis=0)
            rest[kept] += rows[lost]
            return rest

        moves = pooled(pooled(counts.transitions).T).T
        return self._model(pooled(counts.start) + _PSEUDOCOUNT, moves + _PSEUDOCOUNT, pooled(emitted))

    def _model(self, start: Floats, moves: Floats, emissions: Floats) -> HMM:
        table = _shares(emissions).reshape(-1, *self._one_state.emissions.shape[1:])
        return HMM.from_arrays(_shares(start), _shares(moves), table, self._one_state.alphabet)


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares


def _log_likelihood(counts: Floats) -> float:
    return float((counts * np.log(_shares(counts))).sum())
