"""A parsed sentence: tokens, tags and constituents with their heads."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from phrasemill.text.heads import head_child

Span = tuple[int, int, str]
"""Start, exclusive end and label."""


class Constituent(NamedTuple):
    start: int
    end: int
    label: str
    head: int


class Sentence(NamedTuple):
    """Constituents are in pre-order, without a ROOT node and without the tags' own nodes."""

    tokens: list[str]
    tags: list[str]
    constituents: list[Constituent]


# A few thousand productions cover nearly all text.
_cached_head_child = lru_cache(maxsize=1 << 16)(head_child)


def with_heads(tokens: Sequence[str], tags: Sequence[str], spans: Iterable[Span]) -> Sentence:
    """Build a sentence from nested spans in pre-order."""
    # Going backwards, a phrase's children are finished before it. These hold, for each position,
    # the end, label and head of the tallest finished node that starts there.
    ends, labels, heads = list(range(1, len(tags) + 1)), list(tags), list(range(len(tags)))
    constituents = []
    for start, end, label in reversed(list(spans)):
        child_labels, child_heads, position = [], [], start
        while position < end:
            child_labels.append(labels[position])
            child_heads.append(heads[position])
            position = ends[position]
        head = child_heads[_cached_head_child(label, tuple(child_labels))]
        ends[start], labels[start], heads[start] = end, label, head
        constituents.append(Constituent(start, end, label, head))
    return Sentence(list(tokens), list(tags), constituents[::-1])


def base_noun_phrases(sentence: Sentence) -> list[Constituent]:
    """The noun phrases that contain no other."""
    noun_phrases = [constituent for constituent in sentence.constituents if constituent.label == "NP"]
    following_starts = [*(constituent.start for constituent in noun_phrases[1:]), len(sentence.tokens)]
    return [
        phrase for phrase, start in zip(noun_phrases, following_starts, strict=False) if start >= phrase.end
    ]
