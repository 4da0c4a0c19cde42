import numpy as np
import pytest
import torch
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.evaluation.perplexity import path_log_chances
from phrasemill.settings.training import TrainingSettings
from phrasemill.training.loop import fit
from phrasemill.training.models.fct import HierarchicalFct, HierarchicalSum
from phrasemill.training.models.huffman import huffman_tree
from tests.training.test_fct import build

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


@pytest.mark.parametrize("kind", [HierarchicalFct, HierarchicalSum])
@pytest.mark.parametrize("number", [0, 30])
def test_the_compiled_step_is_autograds(corpus, kind, number):
    model = build(corpus, kind)
    torch.manual_seed(0)
    for table in (model.feature_weights, model.output):
        table.detach().normal_(0, 0.1)
    examples = model.examples(next(corpus.phrases.tables()).slice(number, 1), np.random.default_rng(0))
    batch = examples.batch(slice(0, 1), model.noise, 0)
    loss, tables = model.loss(batch), list(model.parameters())
    gradients = torch.autograd.grad(loss, tables, allow_unused=True, materialize_grads=True)
    expected = [table.detach() - 0.5 * grad.to_dense() for table, grad in zip(tables, gradients, strict=True)]
    assert model.learn(batch, 0.5).loss == pytest.approx(loss.item(), rel=1e-4)
    torch.testing.assert_close([table.detach() for table in tables], expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"step_blocks": 256}], ids=str)
def test_training_lowers_the_loss(corpus, options):
    model = build(corpus, HierarchicalFct, **options)
    curve = fit(model, corpus.phrases, 4, TrainingSettings(**options), "fct").points()
    assert curve[-1][1] < curve[0][1] - 0.1
