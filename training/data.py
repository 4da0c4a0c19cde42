"""The shards in a seeded order: in groups for our trainers, and item by item for a `DataLoader`."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, distributed
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import IterableDataset, get_worker_info

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import MANIFEST, Dataset, Shard, open_dataset, read_table
from phrasemill.datasets.phrase_table import table_phrases
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.text.features import Integers
from phrasemill.training.batches.padding import PADDING
from phrasemill.training.batches.phrases import PHRASE_COLUMNS
from phrasemill.workspace import layout

# Shards are shuffled, then the examples of about this many words together. It bounds a worker's memory.
_SHUFFLE_WORDS = 300_000

Item = dict[str, Tensor]
Columns = dict[str, tuple[Integers, Integers]]
"""For each key of an item, all items' values end to end, and their offsets."""


class ShardGroup(NamedTuple):
    paths: list[Path]
    words: int
    rng: np.random.Generator


def shuffled_groups(data: Dataset, epochs: int, seed: int | Sequence[int]) -> Iterator[ShardGroup]:
    rng, shards = np.random.default_rng(seed), data.manifest.shards
    for _ in range(epochs):
        paths, words = [], 0
        for number in rng.permutation(len(shards)):
            paths.append(data.folder / shards[number].file)
            words += shards[number].counts["words"]
            if words >= _SHUFFLE_WORDS:
                yield ShardGroup(paths, words, rng.spawn(1)[0])
                paths, words = [], 0
        if paths:
            yield ShardGroup(paths, words, rng.spawn(1)[0])


def _rank_in_group() -> tuple[int, int] | None:
    """This process's rank, and how many there are."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None


def _share(items: range, number: int, count: int) -> range:
    return items[len(items) * number // count : len(items) * (number + 1) // count]


class _Items(IterableDataset[Item]):
    """An epoch has one order, which each rank and worker works out alone and takes its own stretch of."""

    def __init__(self, workspace: Path, data: Dataset, shuffle: bool, seed: int) -> None:
        self._data, self._shuffle, self._seed = data, shuffle, seed
        self.vocabulary = read_vocabulary(workspace / layout.VOCABULARY)
        self._clusters = None
        if (workspace / layout.CLUSTERS / MANIFEST).exists():
            stored = open_dataset(workspace / layout.CLUSTERS, schemas.CLUSTERS).read(["cluster"])
            self._clusters = np.append(stored["cluster"].to_numpy(), PADDING)  # the last is an unknown word's
        self._senders_rank: tuple[int, int] | None = None
        # Shared, so that `set_epoch` reaches persistent workers.
        self._epoch = torch.zeros((), dtype=torch.long).share_memory_()

    @abstractmethod
    def _count(self, shard: Shard) -> int: ...

    @abstractmethod
    def _read(self, paths: list[Path]) -> Columns: ...

    def set_epoch(self, epoch: int) -> None:
        """Call it before each epoch for a new order, as with `DistributedSampler`."""
        self._epoch.fill_(epoch)

    def __getstate__(self) -> dict[str, object]:
        """A worker that is spawned, not forked, cannot see its parent's process group."""
        return vars(self) | {"_senders_rank": _rank_in_group()}

    @property
    def _own(self) -> range:
        """Not fixed at the start, as a data set is often built before the ranks are."""
        rank = _rank_in_group() or (self._senders_rank if get_worker_info() else None)
        # `torchrun` gives the rank before any process group exists.
        rank = rank or (int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))
        return _share(range(sum(map(self._count, self._data.manifest.shards))), *rank)

    def __len__(self) -> int:
        """This rank's items."""
        return len(self._own)

    def __iter__(self) -> Iterator[Item]:
        worker = get_worker_info()
        own = _share(self._own, worker.id, worker.num_workers) if worker else self._own
        counts = dict(zip(self._data.paths, map(self._count, self._data.manifest.shards), strict=True))
        groups: list[tuple[list[Path], np.random.Generator | None]] = [([path], None) for path in counts]
        if self._shuffle:
            shuffled = shuffled_groups(self._data, 1, [self._seed, int(self._epoch)])
            groups = [(group.paths, group.rng) for group in shuffled]
        end = 0
        for paths, rng in groups:
            start, end = end, end + sum(counts[path] for path in paths)
            if max(start, own.start) < min(end, own.stop):
                order = rng.permutation(end - start) if rng else np.arange(end - start)
                yield from self._items(paths, order[max(own.start - start, 0) : own.stop - start])

    def _items(self, paths: list[Path], rows: Integers) -> Iterator[Item]:
        columns = self._read(paths)
        if self._clusters is not None:
            words, offsets = columns["words"]
            columns["clusters"] = self._clusters[words], offsets
        for row in rows:
            yield {
                key: torch.from_numpy(values[offsets[row] : offsets[row + 1]].astype(np.int64))
                for key, (values, offsets) in columns.items()
            }

    @staticmethod
    def collate(items: Sequence[Item]) -> Item:
        """A `DataLoader`'s `collate_fn`. It pads every tensor with -1, and adds `lengths`."""
        batch = {key: pad_sequence([item[key] for item in items], True, PADDING) for key in items[0]}
        return batch | {"lengths": torch.tensor([len(item["words"]) for item in items])}


