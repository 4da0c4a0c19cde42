"""The `parse` stage. A shard's parse is cached by its content, so a rerun does only what is new."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import apache_beam as beam

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import DROPPED, Dataset, Shard, open_dataset, publish_dataset, write_shard
from phrasemill.errors import PhrasemillError
from phrasemill.parsing.identity import parser_identity
from phrasemill.parsing.install import parser_digest
from phrasemill.pipeline import parse_cache
from phrasemill.pipeline.jobs import Job, ShardFn, add_to_counters
from phrasemill.pipeline.parse_cache import Entry, ParseCache
from phrasemill.pipeline.process_parser import CRASHED, ONE_THREAD_PARSES, ProcessParser, sentence_rows
from phrasemill.pipeline.transfers import (
    SharedFile,
    SharedFolder,
    Written,
    receive,
    share_files,
    share_folder,
)
from phrasemill.settings.parsing import ParserSettings
from phrasemill.storage import locations
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout


class _Outcome(NamedTuple):
    shard: Shard
    reused: bool
    set_aside: list[tuple[str, str]]  # each document's id and fault


class _Documents(NamedTuple):
    name: str  # of their shard
    ids: list[str]
    texts: list[str]
    forms: list[str]
    digest: str
    key: str  # in the parse cache


@dataclass(eq=False)
class _ParsingFn(ShardFn):
    models: SharedFolder
    digest: str
    settings: ParserSettings
    cache: ParseCache

    def setup(self) -> None:
        super().setup()
        # Not the driver's, because this worker's processor decides the precision.
        self._identity = parser_identity(self.models.local_path(), self.digest, self.settings)

    def read(self, shard: SharedFile) -> _Documents:
        columns = shard.read_table().to_pydict()
        digest = parse_cache.text_digest(columns["text"], columns["form"])
        key = parse_cache.parse_key(self._identity, digest)
        return _Documents(shard.path.name, columns["doc_id"], columns["text"], columns["form"], digest, key)

    def write(self, documents: _Documents, entry: Entry, reused: bool) -> Written[_Outcome]:
        rows = sentence_rows(entry, documents.ids, documents.texts)
        set_aside = [(documents.ids[place], fault) for place, fault in entry.crashes]

        def write_to(path: Path) -> _Outcome:
            shard = write_shard(path, rows, schemas.PARSED, entry.counts, entry.dropped)
            origin = parse_cache.origin_of(documents.key, documents.digest, entry, path)
            return _Outcome(shard.model_copy(update={"origin": origin}), reused, set_aside)

        add_to_counters({**entry.counts, "sentences": len(rows), "cached shards": reused}, entry.dropped)
        return self.job.write(documents.name, write_to)


class _ReuseParse(_ParsingFn):
    """Hands on the shards that the cache lacks as they came."""

    def process(self, element: tuple[int, Any]) -> Iterator[tuple[int, Any]]:
        number, shard = element
        documents = self.read(shard)
        if entry := self.cache.get(documents.key):
            element = number, self.write(documents, entry, reused=True)
            self.job.report_done(number)
        yield element


class _ParseShard(_ParsingFn):
    def setup(self) -> None:
        super().setup()
        self._parser = ProcessParser(self.models.local_path(), self.settings, self.digest)

    def handle(self, shard: SharedFile) -> Written[_Outcome]:
        documents = self.read(shard)
        # A runner that lost a worker repeats whole bundles, with the shards that were finished.
        if not (entry := self.cache.get(documents.key)):
            self.cache.put(documents.key, entry := self._parse(documents))
        return self.write(documents, entry, reused=False)

    def _parse(self, documents: _Documents) -> Entry:
        """An attempt leaves a mark until it ends. If one never did, the shard may have killed a worker."""
        # Not in `setup`, which also runs where every shard was cached.
        self._parser.load()
        mark = self.cache.root / "parsing" / documents.key
        with ONE_THREAD_PARSES:
            is_suspect = locations.file_info(mark) is not None
            locations.write_bytes(mark, b"")
            entry = self._parser.parse(documents.texts, documents.forms, in_child_process=is_suspect)
            locations.remove([mark])
        return entry


def _is_unparsed(element: tuple[int, Any]) -> bool:
    return isinstance(element[1], SharedFile)


@beam.ptransform_fn
def ParseShards(shards: Any, job: Job, models: SharedFolder, digest: str, settings: ParserSettings) -> Any:
    given = job, models, digest, settings, ParseCache(locations.shared_storage())
    looked_up = shards | "Reuse cached parses" >> beam.ParDo(_ReuseParse(*given))
    # Two filters, since Dask merges tagged outputs. What is left is dealt again, so that no worker idles.
    reused = looked_up | "Cached" >> beam.Filter(lambda element: not _is_unparsed(element))
    parsed = (
        looked_up
        | "Not cached" >> beam.Filter(_is_unparsed)
        | "Spread" >> beam.Reshuffle()
        | "Parse" >> beam.ParDo(_ParseShard(*given))
    )
    return (reused, parsed) | "Join" >> beam.Flatten()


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
    job, digest = Job("parse", __name__, folder), parser_digest(parser)
    transform = ParseShards(job, share_folder(parser), digest, settings)
    sizes = [shard.counts["words"] for shard in documents.manifest.shards]
    # Every process would put its own copy of the models on the one GPU.
    most_workers = None if settings.device == "cpu" else 1
    outcomes: list[_Outcome] = receive(
        job.run(
            transform, share_files(documents.paths), sizes, "words", is_slow=True, most_workers=most_workers
        )
    )
    _report_set_aside(outcomes, folder / DROPPED)
    shards = [outcome.shard for outcome in outcomes]
    if not any(shard.rows for shard in shards):
        dropped = dict(sum((Counter(shard.dropped) for shard in shards), Counter[str]()))
        cause = f"the corpus has no sentence to parse (dropped: {dropped})"
        raise PhrasemillError("corpus.sources", cause, "look at its text with `phrasemill read`")
    details = {"parser": digest, "identity": parser_identity(parser, digest, settings)}
    parsed = publish_dataset(folder, schemas.PARSED, shards, details=details)
    return parsed, sum(outcome.reused for outcome in outcomes)


def run(parser: ParserSettings) -> None:
    documents = open_dataset(layout.DOCUMENTS, schemas.DOCUMENTS)
    parsed, reused = parse_corpus(documents, layout.PARSER, parser, layout.PARSED)
    print(f"{parsed.summary()}; {reused} of {len(parsed.paths)} shards came from the cache")
