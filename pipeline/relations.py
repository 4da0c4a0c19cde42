"""The `inventory` stage's second job: how sentences relate the words and phrases that are listed."""

from collections import Counter
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets, word_keys
from phrasemill.datasets.holdout import usable_share
from phrasemill.datasets.manifests import Dataset, open_dataset, publish_dataset, write_shard
from phrasemill.model.relations import ADJACENT, ALIAS, APPOSED
from phrasemill.model.variants import is_content
from phrasemill.pipeline.coding import load_vocabulary, read_training_rows
from phrasemill.pipeline.counting import CountKeys, Gather, sum_counts
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.relation_patterns import Patterns
from phrasemill.pipeline.transfers import SharedFile, SharedFolder, share_files, share_folder

MOST_PAIRS = 200_000
# The rarer of two halves of a name stands beside the other at least this often.
_LEAST_ADJACENT_SHARE = 0.05
# A row without terms counts all that was dropped for the reason in `relation`.
_COUNTS = schemas.RELATIONS.schema.remove_metadata()


@lru_cache(maxsize=1)
def _listed_terms(vocabulary: SharedFolder, inventory: SharedFolder) -> dict[str, int]:
    """With their counts. Nothing else is kept, so the relations name no string that a model does not list."""
    words = load_vocabulary(vocabulary)
    phrases = open_dataset(inventory.local_path(), schemas.INVENTORY).read().to_pydict()
    counts = zip([*words.words, *phrases["phrase"]], words.counts.tolist() + phrases["count"], strict=True)
    return {term: count for term, count in counts if is_content(term)}


def _table(counts: Counter[tuple[str, str, str]]) -> pa.Table:
    columns = [[key[place] for key in counts] for place in range(3)]
    return pa.table([*columns, list(counts.values())], schema=_COUNTS)


def _strings(coded: pa.DictionaryArray) -> list[str]:
    """Several times as fast as `to_pylist`, which makes a string for each occurrence."""
    return [*map(coded.dictionary.to_pylist().__getitem__, coded.indices.to_numpy().tolist())]


def _count_shard(
    vocabulary: SharedFolder, inventory: SharedFolder, held_out: float, shard: SharedFile
) -> pa.Table:
    table, _ = read_training_rows(shard, ["tokens", "tags", "constituents"], held_out)
    listed, counts = _listed_terms(vocabulary, inventory), Counter[tuple[str, str, str]]()
    if not len(table):
        return _table(counts)
    words, tags = (
        _strings(word_keys(flat_values(table["tokens"]))),
        _strings(flat_values(table["tags"]).dictionary_encode()),
    )
    nodes = flat_values(table["constituents"])
    spans = list(zip(*(nodes.field(edge).to_numpy().tolist() for edge in ("start", "end")), strict=True))
    word_edges, node_edges = (list_offsets(table[name]).tolist() for name in ("tokens", "constituents"))
    for row in range(len(table)):
        own = slice(word_edges[row], word_edges[row + 1])
        for found in Patterns(
            words[own], tags[own], spans[node_edges[row] : node_edges[row + 1]]
        ).relations():
            counts[found if found[0] in listed and found[1] in listed else ("", "", "of unlisted terms")] += 1
    return _table(counts)


def _keep_telling(vocabulary: SharedFolder, inventory: SharedFolder, counts: pa.Table) -> pa.Table:
    listed, kept = _listed_terms(vocabulary, inventory), Counter[tuple[str, str, str]]()
    for batch in counts.to_batches(1 << 16):
        for first, second, relation, count in zip(*batch.to_pydict().values(), strict=True):
            rarer = min(listed.get(first, 0), listed.get(second, 0))
            is_chance = relation == ADJACENT and count < max(2, _LEAST_ADJACENT_SHARE * rarer)
            kept[("", "", "seldom adjacent") if is_chance else (first, second, relation)] += count
    return _table(kept)


def _commonest(limit: int, counts: pa.Table) -> pa.Table:
    """The drops, then the pairs. Those that name one thing twice are few, and are cut last."""
    is_pair = pc.not_equal(counts["first"], "")
    pairs = counts.filter(is_pair)
    pairs = pairs.append_column("names", pc.is_in(pairs["relation"], pa.array([ALIAS, APPOSED])))
    order = [
        ("names", "descending"),
        ("count", "descending"),
        *((name, "ascending") for name in _COUNTS.names[:3]),
    ]
    pairs = pairs.sort_by(order).select(_COUNTS.names)
    beyond = _table(Counter({("", "", "beyond the limit"): pc.sum(pairs["count"][limit:]).as_py() or 0}))
    drops = sum_counts(pa.concat_tables([counts.filter(pc.invert(is_pair)), beyond]))
    return pa.concat_tables([drops, pairs.slice(0, limit)])


@beam.ptransform_fn
def MineRelations(
    shards: Any, job: Job, how_many: int, vocabulary: SharedFolder, inventory: SharedFolder, held_out: float
) -> Any:
    return (
        shards
        | "Count pairs" >> CountKeys(job, partial(_count_shard, vocabulary, inventory, held_out), how_many)
        | "Keep telling ones" >> beam.Map(partial(_keep_telling, vocabulary, inventory))
        | "Keep the commonest" >> Gather(partial(_commonest, MOST_PAIRS))
    )


def build_relations(
    parsed: Dataset, vocabulary: Path, inventory: Path, held_out: float, folder: Path
) -> Dataset:
    job, shards = Job("relations", __name__), share_files(parsed.paths)
    lists = share_folder(vocabulary), share_folder(inventory)
    (kept,) = job.combine(MineRelations(job, len(shards), *lists, usable_share(parsed, held_out)), shards)
    pairs = kept.filter(pc.not_equal(kept["first"], "")).combine_chunks()
    dropped = {row["relation"]: row["count"] for row in kept.slice(0, len(kept) - len(pairs)).to_pylist()}
    shard = write_shard(folder / "pairs.parquet", pairs, schemas.RELATIONS)
    return publish_dataset(folder, schemas.RELATIONS, [shard], dropped)
