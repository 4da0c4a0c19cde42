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
from phrasemill.model.folder import SavedModel, read_model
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
AS_TRAINED = "trained_"
"""Before a tensor's name, the copy that a model keeps if it serves a changed one."""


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

    def temper(self, model: nn.Module, vocabulary: Vocabulary) -> None:
        """After training, draw each word back, the further the less of its evidence has changed.

        A week's text would otherwise outweigh all the earlier text on a common word, and an index would
        soon be of no use. New words keep all that they have learned.
        """
        codes = self.ancestor.vocabulary.codes(vocabulary.words)
        changes = abs(vocabulary.counts - self.ancestor.vocabulary.counts[codes] * (codes >= 0))
        by_word, overall = changes / np.maximum(vocabulary.counts, 1), changes.sum() / vocabulary.counts.sum()
        for name, table, rows, values in self._inherited(model, vocabulary):
            shares = by_word[rows, None] if name in WORD_TABLES else overall
            table[rows] = values.lerp_(
                table[rows], table.new_tensor(self.settings.gain * shares).clamp(max=1)
            )

    def moved_like(self, before: SavedModel, after: SavedModel) -> "WarmStart":
        """For a model built on a word model: its words also move as that model's have since the release."""
        words, tensors = self.ancestor.vocabulary.words, dict(self.ancestor.tensors)
        old, new = before.vocabulary.codes(words), after.vocabulary.codes(words)
        shared = ((old >= 0) & (new >= 0))[:, None]
        for name in WORD_TABLES:
            tensors[name] = tensors[name] + (after.tensors[name][new] - before.tensors[name][old]) * shared
        return replace(self, ancestor=replace(self.ancestor, tensors=tensors))

    def lessons(self, data: Dataset, epochs: int, seed: int) -> Dataset:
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
        lessons = self.lessons(data, epochs, training.seed)
        curve = train(model, lessons, 1, training, self.ancestor.name, resumable=True)
        self.temper(model, vocabulary)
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
