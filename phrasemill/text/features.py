"""FCT's feature templates: Table 1 of Yu & Dredze (2015), for many phrases at once.

A feature is one integer, `template << 40 | first << 20 | second`. Saved models hold these keys, so the
order of TAGS and TEMPLATES is part of the model format: append, never reorder.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phrasemill.text.vocabulary import Vocabulary

Integers = NDArray[np.integer[Any]]

# Tags and clusters share three codes: before the phrase, after it, and not known.
_RESERVED = ("<begin>", "<end>", "<unknown>")
BEGIN, END, OTHER = range(3)
_PENN_TAGS = (
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB , . : `` '' -LRB- -RRB- $ # HYPH NFP ADD AFX"
)
TAGS = (*_RESERVED, *_PENN_TAGS.split())
_TAG_CODES = {tag: code for code, tag in enumerate(TAGS)}
_FUNCTION_TAGS = [_TAG_CODES[tag] for tag in ("IN", "TO", "CC")]
_FIRST_FORM = 1 << 16
MAX_CLUSTERS = _FIRST_FORM - len(_RESERVED)
_PART_BITS = 20
_PART_MASK = (1 << _PART_BITS) - 1
MAX_DISTANCE = 10
ABSENT = -1

_TAG_WINDOW = ("tag[-1]", "tag", "tag[+1]")
_CLUSTER_WINDOW = ("cluster[-1]", "cluster", "cluster[+1]")
TEMPLATES: tuple[tuple[str, ...], ...] = (
    *((name,) for name in _TAG_WINDOW),
    ("tag[-1]", "tag"),
    ("tag", "tag[+1]"),
    *((name,) for name in _CLUSTER_WINDOW),
    ("cluster[-1]", "cluster"),
    ("cluster", "cluster[+1]"),
    ("is_head",),
    *((name, "is_head") for name in _TAG_WINDOW + _CLUSTER_WINDOW),
    ("distance",),
    *((name, "distance") for name in _TAG_WINDOW + _CLUSTER_WINDOW),
    ("tag[head]",),
    ("cluster[head]",),
    ("tag[head]", "tag"),
    ("cluster[head]", "cluster"),
)


def tag_codes(tags: Iterable[str]) -> NDArray[np.int32]:
    return np.fromiter((_TAG_CODES.get(tag, OTHER) for tag in tags), np.int32)


@dataclass(frozen=True)
class Phrases:
    """Phrases laid end to end: phrase `p` has the words from `offsets[p]` up to `offsets[p + 1]`."""

    words: Integers  # vocabulary codes, negative for unknown words
    tags: Integers  # from `tag_codes`
    offsets: Integers
    heads: Integers  # one a phrase, counted from its first word


def feature_keys(phrases: Phrases, clusters: Integers) -> NDArray[np.int64]:
    """[words, templates] keys, ABSENT where a template does not apply. `clusters` has one entry a word."""
    lengths = np.diff(phrases.offsets)
    starts = np.repeat(phrases.offsets[:-1], lengths).astype(np.int64)
    here = np.arange(len(phrases.words), dtype=np.int64)
    head = starts + np.repeat(phrases.heads, lengths)
    is_first, is_last = here == starts, here == starts + np.repeat(lengths, lengths) - 1

    words, tags = phrases.words.astype(np.int64), phrases.tags.astype(np.int64)
    # A function word's own form takes the place of its cluster.
    is_function = np.isin(tags, _FUNCTION_TAGS) & (words <= _PART_MASK - _FIRST_FORM)
    symbols = np.where(is_function, _FIRST_FORM + words, len(_RESERVED) + clusters[np.maximum(words, 0)])
    symbols[words < 0] = OTHER

    parts = {
        "is_head": (here == head).astype(np.int64),
        "distance": np.clip(head - here, -MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE,
    }
    for name, codes in (("tag", tags), ("cluster", symbols)):
        parts[name] = codes
        # Neighbours stop at the phrase's edges: beyond them lie the words to be predicted.
        parts[f"{name}[-1]"] = np.where(is_first, BEGIN, np.roll(codes, 1))
        parts[f"{name}[+1]"] = np.where(is_last, END, np.roll(codes, -1))
        parts[f"{name}[head]"] = codes[head]

    keys = np.empty((len(TEMPLATES), len(words)), np.int64)
    for number, (first, *second) in enumerate(TEMPLATES):
        keys[number] = (
            number << 2 * _PART_BITS | parts[first] << _PART_BITS | (parts[second[0]] if second else 0)
        )
        if first.endswith("[head]"):
            keys[number, here == head] = ABSENT
    return keys.T


def feature_rows(keys: NDArray[np.int64], known_keys: NDArray[np.int64]) -> NDArray[np.int32]:
    """Each key's place among the sorted `known_keys`, or ABSENT."""
    rows = np.full(keys.shape, ABSENT, np.int32, order="C")
    if len(known_keys):
        # One template at a time keeps the search within a small, cached stretch of the keys.
        for template, column in enumerate(keys.T):
            places = np.minimum(np.searchsorted(known_keys, column), len(known_keys) - 1)
            rows[:, template] = np.where(known_keys[places] == column, places, ABSENT)
    return rows


def recoded_keys(keys: NDArray[np.int64], codes: Integers) -> NDArray[np.int64]:
    """The same features in another vocabulary, where word `w` is `codes[w]`. ABSENT if that is negative."""
    recoded, lost = keys.copy(), np.zeros(len(keys), bool)
    for shift in (0, _PART_BITS):
        # Only function words' own forms have such high codes.
        old = (keys >> shift & _PART_MASK) - _FIRST_FORM
        forms = np.flatnonzero(old >= 0)
        new = codes[old[forms]]
        recoded[forms] += (new - old[forms]) << shift
        lost[forms] |= (new < 0) | (new > _PART_MASK - _FIRST_FORM)
    return np.where(lost, ABSENT, recoded)


def describe_feature(key: int, vocabulary: Vocabulary) -> str:
    """For example `tag[-1]=DT & is_head=yes`."""

    def show(name: str, code: int) -> str:
        if name == "is_head":
            return "yes" if code else "no"
        if name == "distance":
            return str(code - MAX_DISTANCE)
        if name.startswith("tag") or code < len(_RESERVED):
            return TAGS[code]
        return vocabulary.words[code - _FIRST_FORM] if code >= _FIRST_FORM else str(code - len(_RESERVED))

    codes = (key >> _PART_BITS & _PART_MASK, key & _PART_MASK)
    names = TEMPLATES[key >> 2 * _PART_BITS]
    return " & ".join(f"{name}={show(name, code)}" for name, code in zip(names, codes, strict=False))
