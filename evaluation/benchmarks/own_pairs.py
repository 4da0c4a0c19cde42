"""A file of pairs as a task. What its third column holds, if it has one, decides the objective."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Item
from phrasemill.evaluation.rated_pairs import read_pairs_to_learn
from phrasemill.text.tokenizer import tokenize
from phrasemill.training.supervised.pairs import Kind, Pairs, Parse, Record, annotate, split_by_source

_FEWEST_SOURCES = 7


def pairs_task(items: Sequence[Item], parse: Parse, place: object) -> Pairs:
    dropped: Counter[str] = Counter()
    # A pair given both ways round could otherwise be both trained and tested on.
    kept: dict[frozenset[str], tuple[list[str], float]] = {}
    is_unlabelled = len({item.rating for item in items}) == 1
    for item in items:
        texts = [" ".join(tokenize(text)) for text in item.texts]
        key = frozenset(text.lower() for text in texts)
        if not all(texts):
            dropped["pairs with a text of no words"] += 1
        elif key in kept:
            dropped["repeated or reversed pairs"] += 1
        else:
            kept[key] = texts, 1.0 if item.rating is None else item.rating
    tagged, _ = annotate((text for texts, _ in kept.values() for text in texts), parse)
    values = sorted({value for _, value in kept.values()})
    records = [
        Record(
            tuple(tagged[text] for text in texts),
            1.0 if len(values) == 1 else (value - values[0]) / (values[-1] - values[0]),
        )
        for texts, value in kept.values()
    ]
    if (sources := len({record.phrases[0].text for record in records})) < _FEWEST_SOURCES:
        cause = f"it has {sources} different first texts, too few to split for training and testing"
        raise PhrasemillError(place, cause, f"give at least {_FEWEST_SOURCES}; a few hundred are better")
    kind: Kind = "binary" if len(values) == 2 else "rated"
    if is_unlabelled:
        kind = "phrases" if any(" " in record.phrases[1].text for record in records) else "words"
    return Pairs(kind, split_by_source(records), dropped)


def read_own_pairs(path: Path, parse: Parse) -> Pairs:
    return pairs_task(read_pairs_to_learn(path), parse, path)
