"""The Parquet formats. Changing a schema means a new version, and a reader for the old one."""

from dataclasses import dataclass

import pyarrow as pa

UNKNOWN = -1
"""The integer code of a word outside the vocabulary."""


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    schema: pa.Schema


def _format(name: str, version: int, **columns: pa.DataType) -> Format:
    return Format(name, version, pa.schema(columns, metadata={"phrasemill": f"{name}/{version}"}))


# `end` is exclusive and `head` is the position of the head word. Parents come before their children.
CONSTITUENT = pa.struct({"start": pa.int16(), "end": pa.int16(), "label": pa.string(), "head": pa.int16()})
TREE_NODE = pa.struct({"start": pa.int16(), "end": pa.int16(), "height": pa.int16()})

# A row a document. A line of `text` is a paragraph of raw text (form "raw"), a sentence of
# space-separated tokens ("tokens") or a bracketed tree ("trees").
DOCUMENTS = _format("documents", 1, doc_id=pa.string(), text=pa.large_string(), form=pa.string())

# A row a sentence. `sentence` counts from 0 in each document; `doc_hash` comes from the document's text.
PARSED = _format(
    "parsed",
    1,
    doc_id=pa.string(),
    doc_hash=pa.uint64(),
    sentence=pa.int32(),
    tokens=pa.list_(pa.string()),
    tags=pa.list_(pa.string()),
    constituents=pa.list_(CONSTITUENT),
)

# A row a word, commonest first; the row number is the word's integer code. `tag` is its commonest tag.
VOCABULARY = _format("vocabulary", 1, word=pa.string(), count=pa.int64(), tag=pa.string())

# A row a training sentence. `nodes` are the phrases of its binarised tree; words, of height 0, are implied.
# `tags` are places in `features.TAGS`, and `heads` has the position of each node's head word.
SHARDS = _format(
    "shards",
    1,
    sentence=pa.int32(),
    words=pa.list_(pa.int32()),
    nodes=pa.list_(TREE_NODE),
    tags=pa.list_(pa.uint8()),
    heads=pa.list_(pa.int16()),
)

# A row a word, in the vocabulary's order.
CLUSTERS = _format("clusters", 1, word=pa.string(), cluster=pa.int32())

# A row a base noun phrase. `start` and `end` place it in its sentence; `head` counts from its first word.
PHRASES = _format(
    "phrases",
    1,
    doc_id=pa.string(),
    sentence=pa.int32(),
    start=pa.int16(),
    end=pa.int16(),
    head=pa.int16(),
    words=pa.list_(pa.int32()),
    tags=pa.list_(pa.string()),
    context=pa.list_(pa.int32()),
    held_out=pa.bool_(),
)

# A row a phrase, commonest first. `phrase` is its lower-cased tokens, joined by spaces.
INVENTORY = _format("inventory", 1, phrase=pa.string(), count=pa.int64(), association=pa.float64())

# A row a sense of a short form, commonest first. `count` is how often the corpus defines it so.
ABBREVIATIONS = _format("abbreviations", 1, short=pa.string(), long=pa.string(), count=pa.int64())

# A row a row of the `domain` model. `count` is its occurrences as a word, and `uses` also counts those as a
# piece of another. `text` is what the teacher reads for it, if anything, and `rank` its place among the
# teacher's own pieces, from 1, or 0.
ROWS = _format(
    "rows",
    1,
    word=pa.string(),
    count=pa.int64(),
    tag=pa.string(),
    uses=pa.int64(),
    text=pa.string(),
    rank=pa.int64(),
)
SPELT_TOKENS = "tokens without a row"  # among its counts

# A row a text that the teacher reads. Its `kind` is row, constituent, sentence or name.
LESSONS = _format("lessons", 1, text=pa.string(), kind=pa.string())
TAUGHT = _format("taught", 1, text=pa.string(), kind=pa.string(), vector=pa.list_(pa.float16()))
ROW_TEXT = "row"
TEACHER_PIECES = "word pieces"  # among the counts of the lessons

# A row a group of the user's texts that mean the same.
SYNONYMS = _format("synonyms", 1, texts=pa.list_(pa.string()))

# A row a pair of words or listed phrases, with the number of sentences that relate them so.
RELATIONS = _format(
    "relations", 1, first=pa.string(), second=pa.string(), relation=pa.string(), count=pa.int64()
)
