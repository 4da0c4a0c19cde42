"""The `parse` stage. A shard's parse is cached by its content, so a rerun does only what is new."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.holdout import document_hash
from phrasemill.datasets.manifests import (
    DROPPED,
    Dataset,
    Shard,
    open_dataset,
    publish_dataset,
    read_table,
    write_shard,
)
from phrasemill.errors import PhrasemillError
from phrasemill.parsing.identity import Identity, parser_identity
from phrasemill.parsing.install import parser_digest
from phrasemill.pipeline import parse_cache
from phrasemill.pipeline.crashes import ChildProcess, parse_around_crashes
from phrasemill.pipeline.parse_cache import Entry, ParseCache
from phrasemill.pipeline.runner import run_tasks
from phrasemill.settings.parsing import ParserSettings
from phrasemill.storage.files import write_text
from phrasemill.storage.locations import locate
from phrasemill.storage.shared_store import shared_store
from phrasemill.storage.stores import Store
from phrasemill.text.trees import Sentence
from phrasemill.workspace import layout

if TYPE_CHECKING:
    from phrasemill.parsing.parser import Parser

CRASHED = "documents that crash the parser"


@dataclass(frozen=True)
class _Recipe:
    folder: Path
    settings: ParserSettings
    digest: str

    @property
    def identity(self) -> Identity:
        return parser_identity(self.folder, self.digest, self.settings)

    def parse(self, texts: Sequence[str], forms: Sequence[str]) -> Entry:
        parsed = _parser(self).parse_documents(texts, forms)
        return Entry(_sentence_table(parsed.documents), parsed.counts, parsed.dropped)


class _Outcome(NamedTuple):
    shard: Shard
    reused: bool
    set_aside: list[tuple[str, str]]  # each document's id and fault


@lru_cache(maxsize=1)
def _parser(recipe: _Recipe) -> "Parser":
    # Imported here, so that a worker with only cached shards never loads PyTorch.
    from phrasemill.parsing.parser import load_parser

    return load_parser(recipe.folder, recipe.settings)


def _sentence_table(documents: list[list[Sentence]]) -> pa.Table:
    sentences = [sentence for document in documents for sentence in document]
    sizes = [len(document) for document in documents]
    columns = {
        "document": np.repeat(np.arange(len(documents)), sizes),
        "sentence": [number for size in sizes for number in range(size)],
        "tokens": [sentence.tokens for sentence in sentences],
        "tags": [sentence.tags for sentence in sentences],
        "constituents": [sentence.constituents for sentence in sentences],
    }
    return pa.table(columns, parse_cache.SCHEMA)


def _parse_anew(recipe: _Recipe, attempts: Store, key: str, texts: list[str], forms: list[str]) -> Entry:
    """An attempt leaves a mark until it ends. If one never ended, the shard may have killed its worker."""
    is_suspect = attempts.find(key) is not None
    attempts.write(key, b"")
    with closing(ChildProcess(recipe.parse)) as apart:
        entry, crashes = parse_around_crashes(apart if is_suspect else recipe.parse, texts, forms)
    attempts.delete([key])
    dropped = Counter(entry.dropped)
    if crashes:
        dropped.update({CRASHED: len(crashes), "documents without words": -len(crashes)})
    return Entry(entry.sentences, entry.counts, dropped, crashes)


def _parse_shard(recipe: _Recipe, store: Store, folder: Path, path: Path) -> _Outcome:
    documents, cache = read_table(path), ParseCache(locate(store.address()))
    texts, forms = documents["text"].to_pylist(), documents["form"].to_pylist()
    key = parse_cache.parse_key(recipe.identity, text := parse_cache.text_digest(texts, forms))
    reused = (entry := cache.get(key)) is not None
    if entry is None:
        cache.put(key, entry := _parse_anew(recipe, store.under("parsing"), key, texts, forms))

    ids, numbers = documents["doc_id"], entry.sentences["document"]
    hashes = pa.array(map(document_hash, texts), pa.uint64())
    rows = entry.sentences.drop_columns("document").add_column(0, "doc_id", ids.take(numbers))
    rows = rows.add_column(1, "doc_hash", hashes.take(numbers)).combine_chunks()
    shard = write_shard(folder / path.name, rows, schemas.PARSED, entry.counts, entry.dropped)
    origin = parse_cache.origin_of(key, text, entry, folder / path.name)
    set_aside = [(ids[place].as_py(), fault) for place, fault in entry.crashes]
    return _Outcome(shard.model_copy(update={"origin": origin}), reused, set_aside)


def _report_set_aside(outcomes: Sequence[_Outcome], path: Path) -> None:
    if documents := [document for outcome in outcomes for document in outcome.set_aside]:
        rows = ({"reason": CRASHED, "place": doc_id, "text": fault} for doc_id, fault in documents)
        write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
        first = f"{documents[0][0]}: it crashes the parser ({documents[0][1]})"
        print(f"warning: {first}; {path} lists all {len(documents):,} that were set aside", file=sys.stderr)


def parse_corpus(
    documents: Dataset, parser: Path, settings: ParserSettings, folder: Path
) -> tuple[Dataset, int]:
    """The parsed corpus, and how many of its shards came from the cache."""
    recipe = _Recipe(parser.absolute(), settings, parser_digest(parser))
    work = partial(_parse_shard, recipe, shared_store(), folder.absolute())
    sizes = [shard.counts["words"] for shard in documents.manifest.shards]
    outcomes = run_tasks("parse", work, documents.paths, sizes, "words", writes=folder)
    _report_set_aside(outcomes, folder / DROPPED)
    shards = [outcome.shard for outcome in outcomes]
    if not any(shard.rows for shard in shards):
        dropped = dict(sum((Counter(shard.dropped) for shard in shards), Counter[str]()))
        cause = f"the corpus has no sentence to parse (dropped: {dropped})"
        raise PhrasemillError("corpus.sources", cause, "look at its text with `phrasemill read`")
    parsed = publish_dataset(
        folder, schemas.PARSED, shards, details={"parser": recipe.digest, "identity": recipe.identity}
    )
    return parsed, sum(outcome.reused for outcome in outcomes)


def run(parser: ParserSettings) -> None:
    documents = open_dataset(layout.DOCUMENTS, schemas.DOCUMENTS)
    parsed, reused = parse_corpus(documents, layout.PARSER, parser, layout.PARSED)
    print(f"{parsed.summary()}; {reused} of {len(parsed.paths)} shards came from the cache")
