"""Why two terms that lie close together are not synonyms."""

import math
from collections import Counter, defaultdict
from itertools import product

from phrasemill.model.model import Model
from phrasemill.model.relations import ADJACENT, ALIAS, APPOSED, BROADER, COORDINATED, Relations
from phrasemill.synonyms.contrasts import OPPOSITES, SIBLINGS, contrast, is_code, is_negation, look_alike
from phrasemill.synonyms.forms import (
    are_spellings,
    differing,
    is_initials,
    is_turned_round,
    stems,
)

WORD_FORMS, WIDER = "forms of one word", "broader and narrower terms"
HALVES, NAMES = "halves of one name", "different names"
LOOK_ALIKES = "words that only look alike"

# Synonyms are coordinated too, now and then, if they are common enough.
_CHANCE_COORDINATION = 0.002
_NAME_TAGS = ("NNP", "NNPS")

Stems = tuple[str, ...]


class Filter:
    """Terms are keys: lower-cased tokens, joined by spaces. A term's inflections pool their evidence."""

    def __init__(self, model: Model, relations: Relations | None) -> None:
        vocabulary, inventory = model.vocabulary, model.inventory
        self._tags = dict(zip(vocabulary.keys, vocabulary.tags, strict=True))
        self._counts: dict[str, int] = dict(zip(vocabulary.keys, vocabulary.counts.tolist(), strict=True))
        self._counts |= zip(inventory.phrases, inventory.counts, strict=True)
        self._phrases = {
            *map(stems, inventory.phrases),
            *(stems(key) for key in vocabulary.keys if " " in key),
        }
        self._pairs: dict[str, Counter[frozenset[Stems]]] = defaultdict(Counter)
        self._contrasted: dict[Stems, list[str]] = defaultdict(list)
        self.stated: list[tuple[str, str]] = []
        """The pairs that a sentence gives as two names of one thing."""
        for first, second, relation, count in relations.rows() if relations else ():
            self._pairs[relation][frozenset([stems(first), stems(second)])] += count
            if relation in (ALIAS, APPOSED):
                self.stated.append((first, second))
            elif relation == COORDINATED:
                self._contrasted[stems(first)].append(second)
                self._contrasted[stems(second)].append(first)

    def times(self, relation: str, first: str, second: str) -> int:
        return self._pairs[relation][frozenset([stems(first), stems(second)])]

    def tag(self, key: str) -> str:
        """A phrase is a noun. Empty if it is not known."""
        return "NN" if " " in key else self._tags.get(key, "")

    def count(self, key: str) -> int:
        return self._counts.get(key, 0)

    def contrasted_with(self, key: str) -> list[str]:
        return self._contrasted.get(stems(key), [])

    def is_stated(self, first: str, second: str) -> bool:
        """`also known as` counts for more than brackets, which hold examples and labels too."""
        stated = 3 * self.times(ALIAS, first, second) + self.times(APPOSED, first, second)
        return stated > self.times(COORDINATED, first, second) + self.times(BROADER, first, second)

    def objection(self, first: str, second: str) -> str | None:
        if are_spellings(first, second) or is_initials(first, second) or is_initials(second, first):
            return None
        ours, theirs = differing(first, second)
        if any(map(is_negation, ours)) != any(map(is_negation, theirs)):
            return OPPOSITES
        if not ours and not theirs:
            return None if is_turned_round(first, second) else WORD_FORMS
        if not ours or not theirs:
            return WIDER
        contrasts = {contrast(*words) for words in product(ours, theirs)}
        if OPPOSITES in contrasts:
            return OPPOSITES
        if any(map(is_code, ours)) and any(map(is_code, theirs)):
            return SIBLINGS
        if self.times(ALIAS, first, second) and self.is_stated(first, second):
            return None
        if SIBLINGS in contrasts:
            return SIBLINGS
        if self.is_stated(first, second):
            return None
        if any(map(is_code, ours + theirs)):
            return SIBLINGS
        if any(look_alike(*words) for words in product(ours, theirs)):
            return LOOK_ALIKES
        wholes = [(first, second), (" ".join(ours), " ".join(theirs))]
        for pair in [*wholes, *product(ours, theirs)]:
            if reason := self._corpus_contrast(*pair):
                return reason
        if any(self._are_halves(*pair) for pair in wholes):
            return HALVES
        return NAMES if any(self.tag(word) in _NAME_TAGS for word in ours + theirs) else None

    def _corpus_contrast(self, first: str, second: str) -> str | None:
        if self.is_stated(first, second):
            return None
        chance = _CHANCE_COORDINATION * math.sqrt(self.count(first) * self.count(second))
        if self.times(COORDINATED, first, second) > chance:
            return SIBLINGS
        return WIDER if self.times(BROADER, first, second) > chance else None

    def _are_halves(self, first: str, second: str) -> bool:
        joined = (stems(first) + stems(second), stems(second) + stems(first))
        return self.times(ADJACENT, first, second) > 0 or not self._phrases.isdisjoint(joined)
