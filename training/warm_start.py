"""Going on from a release: its weights, and the new shards with a replayed sample of the old ones."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, open_dataset
from phrasemill.model.folder import AS_TRAINED, SavedModel, read_model
from phrasemill.model.search import unit_rows
from phrasemill.model.tensors import Floats
from phrasemill.settings.training import TrainingSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.storage.files import value_digest
from phrasemill.text.features import Integers, feature_rows, recoded_keys
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.loop import LossCurve
from phrasemill.training.trainers import train
from phrasemill.workspace import layout
from phrasemill.workspace.lineage import start_folder

WORD_TABLES = ("input", "output")
_SPREAD_WORDS = 50_000
_UNDAMPED_SPREAD = 50.0


def _damping(vectors: Floats, gain: float) -> Floats:
    """The matrix that shrinks a move along the principal axes that far outweigh the median one.

    Vectors from little text lie along a few axes. A small move along those reorders all of a query's
    neighbours in an index of the earlier vectors, and a move across them hardly any.
    """
    directions = unit_rows(vectors[:_SPREAD_WORDS]).astype(np.float64)
    spreads, axes = np.linalg.eigh(directions.T @ directions)
    # With fewer words than dimensions, the other axes hold nothing.
    limit = max(_UNDAMPED_SPREAD * gain * np.median(spreads[-len(directions) :]), 1e-12)
    damping: Floats = ((axes * (limit / np.maximum(spreads, limit))) @ axes.T).astype(np.float32)
    return damping


@dataclass(frozen=True)
class WarmStart:
    ancestor: SavedModel
    old_shards: frozenset[str]  # names come from content, and stay from one stage to the next
    settings: WarmStartSettings

    def _inherited(
        self, model: nn.Module, vocabulary: Vocabulary
    ) -> Iterator[tuple[str, Tensor, Integers, Tensor]]:
        """Each table that the ancestor has too: its name, the table, rows of it and the ancestor's values.

        Word tables go by word, feature weights by feature, and other learned tensors as they are.
        """
        codes, tensors = vocabulary.codes(self.ancestor.vocabulary.words), self.ancestor.tensors
        for path, parameter in model.named_parameters():
            name = path if path in tensors else path.removeprefix("composition.")
            if name not in tensors:
                continue
            rows: Integers = np.arange(len(parameter))
            if name in WORD_TABLES:
                rows = codes
            elif name == "feature_weights" and "feature_keys" in tensors:
                keys = recoded_keys(tensors["feature_keys"], codes)
                rows = feature_rows(keys[:, None], np.asarray(model.feature_keys))[:, 0]
            stored = tensors.get(AS_TRAINED + name, tensors[name])
            values = stored.reshape(len(rows), *parameter.shape[1:])[rows >= 0]
            yield name, parameter.detach(), rows[rows >= 0], torch.from_numpy(values).to(parameter.device)

    def carry_into(self, model: nn.Module, vocabulary: Vocabulary) -> None:
        for _, table, rows, values in self._inherited(model, vocabulary):
            table[rows] = values

    def _kept_shares(self, vocabulary: Vocabulary) -> tuple[Floats, float]:
        """How much of its move each word keeps, and how much the other weights do."""
        codes = self.ancestor.vocabulary.codes(vocabulary.words)
        changes = abs(vocabulary.counts - self.ancestor.vocabulary.counts[codes] * (codes >= 0))
        changes = self.settings.gain * changes
        by_word = np.minimum(changes / np.maximum(vocabulary.counts, 1), 1).astype(np.float32)
        return by_word, min(changes.sum() / vocabulary.counts.sum(), 1.0)

    def limit_moves(self, model: nn.Module, vocabulary: Vocabulary) -> None:
        """After training, draw each word back, the further the less of its evidence has changed.

        A week's text would otherwise outweigh all the earlier text on a common word, and an index would
        soon be of no use. New words keep all that they have learned.
        """
        by_word, overall = self._kept_shares(vocabulary)
        for name, table, rows, values in self._inherited(model, vocabulary):
            moves = table[rows].sub_(values)
            if name == "input" and AS_TRAINED + name not in self.ancestor.tensors:
                moves = moves @ table.new_tensor(_damping(self.ancestor.tensors[name], self.settings.gain))
            moves *= table.new_tensor(by_word[rows, None] if name in WORD_TABLES else overall)
            table[rows] = moves.add_(values)

    def limit_served_moves(self, served: Floats, vocabulary: Vocabulary) -> None:
        """In place, for vectors that are derived anew from the trained ones, which moves every word."""
        rows = vocabulary.codes(self.ancestor.vocabulary.words)
        earlier, rows = self.ancestor.tensors["input"][rows >= 0], rows[rows >= 0]
        served[rows] = earlier + self._kept_shares(vocabulary)[0][rows, None] * (served[rows] - earlier)

    def moved_like(self, before: SavedModel, after: SavedModel) -> "WarmStart":
        """For a model built on a word model: its words also move as that model's have since the release."""
        words, tensors = self.ancestor.vocabulary.words, dict(self.ancestor.tensors)
        old, new = before.vocabulary.codes(words), after.vocabulary.codes(words)
        shared = ((old >= 0) & (new >= 0))[:, None]
        for name in WORD_TABLES:
            tensors[name] = tensors[name] + (after.tensors[name][new] - before.tensors[name][old]) * shared
        return replace(self, ancestor=replace(self.ancestor, tensors=tensors))

    def with_replay(self, data: Dataset, epochs: int, seed: int) -> Dataset:
        """All passes as one data set. Each has every new shard, and the next old ones in a random order."""
        filled = [shard for shard in data.manifest.shards if shard.counts["words"]]
        new = [shard for shard in filled if shard.file not in self.old_shards]
        old = [shard for shard in filled if shard.file in self.old_shards]
        # The order differs from one release to the next, so that all old text has its turn.
        week = value_digest([seed, sorted(shard.file for shard in filled)])
        replayed = cycle(sorted(old, key=lambda shard: value_digest([week, shard.file])))
        new_words, old_words = (sum(shard.counts["words"] for shard in part) for part in (new, old))
        # Text may only have been removed, and `fit` needs some.
        wanted = epochs * min(self.settings.replay * new_words if new else 1, old_words)
        shards, counts = new * epochs, Counter[str]()
        while wanted > 0:
            shards.append(next(replayed))
            wanted -= shards[-1].counts["words"]
        for shard in shards:
            counts.update({"rows": shard.rows, **shard.counts})
        print(
            f"{self.ancestor.name}: goes on from {self.settings.release} with {len(new)} new shards, "
            f"and replays {len(shards) - epochs * len(new)} old ones in {epochs} passes"
        )
        manifest = data.manifest.model_copy(update={"shards": shards, "counts": counts})
        return replace(data, manifest=manifest)

    def fit(
        self,
        model: Any,
        vocabulary: Vocabulary,
        data: Dataset,
        epochs: int,
        training: TrainingSettings,
    ) -> LossCurve:
        """In place of `trainers.train`, for a model that has just been made."""
        self.carry_into(model, vocabulary)
        passes = self.with_replay(data, epochs, training.seed)
        curve = train(model, passes, 1, training, self.ancestor.name, resumable=True)
        self.limit_moves(model, vocabulary)
        return curve

    def info(self) -> Mapping[str, Any]:
        return {"warm_start": self.settings.model_dump(exclude={"enabled"})}


def warm_start(start: WarmStartSettings | None, name: str) -> WarmStart | None:
    """None unless training starts from a release that has a model of this name."""
    if not (start and ((folder := start_folder(start)) / layout.MODELS / name).is_dir()):
        return None
    shards = open_dataset(folder / layout.PARSED, schemas.PARSED).manifest.shards
    ancestor = read_model(folder / layout.MODELS / name)
    return WarmStart(ancestor, frozenset(shard.file for shard in shards), start)
