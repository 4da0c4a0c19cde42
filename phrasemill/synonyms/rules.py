"""Solr's synonym format, which Elasticsearch and OpenSearch read too."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from phrasemill.storage.files import publishing
from phrasemill.text.normalization import normalize

_SPECIAL = re.compile(r"[\\,=#]")


def is_searchable(text: str) -> bool:
    """Lucene refuses a whole file if its analyser leaves nothing of one term."""
    return any(character.isalpha() or character.isdecimal() for character in normalize(text))


def has_rules(path: Path) -> bool:
    return path.exists() and any(line.strip()[:1] not in b"#" for line in path.read_bytes().splitlines())


def write_rules(path: Path, comment: str, rules: Iterable[tuple[str, Sequence[str]]]) -> int:
    """A rule is a term and what a search for it finds as well. Returns their number."""
    written = 0
    with publishing(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        stream.write(f"# Written by phrasemill: {comment}\n")
        for term, others in rules:
            # One-way rules: with `a, b, c`, two synonyms of a term would become synonyms of each other.
            escaped = [_SPECIAL.sub(r"\\\g<0>", normalize(text)) for text in (term, *others)]
            stream.write(f"{escaped[0]} => {', '.join(escaped)}\n")
            written += 1
    return written
