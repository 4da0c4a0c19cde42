"""Going on from a release's table, row by row."""

from dataclasses import dataclass

import numpy as np

from phrasemill.model.folder import SavedModel
from phrasemill.model.tensors import Floats
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.domain.table import Integers

CENTRE, USES = "trained_centre", "trained_uses"
"""Tensors that a model keeps only for its successor."""


@dataclass(frozen=True)
class Ancestor:
    saved: SavedModel
    places: Integers  # of each present row in its table, or -1

    @classmethod
    def of(cls, saved: SavedModel, vocabulary: Vocabulary) -> "Ancestor":
        return cls(saved, saved.vocabulary.codes(vocabulary.words))

    def carried_into(self, rows: Floats) -> Floats:
        return np.where(self.places[:, None] >= 0, self.saved.tensors["input"][self.places], rows)

    def limited(self, rows: Floats, uses: Integers, gain: float) -> Floats:
        """A row keeps as much of its move as its use has changed, so that an earlier index stays good."""
        changes = abs(uses - self.saved.tensors[USES][self.places])
        shares = np.minimum(gain * changes / np.maximum(uses, 1), 1).astype(np.float32)
        before = self.carried_into(rows)
        limited: Floats = before + shares[:, None] * (rows - before)
        return limited
