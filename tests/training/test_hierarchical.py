import numpy as np
import pytest
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.evaluation.perplexity import path_log_chances
from phrasemill.training.models.huffman import huffman_tree

COUNTS = st.lists(st.integers(1, 1000), min_size=2, max_size=40).map(lambda counts: np.sort(counts)[::-1])


@given(COUNTS)
def test_the_hierarchical_softmax_sums_to_one(counts):
    rng = np.random.default_rng(0)
    nodes, vector = rng.normal(size=(len(counts) - 1, 5)), rng.normal(size=5)
    tree = huffman_tree(np.append(counts, 0))
    assert np.exp(path_log_chances(tree, nodes, vector, np.arange(len(counts)))).sum() == pytest.approx(1)


@given(COUNTS)
def test_the_tree_is_as_short_as_gensims(counts):
    peer = Word2Vec(hs=1, negative=0, min_count=1, vector_size=1, sample=0)
    peer.build_vocab_from_freq({str(word): int(count) for word, count in enumerate(counts)})
    depths = [len(peer.wv.get_vecattr(str(word), "code")) for word in range(len(counts))]
    assert np.diff(huffman_tree(counts).offsets) @ counts == depths @ counts