class Sentences(_Items):
    """A workspace's training sentences, with the phrases of their binarised trees.

    An item has `words`, `tags` and `clusters` [words]; `spans` [phrases, (start, end)]; and each phrase's
    `heights` and `heads`. A word outside `vocabulary` is -1. There are `clusters` once that stage has run.
    """

    def __init__(self, workspace: str | os.PathLike[str] = ".", shuffle: bool = True, seed: int = 0) -> None:
        folder = Path(workspace).expanduser()
        super().__init__(folder, open_dataset(folder / layout.SHARDS, schemas.SHARDS), shuffle, seed)

    def _count(self, shard: Shard) -> int:
        return shard.rows

    def _read(self, paths: list[Path]) -> Columns:
        table = pa.concat_tables(map(read_table, paths))
        columns = {
            key: (flat_values(table[key]).to_numpy(), list_offsets(table[key]))
            for key in ("words", "tags", "heads")
        }
        start, end, height = (field.to_numpy() for field in flat_values(table["nodes"]).flatten())
        offsets = list_offsets(table["nodes"])
        return columns | {"spans": (np.stack([start, end], axis=1), offsets), "heights": (height, offsets)}


class Phrases(_Items):
    """A workspace's base noun phrases: those for training or, with `held_out`, the others.

    An item is like a sentence's, with one span and head, no heights, and the words around it as `context`.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str] = ".",
        shuffle: bool = True,
        seed: int = 0,
        held_out: bool = False,
    ) -> None:
        folder, self._held_out = Path(workspace).expanduser(), held_out
        super().__init__(folder, open_dataset(folder / layout.PHRASES, schemas.PHRASES), shuffle, seed)

    def _count(self, shard: Shard) -> int:
        held_out = shard.counts.get("held-out phrases", 0)
        return held_out if self._held_out else shard.rows - held_out

    def _read(self, paths: list[Path]) -> Columns:
        table = pa.concat_tables(read_table(path, PHRASE_COLUMNS) for path in paths)
        table = table.filter(table["held_out"].to_numpy() == self._held_out)
        phrases, one_each = table_phrases(table), np.arange(len(table) + 1)
        lengths = np.diff(phrases.offsets)
        return {
            "words": (phrases.words, phrases.offsets),
            "tags": (phrases.tags, phrases.offsets),
            "spans": (np.stack([np.zeros_like(lengths), lengths], axis=1), one_each),
            "heads": (phrases.heads, one_each),
            "context": (flat_values(table["context"]).to_numpy(), list_offsets(table["context"])),
        }
