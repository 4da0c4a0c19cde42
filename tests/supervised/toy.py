"""A vocabulary of a few words, and tasks written out in it."""

import numpy as np

from phrasemill.text.features import TEMPLATES
from phrasemill.text.trees import with_heads
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.supervised.coding import code_task
from phrasemill.training.supervised.models.fct import FctComposer, FeatureIndex
from phrasemill.training.supervised.pairs import Pairs, Record, Tagged
from tests.samples import TOPICS

TAGS = {"the": "DT", "of": "IN", "red": "JJ", "old": "JJ", "runs": "VBZ"}
TAGS |= {adjective: "JJ" for _, adjectives, _ in TOPICS for adjective in adjectives.split()}
WORDS = ["the", "of", "red", "old", "car", "town", "bus", "city"]
VOCABULARY = Vocabulary(WORDS, np.arange(len(WORDS), 0, -1), [TAGS.get(word, "NN") for word in WORDS])
CLUSTERS = np.arange(len(WORDS), dtype=np.int32) % 3


def tagged(text):
    tokens = text.split()
    return Tagged(text, " ".join(TAGS.get(token, "NN") for token in tokens), len(tokens) - 1)


def task_of(kind, rows, labels=None, candidates=()):
    """The same records for training and testing."""
    records = [
        Record(tuple(map(tagged, row)), label)
        for row, label in zip(rows, labels or [1] * len(rows), strict=True)
    ]
    listed = [Record((tagged(text),)) for text in candidates]
    return code_task(Pairs(kind, {"train": records, "test": records, "candidates": listed}), VOCABULARY)


def fct_of(task, vectors, templates=range(len(TEMPLATES))):  # noqa: B008
    return FctComposer(np.float32(vectors), FeatureIndex(task.phrases, CLUSTERS, task.in_training, templates))


def parse(texts):
    """Stands in for the parser: a text without `runs` is a noun phrase."""
    return [
        with_heads(
            tokens, [TAGS.get(t, "NN") for t in tokens], [(0, len(tokens), "S" if "runs" in tokens else "NP")]
        )
        for tokens in texts
    ]
