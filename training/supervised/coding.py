"""A task as arrays of items, as `training.supervised.examples` defines them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.tensors import Floats
from phrasemill.text.features import Integers, Phrases, tag_codes
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.sampling import NoiseSampler
from phrasemill.training.supervised.examples import Items, Noise, PairExamples
from phrasemill.training.supervised.pairs import CANDIDATES, Kind, Pairs, Record, Tagged

Flags = NDArray[np.bool_]


class Part(NamedTuple):
    """A split, or some of its records."""

    items: Items  # [records, 1 + choices]
    labels: Floats
    swapped: Items  # each source with its words reversed, for Turney's ten choices
    places: Integers  # each target's place among the candidates, or -1

    def take(self, rows: Integers) -> "Part":
        return Part(self.items[rows], self.labels[rows], self.swapped[rows], self.places[rows])


@dataclass(frozen=True)
class CodedTask:
    kind: Kind
    vocabulary: Vocabulary
    phrases: Phrases
    parts: dict[str, Part]
    candidates: Items  # commonest first

    @cached_property
    def _known_share(self) -> NDArray[np.float64]:
        """Of each item's words. An unknown word's item, -1, finds the last entry."""
        known = np.concatenate([[0], np.cumsum(self.phrases.words >= 0)])
        shares = np.diff(known[self.phrases.offsets]) / np.diff(self.phrases.offsets)
        return np.concatenate([np.ones(len(self.vocabulary)), shares, [0]])

    def is_covered(self, items: Items) -> Flags:
        covered: Flags = self._known_share[items] == 1
        return covered

    def can_score(self, part: Part) -> Flags:
        """Whether source and target each have a known word."""
        return np.asarray((self._known_share[part.items[:, :2]] > 0).all(axis=1))

    @cached_property
    def in_training(self) -> Flags:
        """For each phrase, whether a training record has it."""
        return np.isin(np.arange(len(self.phrases.heads)) + len(self.vocabulary), self.parts["train"].items)

    @cached_property
    def is_bigram_to_word(self) -> bool:
        size = len(self.vocabulary)
        fit = all(
            (p.items[:, 0] >= size).all() and (p.items[:, 1:] < size).all() for p in self.parts.values()
        )
        return fit and bool((np.diff(self.phrases.offsets) == 2).all())

    def examples(self, negatives: int) -> PairExamples | None:
        """The training split under its objective, or None if there is no noise to draw."""
        train = self.parts["train"]
        if self.kind in ("binary", "rated"):
            return PairExamples(train.items, train.labels[:, None].copy(), None)
        if self.kind == "choice":
            labels = np.zeros(train.items[:, 1:].shape, np.float32)
            labels[:, 0] = 1
            return PairExamples(train.items, labels, None)
        items, noise = np.arange(len(self.vocabulary), dtype=np.int32), self.vocabulary
        if self.kind == "phrases":
            # Corpus phrases as noise would teach the model to tell the task's text from the corpus's.
            items, counts = np.unique(train.items[self.can_score(train), 1], return_counts=True)
            noise = Vocabulary([""] * len(items), counts, [])
        return (
            PairExamples(train.items, None, Noise(items, NoiseSampler(noise), negatives))
            if len(items) > 1
            else None
        )


def _swapped(phrase: Tagged) -> Tagged:
    return Tagged(" ".join(phrase.tokens[::-1]), " ".join(phrase.tags.split(" ")[::-1]), phrase.head)


def code_task(pairs: Pairs, vocabulary: Vocabulary) -> CodedTask:
    numbers: dict[Tagged, int] = {}
    index = vocabulary.index

    def code(phrases: Sequence[Tagged]) -> list[int]:
        return [
            len(vocabulary) + numbers.setdefault(phrase, len(numbers))
            if " " in phrase.text
            else index.get(phrase.text, -1)
            for phrase in phrases
        ]

    listed = [record.phrases[0] for record in pairs.splits.get(CANDIDATES, [])]
    places = {phrase.text: place for place, phrase in enumerate(listed)} if pairs.kind == "phrases" else index

    def part(records: Sequence[Record]) -> Part:
        sources = [record.phrases[0] for record in records]
        return Part(
            np.array([code(record.phrases) for record in records], np.int32),
            np.array([record.label for record in records], np.float32),
            np.array(code(list(map(_swapped, sources)) if pairs.kind == "choice" else sources), np.int32),
            np.array([places.get(record.phrases[1].text, -1) for record in records]),
        )

    parts = {split: part(records) for split, records in pairs.splits.items() if split != CANDIDATES}
    candidates = np.array(code(listed) if pairs.kind == "phrases" else range(len(vocabulary)), np.int32)
    phrases = Phrases(
        np.array([index.get(token, -1) for phrase in numbers for token in phrase.tokens], np.int32),
        tag_codes(tag for phrase in numbers for tag in phrase.tags.split(" ")),
        np.cumsum([0, *(len(phrase.tokens) for phrase in numbers)]),
        np.array([phrase.head for phrase in numbers], np.int64),
    )
    return CodedTask(pairs.kind, vocabulary, phrases, parts, candidates)
