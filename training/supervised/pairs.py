"""The one form that every supervised task takes, and `data/pairs/<task>`, where it is stored."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import pyarrow as pa

from phrasemill.datasets.manifests import Dataset, open_dataset, publish_dataset, read_table, write_shard
from phrasemill.datasets.schemas import Format
from phrasemill.text.heads import head_of_flat_phrase
from phrasemill.text.trees import Sentence

Kind = Literal["words", "phrases", "binary", "choice", "rated"]
"""Rank the target among words or phrases; tell true pairs from false; pick one of five; follow ratings."""

Parse = Callable[[Sequence[Sequence[str]]], list[Sentence]]

CANDIDATES = "candidates"
_HELD_OUT_SHARE = 0.15
_COLUMNS = {
    "number": pa.int32(),
    "texts": pa.list_(pa.string()),
    "tags": pa.list_(pa.string()),
    "heads": pa.list_(pa.int32()),
    "label": pa.float64(),
}
FORMAT = Format("pairs", 1, pa.schema(_COLUMNS, metadata={"phrasemill": "pairs/1"}))


class Tagged(NamedTuple):
    """Lower-cased tokens and their tags, each joined by spaces. A lone word needs no tag."""

    text: str
    tags: str = ""
    head: int = 0

    @property
    def tokens(self) -> list[str]:
        return self.text.split(" ")


class Record(NamedTuple):
    """A source, its target and any wrong choices. The label is from 0 to 1."""

    phrases: tuple[Tagged, ...]
    label: float = 1.0


@dataclass
class Pairs:
    kind: Kind
    splits: dict[str, list[Record]]  # train (most accurate first, where known), test, and dev if there is one
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def annotate(texts: Iterable[str], parse: Parse) -> tuple[dict[str, Tagged], set[str]]:
    """Each text of space-separated tokens with its tags and head, and those that are noun phrases."""
    distinct = dict.fromkeys(texts)
    tagged, noun_phrases = {text: Tagged(text.lower()) for text in distinct}, set()
    longer = [text for text in distinct if " " in text]
    for text, tree in zip(longer, parse([text.split(" ") for text in longer]), strict=True):
        whole = (node for node in tree.constituents if node.end - node.start == len(tree.tokens))
        if noun_phrase := next((node for node in whole if node.label == "NP"), None):
            noun_phrases.add(text)
        head = noun_phrase.head if noun_phrase else head_of_flat_phrase(tree.tags)
        tagged[text] = Tagged(text.lower(), " ".join(tree.tags), head)
    return tagged, noun_phrases


def assign_splits(groups: Iterable[str]) -> dict[str, str]:
    """By hash, 15% of the distinct groups are for testing and 15% for development."""
    ordered = sorted(set(groups), key=lambda group: hashlib.sha256(group.encode()).digest())
    size = max(1, round(_HELD_OUT_SHARE * len(ordered)))
    return {group: ("test", "dev", "train")[min(place // size, 2)] for place, group in enumerate(ordered)}


def split_by_source(records: Sequence[Record]) -> dict[str, list[Record]]:
    """No source phrase is in two splits."""
    homes = assign_splits(record.phrases[0].text for record in records)
    splits: dict[str, list[Record]] = {"train": [], "dev": [], "test": []}
    for record in records:
        splits[homes[record.phrases[0].text]].append(record)
    return splits


def write_pairs(folder: Path, pairs: Pairs) -> Dataset:
    shards = []
    for split, records in pairs.splits.items():
        columns = {
            "number": range(len(records)),
            "texts": [[phrase.text for phrase in record.phrases] for record in records],
            "tags": [[phrase.tags for phrase in record.phrases] for record in records],
            "heads": [[phrase.head for phrase in record.phrases] for record in records],
            "label": [record.label for record in records],
        }
        table = pa.table(columns, FORMAT.schema)
        shards.append(write_shard(folder / f"{split}.parquet", table, FORMAT, {split: len(records)}))
    return publish_dataset(folder, FORMAT, shards, pairs.dropped, {"kind": pairs.kind, "notes": pairs.notes})


def write_not_run(folder: Path, reason: str) -> None:
    publish_dataset(folder, FORMAT, [], details={"not_run": reason})


def open_pairs(folder: Path) -> Dataset:
    return open_dataset(folder, FORMAT)


def read_pairs(stored: Dataset) -> Pairs:
    splits = {}
    for path in stored.paths:
        columns = read_table(path, ["texts", "tags", "heads", "label"]).to_pydict()
        splits[path.stem] = [
            Record(tuple(map(Tagged, texts, tags, heads)), label)
            for texts, tags, heads, label in zip(*columns.values(), strict=True)
        ]
    manifest = stored.manifest
    return Pairs(manifest.details["kind"], splits, Counter(manifest.dropped), manifest.details["notes"])


def training_data(stored: Dataset) -> Dataset:
    """The training split alone, with the counts that the training loop follows."""
    (shard,) = (shard for shard in stored.manifest.shards if shard.file == "train.parquet")
    counts = {"words": shard.rows}
    manifest = stored.manifest.model_copy(
        update={"counts": counts, "shards": [shard.model_copy(update={"counts": counts})]}
    )
    return Dataset(stored.folder, manifest)
