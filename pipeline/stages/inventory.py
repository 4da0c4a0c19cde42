"""The `inventory` stage: the noun phrases and abbreviations that models list beside their words."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from phrasemill.datasets import schemas
from phrasemill.datasets.abbreviation_store import ABBREVIATIONS_FOLDER
from phrasemill.datasets.columns import flat_values, list_offsets, word_keys
from phrasemill.datasets.holdout import usable_share
from phrasemill.datasets.manifests import Dataset, open_dataset, publish_dataset, write_shard
from phrasemill.model.variants import is_content
from phrasemill.pipeline.abbreviations import MineAbbreviations, publish_abbreviations
from phrasemill.pipeline.coding import load_vocabulary, read_training_rows
from phrasemill.pipeline.counting import CountKeys, Gather
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.relations import build_relations
from phrasemill.pipeline.transfers import (
    SharedFile,
    SharedFolder,
    share_files,
    share_folder,
)
from phrasemill.settings.inventory import InventorySettings
from phrasemill.text.heads import NOUN_TAGS
from phrasemill.workspace import layout

# A row with a reason in `dropped` has no phrase, and counts all that were dropped for that reason.
_COUNTS = pa.schema({"phrase": pa.string(), "dropped": pa.string(), "count": pa.int64()})
_LABELS = ["NP", "NML"]
_DETERMINER_TAGS = frozenset(["DT", "PDT", "PRP$", "WDT", "WP$"])
_NAMING_TAGS = NOUN_TAGS | {"JJ", "JJR", "JJS", "VBG", "VBN", "CD", "FW", "AFX"}
_INNER_TAGS = _NAMING_TAGS | {"IN", "TO", "CC", "DT", "POS", "RB", "RBR", "RBS", "RP"}
_JOINERS = ("-", "/", "&", "'")


def _noun_phrases(table: pa.Table) -> Iterator[tuple[list[str], list[str]]]:
    """The words and tags of those with two words or more, less opening determiners and a closing `'s`."""
    words, tags = word_keys(flat_values(table["tokens"])).to_pylist(), flat_values(table["tags"]).to_pylist()
    nodes = flat_values(table["constituents"])
    shifts = np.repeat(list_offsets(table["tokens"])[:-1], np.diff(list_offsets(table["constituents"])))
    wanted = pc.is_in(nodes.field("label"), pa.array(_LABELS)).to_numpy(zero_copy_only=False)
    starts, ends = ((nodes.field(edge).to_numpy() + shifts)[wanted].tolist() for edge in ("start", "end"))
    # `the civil war` and the `civil war` inside it are one occurrence.
    seen = set()
    for start, end in zip(starts, ends, strict=True):
        while start < end and tags[start] in _DETERMINER_TAGS:
            start += 1
        end -= tags[end - 1] == "POS"
        if end - start >= 2 and (start, end) not in seen:
            seen.add((start, end))
            yield words[start:end], tags[start:end]


def _is_term(words: Sequence[str], tags: Sequence[str]) -> bool:
    """Like `bank of england` or `world war 2`, and unlike `many people`, `20 years` or `paris , france`."""
    return (
        all(is_content(words[edge]) and tags[edge] in _NAMING_TAGS for edge in (0, -1))
        and tags[0] != "CD"
        and all(
            word in _JOINERS or (tag in _INNER_TAGS and any(map(str.isalnum, word)))
            for word, tag in zip(words, tags, strict=True)
        )
    )


def _count_shard(max_words: int, held_out: float, shard: SharedFile) -> pa.Table:
    table, _ = read_training_rows(shard, ["tokens", "tags", "constituents"], held_out)
    counts: Counter[tuple[str, str]] = Counter()
    for words, tags in _noun_phrases(table) if len(table) else ():
        if len(words) > max_words:
            counts["", "too long"] += 1
        else:
            counts[(" ".join(words), "") if _is_term(words, tags) else ("", "not a term")] += 1
    columns = [[phrase for phrase, _ in counts], [reason for _, reason in counts], list(counts.values())]
    return pa.table(columns, schema=_COUNTS)


def _keep_frequent(min_count: int, counts: pa.Table) -> pa.Table:
    is_rare = pc.and_(pc.less(counts["count"], min_count), pc.equal(counts["dropped"], ""))
    rare = pa.table([[""], ["rare"], [pc.sum(counts["count"].filter(is_rare)).as_py() or 0]], schema=_COUNTS)
    return pa.concat_tables([counts.filter(pc.invert(is_rare)), rare])


def association(count: int, word_counts: Sequence[int], tokens: int) -> float:
    """Pointwise mutual information, scaled so that words which occur only together score 1."""
    surprise = math.log(tokens / count)
    information = sum(math.log(tokens / word_count) for word_count in word_counts) - surprise
    return information / ((len(word_counts) - 1) * surprise)


def _keep_best(settings: InventorySettings, shared: SharedFolder, counts: pa.Table) -> pa.Table:
    """At most `max_phrases` phrases with their association, and a row for each reason to drop the others."""
    counts = _keep_frequent(settings.min_count, counts).sort_by(
        [("count", "descending"), ("phrase", "ascending")]
    )
    vocabulary = load_vocabulary(shared)
    tokens = int(vocabulary.counts.sum())
    word_counts = dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))
    rows: list[dict[str, object]] = []
    dropped: Counter[str] = Counter()
    for batch in counts.to_batches(1 << 16):
        for phrase, reason, count in zip(*batch.to_pydict().values(), strict=True):
            of_words = [word_counts.get(word, 0) for word in phrase.split(" ")]
            if reason or 0 in of_words:
                dropped[reason or "with an unknown word"] += count
            elif (score := association(count, of_words, tokens)) < settings.min_association:
                dropped["weakly associated"] += count
            elif len(rows) >= settings.max_phrases:
                dropped["beyond max_phrases"] += count
            else:
                rows.append({"phrase": phrase, "dropped": "", "count": count, "association": round(score, 4)})
    rows += [{"phrase": "", "dropped": reason, "count": count} for reason, count in dropped.items()]
    return pa.Table.from_pylist(rows, _COUNTS.append(schemas.INVENTORY.schema.field("association")))


def _commonest(limit: int, kept: pa.Table) -> pa.Table:
    is_phrase = pc.equal(kept["dropped"], "")
    phrases = kept.filter(is_phrase).sort_by([("count", "descending"), ("phrase", "ascending")])
    count = pc.sum(phrases["count"][limit:]).as_py() or 0
    beyond = pa.Table.from_pylist(
        [{"phrase": "", "dropped": "beyond max_phrases", "count": count}], kept.schema
    )
    return pa.concat_tables([phrases.slice(0, limit), kept.filter(pc.invert(is_phrase)), beyond])


@beam.ptransform_fn
def MineInventory(
    shards: Any,
    job: Job,
    how_many: int,
    vocabulary: SharedFolder,
    held_out: float,
    settings: InventorySettings,
) -> Any:
    """The table of phrases under the key 0, and that of abbreviations under 1."""
    phrases = (
        shards
        | "Count noun phrases"
        >> CountKeys(job, partial(_count_shard, settings.max_words, held_out), how_many)
        | "Keep associated ones" >> beam.Map(partial(_keep_best, settings, vocabulary))
        | "Keep the commonest" >> Gather(partial(_commonest, settings.max_phrases))
    )
    abbreviations = (
        shards
        | "Abbreviations" >> MineAbbreviations(job, how_many, settings.max_abbreviations)
        | "Second key" >> beam.MapTuple(lambda _, table: (1, table))
    )
    return (phrases, abbreviations) | "Join" >> beam.Flatten()


def build_inventory(
    parsed: Dataset, vocabulary: Path, settings: InventorySettings, held_out: float, folder: Path
) -> Dataset:
    job, shards = Job("inventory", __name__), share_files(parsed.paths)
    words, held_out = share_folder(vocabulary), usable_share(parsed, held_out)
    kept, defined = job.combine(MineInventory(job, len(shards), words, held_out, settings), shards)
    abbreviations = publish_abbreviations(defined, folder / ABBREVIATIONS_FOLDER)
    table = kept.filter(pc.equal(kept["dropped"], "")).select(schemas.INVENTORY.schema.names).combine_chunks()
    dropped: Counter[str] = Counter()
    for row in kept.slice(len(table)).to_pylist():
        dropped[row["dropped"]] += row["count"]
    counts = {
        "occurrences": pc.sum(table["count"]).as_py() or 0,
        "abbreviations": abbreviations.manifest.counts["rows"],
    }
    shard = write_shard(folder / "phrases.parquet", table, schemas.INVENTORY, counts)
    return publish_dataset(folder, schemas.INVENTORY, [shard], dropped, {"settings": settings.model_dump()})


def run(held_out: float, inventory: InventorySettings) -> None:
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    print(build_inventory(parsed, layout.VOCABULARY, inventory, held_out, layout.INVENTORY).summary())
    print(build_relations(parsed, layout.VOCABULARY, layout.INVENTORY, held_out, layout.RELATIONS).summary())
