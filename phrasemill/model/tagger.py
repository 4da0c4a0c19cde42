"""Tags and heads for FCT: the caller's where given, and otherwise found without a parser."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from phrasemill.model.queries import Batch, Phrase
from phrasemill.text.features import TAGS, Phrases, tag_codes
from phrasemill.text.heads import NOUN_TAGS, head_of_flat_phrase
from phrasemill.text.trees import Sentence
from phrasemill.text.vocabulary import Vocabulary

# Most words too rare for a vocabulary are names.
_UNKNOWN_TAG = "NNP"
_LONGEST_CACHED = 16
_SUBJECTS, _FINITE, _OPENERS = {*NOUN_TAGS, "PRP", "EX"}, {"VBZ", "VBD", "VBP", "MD"}, {"IN", "TO", "VB"}


class Tagger:
    """Gives each word its commonest tag in the corpus, and each phrase the head that those tags imply."""

    def __init__(self, vocabulary: Vocabulary, clauses: bool = False) -> None:
        """Without `clauses`, every text is taken for a noun phrase."""
        self._clauses = clauses
        self._commonest = tag_codes([*vocabulary.tags, _UNKNOWN_TAG]).astype(np.uint8)

    def tag(self, batch: Batch) -> Phrases:
        tags = self._commonest[batch.words]
        edges = batch.offsets.tolist()
        given_heads = {}
        for row, text in enumerate(batch.texts):
            if not isinstance(text, str):
                if text.tags is not None:
                    tags[edges[row] : edges[row + 1]] = tag_codes(text.tags)
                if (head := given_head(text)) is not None:
                    given_heads[row] = head
        sequence = tags.tobytes()
        heads = np.array(
            [_head(sequence[start:end], self._clauses) for start, end in pairwise(edges)], np.int64
        )
        heads[list(given_heads)] = list(given_heads.values())
        return Phrases(batch.words, tags, batch.offsets, heads)


def _head(tags: bytes, clauses: bool) -> int:
    return (_cached_head if len(tags) <= _LONGEST_CACHED else _cached_head.__wrapped__)(tags, clauses)


# Short phrases keep to a few thousand sequences of tags.
@lru_cache(maxsize=1 << 14)
def _cached_head(codes: bytes, clauses: bool) -> int:
    tags = [TAGS[code] for code in codes]
    if clauses:
        after_subject = False
        for position, tag in enumerate(tags):
            if tag in (_FINITE if after_subject else _OPENERS if position == 0 else ()):
                return position
            after_subject = after_subject or tag in _SUBJECTS
    return head_of_flat_phrase(tags)


def given_head(text: Phrase | Sentence) -> int | None:
    if isinstance(text, Phrase):
        return text.head
    return next((node.head for node in text.constituents if node.end - node.start == len(text.tokens)), None)
