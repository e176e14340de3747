"""The records that a command learns from, all in memory."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from viterbio.cli.options import read_batches
from viterbio.formats.sequences.batches import RecordBatch, Symbols
from viterbio.cli.given_labels import GivenLabels
from viterbio.errors import SequenceError, ViterbioError
from viterbio.formats.text import name_input
from viterbio.formats.weights import read_weights
from viterbio.model.hmm import HMM
from viterbio.sequences.alphabet import Alphabet
from viterbio.sequences.labelling import Labelling
from viterbio.training.fit import Fit
from viterbio.training.train import VALIDATION, train

_Item = TypeVar("_Item")
_NO_LABELS = GivenLabels(None)


class Examples(RecordBatch):
    @classmethod
    def read(
        cls,
        alphabet: Alphabet,
        seqs: str | None,
        sequence: str | None,
        given: GivenLabels = _NO_LABELS,
        *,
        by_name: bool = False,
    ) -> "Examples":
        """Records may share a name, unless labels are `given` or results will go out `by_name`."""
        by_name |= given.annotation is not None
        examples = cls(None, alphabet, [], [])
        labels: list[Labelling] = []
        for batch in given.added_to(read_batches(seqs, sequence, alphabet, by_name=by_name)):
            labels += batch.labels or []
            examples.source = batch.source
            examples.names += batch.names
            examples.sequences += batch.sequences
        examples.labels = labels or None
        return examples

    def hold_out(self, share: float, seed: int) -> tuple["Examples", "Examples"]:
        """Return the rest, and a random share of the records."""
        count = max(round(share * len(self.names)), 1)
        if count >= len(self.names):
            raise ViterbioError(
                "--hold-out would leave no record to train on: use --validation, or a smaller share"
            )
        order = np.random.default_rng(seed).permutation(len(self.names)).tolist()
        return self._take(sorted(order[count:])), self._take(sorted(order[:count]))

    def weights(self, path: str) -> list[float]:
        weights = read_weights(path)
        for name in self.names:
            if name not in weights:
                raise ViterbioError(f"{name_input(path)} has no weight for record {name!r}")
        return [weights[name] for name in self.names]

    def train(self, model: HMM, held: "Examples | None", **settings: Any) -> Fit:
        """Train on these records, and validate on those `held`. Neither keeps its sequences."""
        if held:
            settings["validation"], settings["validation_labels"] = held._hand_over()
        try:
            return train(model, *self._hand_over(), **settings)
        except SequenceError as error:
            with (held if held and error.kind == VALIDATION else self).naming_errors():
                raise

    def _hand_over(self) -> tuple[Iterator[Symbols], Iterator[Labelling] | None]:
        """Return the sequences and labels, and let go of them, so that only the encoded copy stays."""
        sequences, labels, self.sequences, self.labels = self.sequences, self.labels, [], None
        return iter(sequences), iter(labels) if labels else None

    def _take(self, chosen: list[int]) -> "Examples":
        def take(items: list[_Item]) -> list[_Item]:
            return [items[index] for index in chosen]

        labels = self.labels and take(self.labels)
        return replace(self, names=take(self.names), sequences=take(self.sequences), labels=labels)
