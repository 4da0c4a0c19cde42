"""The `shards` stage: training sentences as word codes, with the nodes of their binarised trees."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.holdout import usable_share
from phrasemill.datasets.manifests import Dataset, Shard, open_dataset, publish_dataset
from phrasemill.pipeline.binarize import binarize
from phrasemill.pipeline.coding import load_vocabulary, read_training_rows, word_codes
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.transfers import (
    SharedFile,
    SharedFolder,
    Written,
    receive,
    share_files,
    share_folder,
)
from phrasemill.settings.parsing import TreeSettings
from phrasemill.text.features import tag_codes
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.workspace import layout


def _coded(table: pa.Table, vocabulary: Vocabulary, keep_unary: bool) -> tuple[pa.Table, dict[str, int]]:
    words, word_offsets = word_codes(flat_values(table["tokens"]), vocabulary), list_offsets(table["tokens"])
    constituents = flat_values(table["constituents"])
    spans = np.stack([constituents.field(name).to_numpy() for name in ("start", "end", "head")], axis=1)
    nodes, node_offsets = binarize(
        np.diff(word_offsets), spans, list_offsets(table["constituents"]), keep_unary
    )
    tags = flat_values(table["tags"]).dictionary_encode()
    coded = {
        "sentence": table["sentence"],
        "words": pa.ListArray.from_arrays(word_offsets, words),
        "nodes": pa.ListArray.from_arrays(
            node_offsets, pa.StructArray.from_arrays(list(nodes.T[:3]), type=schemas.TREE_NODE)
        ),
        "tags": pa.ListArray.from_arrays(word_offsets, tag_codes(tags.dictionary.to_pylist())[tags.indices]),
        "heads": pa.ListArray.from_arrays(node_offsets, nodes[:, 3]),
    }
    return pa.table(coded), {"words": len(words), "nodes": len(nodes)}


@dataclass(eq=False)
class _CodeShard(ShardFn):
    vocabulary: SharedFolder
    held_out: float
    keep_unary: bool

    def setup(self) -> None:
        super().setup()
        self._words = load_vocabulary(self.vocabulary)

    def handle(self, shard: SharedFile) -> Written[Shard]:
        columns = ["sentence", "tokens", "tags", "constituents"]
        table, excluded = read_training_rows(shard, columns, self.held_out)
        coded, counts = _coded(table, self._words, self.keep_unary)
        dropped = {"held-out sentences": excluded}
        return self.job.write_shard(shard.path.name, coded, schemas.SHARDS, counts, dropped)


@beam.ptransform_fn
def CodeShards(shards: Any, job: Job, vocabulary: SharedFolder, held_out: float, trees: TreeSettings) -> Any:
    return shards | "Code" >> beam.ParDo(_CodeShard(job, vocabulary, held_out, trees.unary == "keep"))


def build_shards(
    parsed: Dataset, vocabulary: Path, held_out: float, trees: TreeSettings, folder: Path
) -> Dataset:
    job = Job("shards", __name__, folder)
    transform = CodeShards(job, share_folder(vocabulary), usable_share(parsed, held_out), trees)
    return publish_dataset(folder, schemas.SHARDS, receive(job.run(transform, share_files(parsed.paths))))


def run(held_out: float, trees: TreeSettings) -> None:
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    print(build_shards(parsed, layout.VOCABULARY, held_out, trees, layout.SHARDS).summary())
