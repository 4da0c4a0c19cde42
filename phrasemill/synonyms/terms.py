"""The words and phrases that can stand in a rule, and how much closer two are than their surroundings."""

from collections.abc import Iterator
from typing import NamedTuple

from phrasemill.model.export import Entries
from phrasemill.model.search import ranked, scale_to_unit, score_rows
from phrasemill.model.tensors import Floats
from phrasemill.synonyms.forms import is_search_term


class Term(NamedTuple):
    text: str
    key: str  # lower-cased tokens, joined by spaces
    occurrences: int  # 0 if it is not known


class Terms:
    """Words, then phrases, with vectors of length 1."""

    def __init__(self, entries: Entries) -> None:
        self.rows: dict[str, int] = {}
        chosen: list[int] = []
        # In a model with counts, a word without one is the teacher's and not the corpus's.
        least = int(any(entries.counts))
        for row, (key, tag, count) in enumerate(zip(entries.keys, entries.tags, entries.counts, strict=True)):
            if count >= least and key not in self.rows and is_search_term(key, tag):
                self.rows[key] = len(chosen)
                chosen.append(row)
        self.all = [Term(entries.texts[row], entries.keys[row], entries.counts[row]) for row in chosen]
        self.vectors = scale_to_unit(entries.vectors[chosen])
        self.words = sum(entries.tags[row] is not None for row in chosen)

    def get(self, key: str) -> Term | None:
        return self.all[self.rows[key]] if key in self.rows else None

    def neighbours(self, vectors: Floats, count: int) -> Iterator[list[int]]:
        """For each vector, the rows of its nearest words and of its nearest phrases."""
        for scores in score_rows(vectors, self.vectors):
            yield [
                start + row
                for start, end in ((0, self.words), (self.words, len(scores)))
                for (row, _), _ in zip(ranked(scores[start:end]), range(count), strict=False)
            ]
