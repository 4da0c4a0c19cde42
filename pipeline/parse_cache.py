"""Parsed shards by their content. Entries hold no ids, which come from paths."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Origin, Shard, open_dataset, read_table
from phrasemill.errors import PhrasemillError
from phrasemill.parsing.identity import Identity, head_rules_digest
from phrasemill.storage.files import file_digest, value_digest
from phrasemill.storage.locations import (
    Location,
    files_under,
    read_bytes,
    shared_storage,
    touch,
    write_bytes,
)
from phrasemill.text.trees import with_heads

# A row a sentence. `document` is the place of its document in the shard.
SCHEMA = pa.schema(
    [
        ("document", pa.int32()),
        *map(schemas.PARSED.schema.field, ("sentence", "tokens", "tags", "constituents")),
    ]
)

_FOLDER = "parsed"
_TALLIES = b"tallies"
_HEAD_RULES = b"head rules"
_SEAL = b"sha256"
_BLANK_SEAL = b"0" * 64


class Entry(NamedTuple):
    sentences: pa.Table
    counts: dict[str, int]
    dropped: dict[str, int]
    crashes: Sequence[tuple[int, str]] = ()  # each document's place, and what it did to the parser


def text_digest(texts: Sequence[str], forms: Sequence[str]) -> str:
    return value_digest([texts, forms])


def parse_key(identity: Identity, text: str) -> str:
    return value_digest([schemas.PARSED.version, identity, text])


def _with_new_heads(sentences: pa.Table) -> pa.Table:
    constituents = [
        with_heads(tokens, tags, ((node["start"], node["end"], node["label"]) for node in nodes)).constituents
        for tokens, tags, nodes in zip(*sentences.select(SCHEMA.names[2:]).to_pydict().values(), strict=True)
    ]
    field = SCHEMA.field("constituents")
    return sentences.set_column(SCHEMA.names.index(field.name), field, pa.array(constituents, field.type))


def _file(key: str) -> str:
    return f"{_FOLDER}/{key[:2]}/{key}.parquet"


def _swap_seal(data: bytes, old: bytes, new: bytes) -> bytes:
    return new.join(data.rsplit(old, 1))


def _seal(key: str, blank: bytes) -> bytes:
    """Parquet's own checksums leave out its footer and page headers, and do not know the key."""
    return hashlib.sha256(key.encode() + blank).hexdigest().encode()


@dataclass(frozen=True)
class ParseCache:
    root: Location

    def get(self, key: str) -> Entry | None:
        """A damaged entry counts as none. Heads are those of the present rules."""
        try:
            data = read_bytes(self.root / _file(key))
        except FileNotFoundError:
            return None
        try:
            file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
            notes = file.metadata.metadata or {}
            if (seal := notes.get(_SEAL)) and seal != _seal(key, _swap_seal(data, seal, _BLANK_SEAL)):
                return None
            entry = Entry(file.read(use_threads=False).cast(SCHEMA), **json.loads(notes[_TALLIES]))
        except (OSError, KeyError, TypeError, ValueError, pa.ArrowException):
            return None
        if notes.get(_HEAD_RULES) == head_rules_digest().encode():
            touch(self.root / _file(key))
        else:
            self.put(key, entry := entry._replace(sentences=_with_new_heads(entry.sentences)))
        return entry

    def put(self, key: str, entry: Entry, head_rules: str | None = None) -> None:
        rules = head_rules_digest() if head_rules is None else head_rules
        tallies = {"counts": entry.counts, "dropped": entry.dropped, "crashes": entry.crashes}
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(sink, SCHEMA, compression="zstd", write_page_checksum=True) as writer:
            writer.write_table(entry.sentences)
            writer.add_key_value_metadata(
                {_TALLIES: json.dumps(tallies), _HEAD_RULES: rules, _SEAL: _BLANK_SEAL}
            )
        blank = sink.getvalue().to_pybytes()
        write_bytes(self.root / _file(key), _swap_seal(blank, _BLANK_SEAL, _seal(key, blank)))

    def restore(self, path: Path, shard: Shard) -> bool:
        """Make a parsed shard's entry again from its file."""
        # An edited shard must not reach other workspaces through the cache.
        if not (origin := shard.origin) or file_digest(path) != origin.sha256:
            return False
        rows = read_table(path, SCHEMA.names[1:])
        ranks = np.cumsum(rows["sentence"].to_numpy() == 0) - 1
        places = np.delete(np.arange(ranks.max(initial=0) + 1 + len(origin.skipped)), origin.skipped)
        sentences = rows.add_column(0, "document", pa.array(places[ranks])).cast(SCHEMA)
        self.put(origin.key, Entry(sentences, shard.counts, shard.dropped, origin.crashes), origin.head_rules)
        return True

    def keys(self) -> set[str]:
        return {file.path.stem for file in files_under(self.root / _FOLDER)}


def origin_of(key: str, text: str, entry: Entry, shard: Path) -> Origin:
    numbers = entry.sentences["document"].to_numpy()
    skipped = np.setdiff1d(np.arange(numbers.max(initial=0)), numbers).tolist()
    return Origin(
        key=key,
        sha256=file_digest(shard),
        text=text,
        head_rules=head_rules_digest(),
        skipped=skipped,
        crashes=list(entry.crashes),
    )


def uncached_shards(folder: Path) -> dict[Path, Shard]:
    """Those of a parsed corpus that the cache lacks, as after `dvc pull`."""
    try:
        parsed = open_dataset(folder, schemas.PARSED)
    except PhrasemillError:
        return {}
    held = ParseCache(shared_storage()).keys()
    return {
        path: shard
        for path, shard in zip(parsed.paths, parsed.manifest.shards, strict=True)
        if shard.origin and shard.origin.key not in held and path.is_file()
    }
