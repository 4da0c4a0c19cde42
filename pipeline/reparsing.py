"""Saying, before a run starts, which parsed text it will parse again."""

from collections.abc import Sequence
from pathlib import Path

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.parsing.identity import parser_identity
from phrasemill.parsing.install import SPAN_MODEL, local_folder, models_digest, parser_digest
from phrasemill.pipeline.parse_cache import ParseCache, parse_key
from phrasemill.settings.parsing import ParserSettings
from phrasemill.storage.locations import shared_storage
from phrasemill.workspace import layout


def reparse_notice(settings: ParserSettings, reading_changes: Sequence[str]) -> str | None:
    """`reading_changes` names what makes `ingest` read the same files in another way."""
    try:
        parsed = open_dataset(layout.PARSED, schemas.PARSED).manifest
    except PhrasemillError:
        return None
    if folder := local_folder(settings.models):
        new = parser_identity(folder, models_digest(settings.models, folder), settings)
    else:
        # Stanza's published models are known only once the `parser` stage has fetched them.
        is_there = layout.PARSER.exists() and not (layout.PARSER / SPAN_MODEL).exists()
        new = parser_identity(Path(), parser_digest(layout.PARSER) if is_there else "", settings)
    old = parsed.details.get("identity")
    held = ParseCache(shared_storage()).keys() if old != new else set()
    lost = [
        shard
        for shard in parsed.shards
        if old != new and not (shard.origin and parse_key(new, shard.origin.text) in held)
    ]
    if lost:
        changed = [name for name in new if old.get(name) != new[name]] if old else ["phrasemill's parser"]
        tokens = sum(shard.counts.get("tokens", 0) for shard in lost)
        amount = f"{tokens:,} tokens in {len(lost):,} of {len(parsed.shards):,} shards"
        return f"{amount} will be parsed again, because of a change in {', '.join(changed)}"
    if reading_changes:
        return (
            f"up to {parsed.counts['tokens']:,} tokens will be parsed again, in the shards whose text is "
            f"altered by a change in {', '.join(reading_changes)}"
        )
    return None
