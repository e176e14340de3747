"""Finding states that switch every few symbols, or take turns as the positions of a codon do."""

from functools import cached_property
from itertools import zip_longest

import numpy as np

from viterbio.model.hmm import HMM
from viterbio.training.search.neighbours import LOOSE, STRICT, Rhythm, find_rhythms
from viterbio.training.search.states import LONG_ROUNDS, Scored, StateSearch, best_of

_CLEAR = 3.0  # Standard deviations beyond chance.
_SHORT_VISIT = 8
_DRAW_ROUNDS, _FINALISTS = 10, 3
# Of the log emissions of random models. Some hills are reached only from states that share few symbols.
_DRAWN_SPREADS = (0.7, 2.0, 3.0) * 5


class FastStateSearch(StateSearch):
    """A search that splits states by their symbols' neighbours as well as by windows."""

    def may_improve(self, model: HMM) -> bool:
        """Return whether the model has fast states already, or leaves neighbours unexplained."""
        if model.transitions.diagonal().min() < 1 - 1 / _SHORT_VISIT:
            model = self._plain.model
        return any(rhythm.clarity > _CLEAR for _, rhythm in self._rhythms(model)) or any(
            map(self._is_real, self._strict_cycles)
        )

    def _is_real(self, cycle: Rhythm) -> bool:
        """Training shows a cycle that is too faint for pairs of symbols to prove."""
        trained = self._improved(self._alone(cycle), _DRAW_ROUNDS)
        n, (contexts, symbols) = len(cycle.moves), self._shape
        by_chance = ((n - 1) * contexts * (symbols - 1) + n * n) / 2  # Half a nat for each parameter.
        gain = trained.log_likelihood - self._plain.log_likelihood
        return bool(gain > by_chance + _CLEAR * np.sqrt(by_chance))

    def _alone(self, rhythm: Rhythm) -> HMM:
        return self._replaced(self._plain.model, 0, rhythm.moves, rhythm.emissions)

    def rival_of(self, model: HMM) -> Scored:
        """Return the best of this model rearranged, one that is grown afresh, and random ones."""
        cycles = [
            self._alone(rhythm)
            for rhythm in (*self._strict_cycles, *find_rhythms(self._words, self._shape, LOOSE))
            if len(rhythm.moves) == self._n_states
        ]
        heats = [
            self._improved(one, _DRAW_ROUNDS)
            for one in cycles + [self._drawn(spread) for spread in _DRAWN_SPREADS]
        ]
        heats.sort(key=lambda heat: -heat.log_likelihood)
        rivals = [*heats[:_FINALISTS], self._rearranged(self._improved(model)), self._grown()]
        best = best_of(self._improved(one.model, LONG_ROUNDS) for one in rivals if one)
        return self._improved(self._rearranged(best).model, LONG_ROUNDS)

    @cached_property
    def _plain(self) -> Scored:
        return self._improved(self._one_state, 1)

    @cached_property
    def _strict_cycles(self) -> list[Rhythm]:
        cycles = find_rhythms(self._words, self._shape, STRICT)
        return [cycle for cycle in cycles if len(cycle.moves) <= self._n_states]

    def _drawn(self, spread: float) -> HMM:
        n = self._n_states
        noise = self._rng.normal(0, spread, (n, *self._shape))
        moves = self._rng.dirichlet(np.ones(n), n) + self._rng.choice([0, 2]) * np.eye(n)
        return self._model(
            np.ones(n), moves, self._plain.model.emissions.reshape(self._shape) * np.exp(noise)
        )

    def _rhythms(self, model: HMM) -> list[tuple[int, Rhythm]]:
        path = self._drawn_path(model)
        return [
            (state, rhythm)
            for state in range(len(model.states))
            for rhythm in find_rhythms(np.where(path == state, self._words, -1), self._shape, LOOSE)
        ]

    def _splits(self, model: HMM) -> list[HMM]:
        """Return splits of both kinds in turn, since their promises cannot be compared."""
        n = len(model.states)
        # A full model makes room for a cycle by mergers afterwards.
        longest = self._n_states - n + 1 if n < self._n_states else n
        found = [pair for pair in self._rhythms(model) if len(pair[1].moves) <= longest]
        found += [(0, cycle) for cycle in self._strict_cycles if n == 1]
        found.sort(key=lambda pair: -pair[1].clarity)
        by_windows = super()._splits(model)
        by_neighbours = [self._replaced(model, state, one.moves, one.emissions) for state, one in found[:4]]
        return [one for pair in zip_longest(by_neighbours, by_windows) for one in pair if one is not None]
