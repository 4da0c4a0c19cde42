"""Small made-up corpora and trees."""

import random

import pyarrow as pa
from hypothesis import strategies as st

from phrasemill.datasets import schemas
from phrasemill.datasets.holdout import document_hash
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.text.brackets import read_trees
from phrasemill.text.trees import with_heads

# Nouns, adjectives and verbs of three topics that never share a document.
TOPICS = [
    ("car automobile truck engine driver road", "fast noisy rusty", "passed towed overtook"),
    ("gem jewel ring crown diamond necklace", "precious golden shiny", "adorned outshone matched"),
    ("coast shore forest woodland hill mound", "green windy rocky", "bordered sheltered faced"),
]


def tree(text):
    (sentence,) = read_trees([text])
    return sentence


def topic_documents(count, sentences=8, seed=0):
    """Documents as lists of parsed sentences."""
    rng = random.Random(seed)

    def sentence(nouns, adjectives, verbs):
        first, second = (
            f"(NP (DT the) (JJ {rng.choice(adjectives)}) (NN {rng.choice(nouns)}))" for _ in "12"
        )
        return tree(f"(S {first} (VP (VBD {rng.choice(verbs)}) {second}) (. .))")

    topics = [[words.split() for words in topic] for topic in TOPICS]
    return [[sentence(*topics[number % 3]) for _ in range(sentences)] for number in range(count)]


def as_text(document):
    return " ".join(" ".join(sentence.tokens[:-1]).capitalize() + "." for sentence in document)


def write_documents(folder, shards):
    """`shards` are lists of raw texts."""
    written = []
    for number, texts in enumerate(shards):
        ids = [f"{number}:{place}" for place in range(len(texts))]
        table = pa.table({"doc_id": ids, "text": texts, "form": ["raw"] * len(texts)})
        words = {"words": sum(len(text.split()) for text in texts)}
        written.append(write_shard(folder / f"{number}.parquet", table, schemas.DOCUMENTS, words))
    return publish_dataset(folder, schemas.DOCUMENTS, written)


def write_parsed(folder, documents, shards=1):
    written = []
    for shard in range(shards):
        rows = [
            {"doc_id": str(number), "doc_hash": document_hash(as_text(document)), "sentence": place}
            | {"tokens": s.tokens, "tags": s.tags, "constituents": [c._asdict() for c in s.constituents]}
            for number, document in list(enumerate(documents))[shard::shards]
            for place, s in enumerate(document)
        ]
        table = pa.Table.from_pylist(rows, schemas.PARSED.schema)
        tokens = {
            "tokens": sum(len(row["tokens"]) for row in rows),
            "documents": len(documents[shard::shards]),
        }
        written.append(write_shard(folder / f"{shard}.parquet", table, schemas.PARSED, tokens))
    return publish_dataset(folder, schemas.PARSED, written)


@st.composite
def sentences(draw, words=("a", "B", "it's", "é", "1/2")):
    """Any nesting, unary chains and several top nodes included."""
    tokens = draw(st.lists(st.sampled_from(words), min_size=1, max_size=12))
    tags = [draw(st.sampled_from(["NN", "DT", "VBD", "IN", "CC", ","])) for _ in tokens]

    def spans(start, end):
        labels = draw(st.lists(st.sampled_from(["NP", "VP", "S", "PP", "ZZ"]), max_size=2))
        yield from ((start, end, label) for label in labels)
        if end - start > 1:
            split = draw(st.integers(start + 1, end - 1))
            yield from spans(start, split)
            yield from spans(split, end)

    return with_heads(tokens, tags, list(spans(0, len(tokens))))
