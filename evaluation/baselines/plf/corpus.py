"""The parsed sentences that PLF counts in."""

import math
from collections.abc import Iterator, Mapping

import pyarrow as pa

from phrasemill.datasets.holdout import is_held_out
from phrasemill.datasets.manifests import Dataset, read_table
from phrasemill.evaluation.baselines.plf.relations import COLUMNS, Relations, find_relations

# Each batch is merged into all the counts so far, so small batches are slow.
_BATCH_SENTENCES = 80_000


def training_relations(
    parsed: Dataset, index: Mapping[str, int], held_out: float, max_words: int
) -> Iterator[Relations]:
    """Of a corpus with more than `max_words`, every n-th shard is read."""
    stride = max(1, math.ceil(parsed.manifest.counts["tokens"] / max_words))
    paths = parsed.paths[::stride]
    tables, sentences = [], 0
    for path in paths:
        table = read_table(path, [*COLUMNS, "doc_hash"])
        tables.append(table.filter(~is_held_out(table["doc_hash"].to_numpy(), held_out)))
        sentences += len(tables[-1])
        if sentences >= _BATCH_SENTENCES or (sentences and path == paths[-1]):
            yield find_relations(pa.concat_tables(tables), index)
            tables, sentences = [], 0
