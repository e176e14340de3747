"""One path through a model."""

import numpy as np

from viterbio.engine.silent_routes import with_best_silent_states
from viterbio.engine.tables import ModelTables
from viterbio.errors import SequenceError
from viterbio.model.hmm import HMM
from viterbio.runtime.arguments import as_codes
from viterbio.runtime.arrays import Codes
from viterbio.sequences.labelling import Labelling, Segment


class StatePath:
    """A path of `model`: `states` has one state index a symbol, and `log_prob` is ln P(sequence, path)."""

    __slots__ = ("_full_states", "log_prob", "model", "states")

    def __init__(self, model: HMM, states: Codes, log_prob: float, full_states: Codes | None = None) -> None:
        self.model, self.states, self.log_prob, self._full_states = model, states, log_prob, full_states

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        names = " ".join(self.model.states[state] for state in self.states[:30]) + " ..." * (len(self) > 30)
        return f"<StatePath {names}: {len(self):,} symbols, log_prob {self.log_prob:.6f}>"

    @property
    def full_states(self) -> Codes:
        """The states with the silent ones between them."""
        if self._full_states is None:
            states = self._checked_states()
            if self.model.silent.any():
                boundary = len(self.model.states)
                ended = np.append(states, states.dtype.type(boundary))
                states = with_best_silent_states(ModelTables.of(self.model), boundary, ended)[:-1]
            self._full_states = states
        return self._full_states

    def labelling(self) -> Labelling:
        states = self._checked_states()
        return Labelling(self.model.label_codes.astype(states.dtype)[states], self.model.label_names)

    def segments(self) -> list[Segment]:
        """Return the runs of one label, in order."""
        return self.labelling().segments()

    def _checked_states(self) -> Codes:
        """Checked when they are used, since a caller may change them and most paths are only read."""
        states = as_codes(self.states, len(self.model.states), "the states of a path")
        if len(self.model.silent_order) and (silent := self.model.silent[states]).any():
            name = self.model.states[states[position := int(silent.argmax())]]
            raise SequenceError(f"state {name!r} is silent, and `states` holds only emitting ones", position)
        return states
