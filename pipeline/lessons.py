"""Which of the corpus's texts the teacher reads.

Each distinct text draws a lot from its own hash, and the lowest lots are taken until the budget is spent.
So a corpus that grows keeps most of its texts, whose vectors are in the cache.
"""

import hashlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.teacher import TeacherTokenizer
from phrasemill.text.private import MASK
from phrasemill.text.sentence_kinds import detokenize, is_prose

COLUMNS = ["tokens", "constituents"]
CANDIDATES = pa.schema({"text": pa.string(), "kind": pa.string(), "lot": pa.float64(), "cost": pa.int64()})

_CONSTITUENT_TOKENS = range(2, 13)
_MOST_SENTENCE_TOKENS = 32
# How much likelier than a constituent each kind is to be taken.
_ODDS = {"constituent": 1, "sentence": 2, "name": 8}


def text_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8, person=b"lesson").digest())


def _spans(sentences: pa.Table) -> Iterator[tuple[list[str], str]]:
    nodes, offsets = flat_values(sentences["constituents"]), list_offsets(sentences["constituents"]).tolist()
    spans = list(zip(*(nodes.field(edge).to_numpy().tolist() for edge in ("start", "end")), strict=True))
    for tokens, first, last in zip(sentences["tokens"].to_pylist(), offsets, offsets[1:], strict=False):
        if len(tokens) <= _MOST_SENTENCE_TOKENS:
            yield tokens, "sentence" if is_prose(tokens) else "name"
        for start, end in spans[first:last]:
            if end - start in _CONSTITUENT_TOKENS:
                yield tokens[start:end], "constituent"


def candidates(sentences: pa.Table) -> pa.Table:
    """A shard's texts as spaced tokens in lower case. Their costs count tokens, and so are too low."""
    found = {(" ".join(tokens).lower(), kind) for tokens, kind in _spans(sentences) if MASK not in tokens}
    rows = [(text, kind, text_hash(text) / _ODDS[kind], text.count(" ") + 1) for text, kind in found]
    return pa.table(list(zip(*rows, strict=True)), schema=CANDIDATES) if rows else CANDIDATES.empty_table()


def first_lots(budget: int, texts: pa.Table) -> pa.Table:
    """Up to the text that spends the budget. It stays, so that the order of merging makes no difference."""
    texts = texts.sort_by([("lot", "ascending"), ("text", "ascending")])
    numbers = texts["text"].combine_chunks().dictionary_encode().indices.to_numpy()
    texts = texts.take(np.unique(numbers, return_index=True)[1])
    costs = texts["cost"].to_numpy()
    return texts.filter(np.cumsum(costs) - costs < budget)


def within_budget(budget: int, texts: pa.Table, tokenizer: TeacherTokenizer) -> dict[str, str]:
    """The kind of each text, as written, for as many of the first lots as the teacher's own pieces allow."""
    written = list(map(detokenize, texts["text"].to_pylist()))
    count = int(np.searchsorted(np.cumsum(tokenizer.lengths(written)), budget, "right"))
    return dict(zip(written[:count], texts["kind"][:count].to_pylist(), strict=True))
