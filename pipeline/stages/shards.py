"""The `shards` stage: training sentences as word codes, with the nodes of their binarised trees."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import Dataset, Shard, open_dataset, publish_dataset, write_shard
from phrasemill.pipeline.binarize import binarize
from phrasemill.pipeline.coding import read_training_rows, word_codes
from phrasemill.pipeline.runner import run_tasks
from phrasemill.settings.parsing import TreeSettings
from phrasemill.text.features import tag_codes
from phrasemill.workspace import layout


def _code_shard(vocabulary: Path, held_out: float, keep_unary: bool, folder: Path, path: Path) -> Shard:
    table, excluded = read_training_rows(path, ["sentence", "tokens", "tags", "constituents"], held_out)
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
    counts, dropped = {"words": len(words), "nodes": len(nodes)}, {"held-out sentences": excluded}
    return write_shard(folder / path.name, pa.table(coded), schemas.SHARDS, counts, dropped)


def build_shards(
    parsed: Dataset, vocabulary: Path, held_out: float, trees: TreeSettings, folder: Path
) -> Dataset:
    keep_unary = trees.unary == "keep"
    work = partial(_code_shard, vocabulary.absolute(), held_out, keep_unary, folder.absolute())
    return publish_dataset(folder, schemas.SHARDS, run_tasks("shards", work, parsed.paths, writes=folder))


def run(held_out: float, trees: TreeSettings) -> None:
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    print(build_shards(parsed, layout.VOCABULARY, held_out, trees, layout.SHARDS).summary())
