"""A sentence for each term, from a workspace's parsed corpus. Models hold no sentences."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets, word_keys
from phrasemill.datasets.manifests import open_dataset
from phrasemill.text.private import redact

_FEWEST_TOKENS = 8
_CONTEXT_TOKENS = 16
_SPACING = re.compile(r" (?=[,.;:?!%)\]](?: |$)|n't\b|'s\b)|(?<=[(\[]) | (?=- )|(?<= -) ")


def find_examples(parsed: Path, keys: Iterable[str]) -> dict[str, str]:
    """By key: the first sentence that has the term and is long enough to show its use, or else the first."""
    wanted: dict[str, set[str]] = defaultdict(set)
    for key in keys:
        wanted[key.partition(" ")[0]].add(key)
    examples: dict[str, str] = {}
    for table in open_dataset(parsed, schemas.PARSED).tables(["tokens"]):
        if not any(wanted.values()):
            break
        if not len(table):
            continue
        tokens, edges = flat_values(table["tokens"]), list_offsets(table["tokens"])
        coded = word_keys(tokens)
        codes, words = coded.indices.to_numpy(), np.array(coded.dictionary.to_pylist(), object)
        [places] = np.array([bool(wanted.get(word)) for word in words], bool)[codes].nonzero()
        rows, lowered, edges = np.searchsorted(edges, places, "right"), words[codes].tolist(), edges.tolist()
        for place, row in zip(places.tolist(), rows.tolist(), strict=True):
            first, last = edges[row - 1], edges[row]
            for key in list(wanted[lowered[place]]):
                end = min(place + key.count(" ") + 1, last)
                if " ".join(lowered[place:end]) != key:
                    continue
                if is_long := last - first >= _FEWEST_TOKENS:
                    wanted[lowered[place]].remove(key)
                if is_long or key not in examples:
                    examples[key] = _shown(tokens[first:last].to_pylist(), place - first, end - first)
    return examples


def _shown(tokens: Sequence[str], start: int, end: int) -> str:
    """Masked again, since the corpus may have been read without masks. A masked sentence is not cut, which
    could leave a part of a number that is no longer recognised."""
    whole = _SPACING.sub("", " ".join(tokens))
    if (masked := redact(whole)) != whole:
        return masked
    start, end = max(start - _CONTEXT_TOKENS, 0), end + _CONTEXT_TOKENS
    return "… " * (start > 0) + _SPACING.sub("", " ".join(tokens[start:end])) + " …" * (end < len(tokens))
