"""Accuracy of tags, brackets, tokens and sentences, in percent."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate

from phrasemill.parsing.spans.model import QUOTE_TAG
from phrasemill.text.trees import Sentence, Span, base_noun_phrases

_QUOTE_TAGS = ("``", "''", QUOTE_TAG)
# What evalb leaves out under Collins's parameters.
_UNSCORED_TAGS = (",", ":", ".", *_QUOTE_TAGS)


def f1(gold: Iterable[Hashable], predicted: Iterable[Hashable]) -> float:
    wanted, found = Counter(gold), Counter(predicted)
    return round(200 * (wanted & found).total() / max(wanted.total() + found.total(), 1), 2)


def _brackets(spans: Iterable[Sequence[int | str]], gold_tags: Sequence[str]) -> list[Span]:
    """Spans counted in words, without the punctuation that evalb ignores."""
    places = [0, *accumulate(tag not in _UNSCORED_TAGS for tag in gold_tags)]
    moved = ((places[int(span[0])], places[int(span[1])], str(span[2])) for span in spans)
    return [span for span in moved if span[0] < span[1]]


def score_trees(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> dict[str, float]:
    def compare(items: Callable[[Sentence, Sequence[str]], Iterable[Hashable]]) -> float:
        wanted, found = (
            [(number, item) for number, tree in enumerate(trees) for item in items(tree, gold[number].tags)]
            for trees in (gold, predicted)
        )
        return f1(wanted, found)

    return {
        "tags": compare(lambda tree, _: enumerate(QUOTE_TAG if t in _QUOTE_TAGS else t for t in tree.tags)),
        "unlabelled_f1": compare(
            lambda tree, tags: (span[:2] for span in _brackets(tree.constituents, tags))
        ),
        "labelled_f1": compare(lambda tree, tags: _brackets(tree.constituents, tags)),
        "base_np_f1": compare(lambda tree, tags: _brackets(base_noun_phrases(tree), tags)),
        "multiword_f1": compare(
            lambda tree, _: {c[:2] for c in tree.constituents if 1 < c.end - c.start < len(tree.tags)}
        ),
    }


def score_segmentation(
    gold: Sequence[Sequence[Sequence[str]]], predicted: Sequence[Sequence[Sequence[str]]]
) -> dict[str, float]:
    """Token and sentence F1 of paragraphs of sentences of tokens, by their places among the characters."""

    def places(paragraphs: Iterable[Iterable[str]]) -> Iterable[Hashable]:
        for number, pieces in enumerate(paragraphs):
            ends = list(accumulate(map(len, pieces)))
            yield from ((number, start, end) for start, end in zip([0, *ends], ends, strict=False))

    tokens = (
        places([t for sentence in paragraph for t in sentence] for paragraph in side)
        for side in (gold, predicted)
    )
    sentences = (places(map("".join, paragraph) for paragraph in side) for side in (gold, predicted))
    return {"token_f1": f1(*tokens), "sentence_f1": f1(*sentences)}
