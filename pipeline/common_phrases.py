"""The corpus's most frequent base noun phrases: what a phrase's paraphrase is ranked against."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.datasets.manifests import Dataset, read_table
from phrasemill.pipeline.counting import count_keys


def _count_shard(path: Path) -> pa.Table:
    table = read_table(path, ["words", "tags", "head"])
    unknown = np.concatenate([[0], np.cumsum(flat_values(table["words"]).to_numpy() < 0)])
    table = table.filter(np.diff(unknown[list_offsets(table["words"])]) == 0)
    columns = {
        name: pc.binary_join(table[name].cast(pa.list_(pa.string())), " ") for name in ("words", "tags")
    }
    return pa.table({**columns, "head": table["head"], "count": np.ones(len(table), np.int64)})


def _first(limit: int, counts: pa.Table) -> pa.Table:
    return counts.sort_by([("count", "descending"), ("words", "ascending")]).slice(0, limit)


def _commonest(limit: int, counts: pa.Table) -> pa.Table:
    """One row a phrase, with its commonest analysis and the count of all."""
    counts = counts.sort_by([("count", "descending"), ("tags", "ascending"), ("head", "ascending")])
    phrases = counts.group_by("words", use_threads=False).aggregate(
        [("tags", "first"), ("head", "first"), ("count", "sum")]
    )
    return _first(limit, phrases.rename_columns([name.partition("_")[0] for name in phrases.column_names]))


def common_phrases(phrases: Dataset, limit: int, scratch: Path) -> pa.Table:
    """Commonest first, of known words only: `words` (codes) and `tags`, joined by spaces; `head`; `count`."""
    keep, prune = partial(_commonest, limit), partial(_first, limit)
    return count_keys("noun phrases", _count_shard, phrases.paths, scratch, keep, prune)
