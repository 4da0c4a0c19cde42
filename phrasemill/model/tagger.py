"""Tags and heads for FCT: the caller's where given, and otherwise found without a parser."""

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.queries import Batch, Phrase
from phrasemill.text.features import TAGS, Integers, Phrases, tag_codes
from phrasemill.text.heads import NOUN_TAGS
from phrasemill.text.trees import Sentence
from phrasemill.text.vocabulary import Vocabulary

# Most words too rare for a vocabulary are names.
_UNKNOWN_TAG = "NNP"
_NOUNS = np.isin(TAGS, [*NOUN_TAGS])
_PREPOSITIONS = np.isin(TAGS, ["IN", "TO"])
_SUBJECTS = np.isin(TAGS, [*NOUN_TAGS, "PRP", "EX"])
_FINITE = np.isin(TAGS, ["VBZ", "VBD", "VBP", "MD"])
_OPENERS = np.isin(TAGS, ["IN", "TO", "VB"])
_NOMINALS = np.isin(TAGS, [*NOUN_TAGS, "PRP"])
_DETERMINERS = np.isin(TAGS, ["DT", "PDT", "PRP$", "WDT", "WP$"])
_STARTS_CHUNK = _OPENERS | _FINITE | _DETERMINERS | np.isin(TAGS, ["PRP", "EX", "WP", "WRB"])


class Tagger:
    """Gives each word its commonest tag in the corpus, and each phrase the head that those tags imply."""

    def __init__(self, vocabulary: Vocabulary, clauses: bool = False) -> None:
        """Without `clauses`, every text is taken for a noun phrase."""
        self._clauses = clauses
        self._commonest = tag_codes([*vocabulary.tags, _UNKNOWN_TAG]).astype(np.intp)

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
        heads = _heads(tags, batch.offsets, self._clauses)
        heads[list(given_heads)] = list(given_heads.values())
        return Phrases(batch.words, tags, batch.offsets, heads)


def _heads(tags: Integers, offsets: Integers, clauses: bool) -> NDArray[np.int64]:
    """The last noun before any preposition that follows a noun, or else the last word.

    With `clauses`, an opening preposition or bare verb comes first, and then a finite verb after a subject.
    """

    def places(wanted: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.append(np.flatnonzero(wanted[tags]), len(tags))

    def first(wanted: NDArray[np.bool_], starts: Integers) -> NDArray[np.intp]:
        found = places(wanted)
        return found[np.searchsorted(found, starts)]

    starts, ends, nouns = offsets[:-1], offsets[1:], places(_NOUNS)
    first_noun = nouns[np.searchsorted(nouns, starts)]
    last_noun = nouns[np.searchsorted(nouns, np.minimum(first(_PREPOSITIONS, first_noun), ends)) - 1]
    heads = np.where(first_noun < ends, last_noun, ends - 1)
    if clauses:
        verb = first(_FINITE, first(_SUBJECTS, starts))
        heads = np.where(first(_OPENERS, starts) == starts, starts, np.where(verb < ends, verb, heads))
    return np.asarray(heads - starts, np.int64)


def in_chunks(batch: Batch, tagged: Phrases) -> tuple[Phrases, NDArray[np.intp]]:
    """The same words in chunks of about one base noun phrase, and the text that each chunk is from.

    A chunk starts at the first preposition, verb, determiner or pronoun after a noun or pronoun, as in
    `the act | of moving goods | to a port`. Two words are never split, nor is a `Phrase` that has a head.
    """
    tags, offsets = tagged.tags, tagged.offsets
    may_split = np.diff(offsets) > 2
    may_split &= np.array([not isinstance(text, Phrase) or text.head is None for text in batch.texts], bool)
    places = np.flatnonzero(_STARTS_CHUNK[tags] & (np.roll(tags, 1) != TAGS.index("HYPH")))
    texts = np.searchsorted(offsets, places, "right") - 1
    since = np.maximum(np.append(0, places)[:-1], offsets[texts])
    nominals = np.append(0, _NOMINALS[tags].cumsum())
    is_cut = (nominals[places] > nominals[since]) & may_split[texts]

    counts = 1 + np.bincount(texts[is_cut], minlength=len(may_split))
    edges = np.sort(np.concatenate([offsets, places[is_cut]]))
    owners = np.repeat(np.arange(len(counts)), counts)
    heads = np.where(counts[owners] == 1, tagged.heads[owners], _heads(tags, edges, clauses=False))
    return Phrases(tagged.words, tags, edges, heads), owners


def given_head(text: Phrase | Sentence) -> int | None:
    if isinstance(text, Phrase):
        return text.head
    return next((node.head for node in text.constituents if node.end - node.start == len(text.tokens)), None)
