"""The stored data sets as the arrays that the steps take."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values
from phrasemill.datasets.holdout import is_held_out, usable_share
from phrasemill.datasets.manifests import Dataset
from phrasemill.model.pieces import PieceTokenizer
from phrasemill.text.sentence_kinds import detokenize, is_prose
from phrasemill.training.domain.contrast import Groups
from phrasemill.training.domain.table import Bags

_PASSAGE_SENTENCES = 8
# A document's high bits decide whether it is held out.
_LOTS = 2**32


class Taught(NamedTuple):
    texts: list[str]
    vectors: NDArray[np.float16]
    from_corpus: NDArray[np.bool_]  # the others are only there to start a row


def read_taught(taught: Dataset) -> Taught:
    texts, kinds, vectors = [], [], []
    for table in taught.tables():
        texts += table["text"].to_pylist()
        kinds += table["kind"].to_pylist()
        vectors.append(flat_values(table["vector"]).to_numpy().reshape(len(table), -1))
    return Taught(texts, np.concatenate(vectors), np.array(kinds) != schemas.ROW_TEXT)


def sampled_share(parsed: Dataset, most_words: int) -> float:
    return min(most_words / parsed.manifest.counts["tokens"], 1.0)


def passages(parsed: Dataset, held_out: float, most_words: int) -> Iterator[list[str]]:
    """Runs of a document's sentences, from documents chosen by hash. Neighbours in a list are no passage."""
    held_out, share = usable_share(parsed, held_out), sampled_share(parsed, most_words)
    for table in parsed.tables(["doc_hash", "sentence", "tokens"]):
        hashes = table["doc_hash"].to_numpy()
        table = table.filter(~is_held_out(hashes, held_out) & (hashes % _LOTS < share * _LOTS))
        sentences = table["tokens"].to_pylist()
        starts = np.flatnonzero(table["sentence"].to_numpy() % _PASSAGE_SENTENCES == 0).tolist()
        for start, end in pairwise([*starts, len(sentences)]):
            if end - start > 1 and 2 * sum(map(is_prose, sentences[start:end])) >= end - start:
                yield [detokenize(" ".join(tokens)) for tokens in sentences[start:end]]


def as_groups(texts: Iterable[Sequence[str]], tokenizer: PieceTokenizer) -> Groups:
    listed = list(texts)
    return Groups(Bags(*tokenizer.rows([*chain.from_iterable(listed)])), np.cumsum([0, *map(len, listed)]))
