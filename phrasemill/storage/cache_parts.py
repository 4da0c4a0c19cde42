"""What lies in the cache. A file that fits none of these patterns is not ours, and is never pruned."""

import re
from typing import NamedTuple


class Part(NamedTuple):
    holds: str
    entry: str  # matches the start of a key. Files that agree in the match stay or go together


_DIGEST = "[0-9a-f]{64}"

PARTS = {
    "parsed": Part("parsed shards", rf"parsed/\w\w/\.?{_DIGEST}\..*"),
    "taught": Part("a teacher's vectors", rf"taught/{_DIGEST}(/\d+/\.?[0-9a-f]{{50}}.*|\.sqlite)"),
    "checkpoints": Part("interrupted training", r"checkpoints/\.?[\w-]+-[0-9a-f]{16}\.(pt|safetensors).*"),
    "downloads": Part(
        "corpora, benchmarks and Stanza's models",
        rf"(downloads|wikimedia)/[0-9a-f]{{16,}}/|(urls|partial)/{_DIGEST}|wheels/[^/]+==[^/]+/"
        r"|stanza/\d[\d.]*/|quick-start/[\w-]+\.jsonl$",
    ),
    "transfers": Part("a cluster's copies of inputs and outputs", rf"objects/\w\w/\.?{_DIGEST}.*"),
    "scratch": Part(
        "working files of running or interrupted stages",
        rf"jobs/[0-9a-f]{{32}}/|ingest/[0-9a-f]{{16}}/|(parsing|digests)/\.?{_DIGEST}.*",
    ),
}


def part_of(key: str) -> tuple[str, str] | None:
    """The names of the part and the entry that a file belongs to."""
    matches = ((name, re.match(part.entry, key)) for name, part in PARTS.items())
    return next(((name, match[0]) for name, match in matches if match), None)
