"""A function word is a vector and a matrix for each argument: applied to x, it gives vector + matrix · x."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
from sklearn.linear_model import RidgeCV

from phrasemill.datasets import schemas
from phrasemill.evaluation.baselines.plf.relations import COLUMNS, NONE, Relations, Role, find_relations
from phrasemill.evaluation.baselines.plf.space import Space
from phrasemill.evaluation.tasks.method import Vectors
from phrasemill.text.tokenizer import tokenize
from phrasemill.text.trees import Sentence
from phrasemill.text.vocabulary import Vocabulary

# A function seen with fewer nouns keeps the identity.
MIN_EXAMPLES = 100

_PENALTIES = np.logspace(-3, 2, 11)
_MATRICES_KEPT = 1500

Parse = Callable[[list[list[str]]], Sequence[Sentence]]


class LexicalFunctions:
    uses_cues = True  # see `tasks.cues`

    def __init__(
        self, space: Space, vocabulary: Vocabulary, parse: Parse, min_examples: int = MIN_EXAMPLES
    ) -> None:
        self._space, self._index, self._parse, self._min_examples = (
            space,
            vocabulary.index,
            parse,
            min_examples,
        )
        # Fitting on demand spares the thousands of functions that no benchmark uses.
        self.matrix = lru_cache(_MATRICES_KEPT)(self._fit)

    def _fit(self, function: int, role: Role) -> Vectors | None:
        """Ridge regression from nouns to phrases, by leave-one-out validation. None is the identity."""
        nouns, phrases = self._space.examples(function, role)
        if len(nouns) < self._min_examples:
            return None
        ridge = RidgeCV(_PENALTIES, fit_intercept=False).fit(nouns.astype(np.float64), phrases)
        matrix: Vectors = np.atleast_2d(ridge.coef_).astype(np.float32)
        return matrix

    def encode(self, texts: Sequence[str]) -> Vectors:
        tokens = list(map(tokenize, texts))
        filled = [row for row, words in enumerate(tokens) if words]
        vectors = np.zeros((len(texts), self._space.word_vectors.shape[1]), np.float32)
        if filled:
            vectors[filled] = self.compose(self._parse([tokens[row] for row in filled]))
        return vectors

    def compose(self, sentences: Sequence[Sentence]) -> Vectors:
        schema = pa.schema(schemas.PARSED.schema.field(column) for column in COLUMNS)
        relations = find_relations(
            pa.Table.from_pylist([s._asdict() for s in sentences], schema), self._index
        )
        dependents = defaultdict(list)
        for position, governor in enumerate(relations.governors.tolist()):
            dependents[governor].append(position)
        vectors = np.zeros((len(sentences), self._space.word_vectors.shape[1]), np.float32)
        for head in dependents[NONE]:
            vectors[relations.sentences[head]] += self._phrase(head, relations, dependents)
        return vectors

    def _phrase(self, head: int, relations: Relations, dependents: dict[int, list[int]]) -> Vectors:
        """What stands before the head joins it from the inside out, and then what follows it."""
        word = int(relations.words[head])
        # The paper has count vectors for content words only, so a determiner or preposition is just a matrix.
        vector = self._space.word_vectors[word] * (word != NONE and relations.is_content[head])
        for child in sorted(dependents[head], key=lambda child: (child > head, abs(child - head))):
            phrase, role = self._phrase(child, relations, dependents), Role(relations.roles[child])
            if role == Role.MODIFIER:
                vector = phrase + self._apply(int(relations.words[child]), role, vector)
            else:
                vector = vector + self._apply(word, role, phrase)
        return np.asarray(vector)

    def _apply(self, function: int, role: Role, argument: Vectors) -> Vectors:
        matrix = None if function == NONE or role == Role.ADDED else self.matrix(function, role)
        return argument if matrix is None else matrix @ argument

    def unknown_words(self, text: str) -> Sequence[str]:
        return [token for token in tokenize(text) if token.lower() not in self._index]
