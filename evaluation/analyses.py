"""The analyses of Pham et al. (2015), Section 4, and a sentence for the report to draw."""

from collections.abc import Sequence

import numpy as np

from phrasemill.datasets.manifests import Dataset
from phrasemill.evaluation.findings import LengthChange, Lengths
from phrasemill.model.model import Model
from phrasemill.model.search import unit_rows
from phrasemill.text.tokenizer import tokenize
from phrasemill.text.trees import Constituent, Sentence

_LISTED = 10
# The paper's vocabulary stops at this count. Rarer words have hardly left their starting point.
_MIN_COUNT = 100
_FEWEST_WORDS = 200
_FEWEST_OF_A_TAG = 3
_EXAMPLE_TOKENS = 9


def compare_lengths(cphrase: Model, cbow: Model) -> Lengths:
    """Which words C-PHRASE makes count for more or less in a sum than C-BOW does. They share a vocabulary."""
    vocabulary = cphrase.vocabulary
    min_count = min(_MIN_COUNT, int(vocabulary.counts[:_FEWEST_WORDS][-1]))
    common = np.flatnonzero(vocabulary.counts >= min_count).tolist()
    rows = [row for row in common if vocabulary.words[row].isalpha()]
    if not rows:
        return Lengths(min_count=min_count, by_tag=[], extremes={})
    before, after = (np.linalg.norm(model.word_vectors[rows], axis=1) for model in (cbow, cphrase))
    before, after = before / before.mean(), after / after.mean()
    words, tags = [vocabulary.words[row] for row in rows], np.array(vocabulary.tags)[rows]

    def mean_of(name: str, chosen: Sequence[int]) -> LengthChange:
        return LengthChange(
            name=name, words=len(chosen), cbow=before[chosen].mean(), cphrase=after[chosen].mean()
        )

    by_tag = [mean_of(tag, np.flatnonzero(tags == tag).tolist()) for tag in np.unique(tags).tolist()]
    order = np.argsort(after - before, kind="stable").tolist()
    adverbs = [place for place in order if tags[place] == "RB" and words[place].endswith("ly")]
    extremes = {}
    for kind, places in (("words", order), ("-ly adverbs", adverbs)):
        shortened = [place for place in places if after[place] < before[place]]
        lengthened = [place for place in reversed(places) if after[place] > before[place]]
        for change, listed in (("Shortened", shortened), ("Lengthened", lengthened)):
            extremes[f"{change} {kind}"] = [mean_of(words[place], [place]) for place in listed[:_LISTED]]
    by_tag = sorted((tag for tag in by_tag if tag.words >= _FEWEST_OF_A_TAG), key=lambda tag: tag.change)
    return Lengths(min_count=min_count, by_tag=by_tag, extremes=extremes)


def nearest_words(model: Model, queries: Sequence[str]) -> dict[str, list[str]]:
    """As in the paper's Table 3, a phrase's own words may be its neighbours. A word is not its own."""
    found = {}
    all_cosines = unit_rows(model.encode(queries)) @ unit_rows(model.word_vectors).T
    for query, cosines in zip(queries, all_cosines, strict=True):
        nearest = [model.vocabulary.words[row] for row in np.argsort(-cosines, kind="stable")[: _LISTED + 1]]
        others = [word for word in nearest if [word] != tokenize(query.lower())]
        found[query] = [] if model.unknown_words(query) else others[:_LISTED]
    return found


def example_sentence(parsed: Dataset) -> Sentence | None:
    """An early sentence that is short enough to draw, and if possible a full clause."""
    for table in parsed.tables(["tokens", "tags", "constituents"]):
        sentences = [
            Sentence(row["tokens"], row["tags"], [Constituent(**node) for node in row["constituents"]])
            for row in table.slice(0, 2000).to_pylist()
        ]
        if sentences:
            return min(sentences, key=_unsuitability)
    return None


def _unsuitability(sentence: Sentence) -> tuple[int, bool]:
    labels = [node.label for node in sentence.constituents]
    is_full_clause = labels[:2] == ["S", "NP"] and "PP" in labels
    return abs(len(sentence.tokens) - _EXAMPLE_TOKENS), not is_full_clause
