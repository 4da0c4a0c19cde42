from itertools import combinations_with_replacement

import numpy as np
import pytest
import torch
from scipy.stats import multinomial
from sklearn.decomposition import TruncatedSVD

from phrasemill.evaluation.baselines.paragraph_vectors import ParagraphVectors, descend
from phrasemill.model.folder import SavedModel
from phrasemill.model.model import Model
from phrasemill.model.sif import with_sif
from phrasemill.text.vocabulary import Vocabulary

WORDS = ["the", "cat", "dog", "sat", "ran"]
TEXTS = ["The cat sat", "the dog ran zzqx", "cat cat dog", "sat", "zzqx"]


def sif(model):
    return Model(with_sif(model.saved))


def test_sif_is_the_papers_algorithm_fitted_on_sentences_of_the_corpus(model_of):
    random = np.random.default_rng(0)
    table, counts = random.normal(size=(5, 4)) + 1, np.array([9000, 700, 200, 90, 10])
    weighted = table * (1e-3 / (1e-3 + counts / 10_000))[:, None]
    # Every sentence of 20 words, as a bag, counted by its probability.
    bags = np.array([np.bincount(bag, minlength=5) for bag in combinations_with_replacement(range(5), 20)])
    sentences = bags @ weighted / 20 * np.sqrt(multinomial.pmf(bags, 20, counts / 10_000))[:, None]
    common = TruncatedSVD(1, random_state=0).fit(sentences).components_
    known = [[WORDS.index(word) for word in text.lower().split() if word in WORDS] for text in TEXTS]
    sums = np.array([weighted[rows].sum(axis=0) for rows in known])
    found = sif(model_of(dict(zip(WORDS, table, strict=True)), counts.tolist())).encode(TEXTS)
    np.testing.assert_allclose(found, sums - sums @ common.T @ common, atol=1e-5)


def test_a_texts_sif_vector_does_not_depend_on_the_texts_beside_it(model_of):
    model = sif(model_of(dict(zip(WORDS, np.random.default_rng(0).normal(size=(5, 4)), strict=True))))
    np.testing.assert_array_equal(model.encode(TEXTS), [model.encode(text) for text in TEXTS])


def test_sif_takes_a_vector_files_order_for_frequency(model_of):
    vectors = dict(zip(WORDS, np.random.default_rng(0).normal(size=(5, 4)), strict=True))
    zipf = sif(model_of(vectors, [60, 30, 20, 15, 12])).encode(TEXTS)
    np.testing.assert_allclose(sif(model_of(vectors, [0] * 5)).encode(TEXTS), zipf, atol=1e-7)


def test_a_paragraph_step_is_the_gradient_of_negative_sampling():
    random = np.random.default_rng(1)
    outputs, vector = random.normal(size=(6, 4)).astype("f4"), random.normal(size=4).astype("f4")
    expected = torch.tensor(vector, requires_grad=True)
    scores = torch.tensor(outputs) @ expected
    # The draw of word 2 as its own noise is passed over.
    torch.nn.functional.logsigmoid(torch.cat([scores[[2]], -scores[[0, 5, 5]]])).sum().backward()
    descend(vector, outputs, np.array([[2, 0, 5, 2, 5]]), np.array([0.1], "f4"))
    assert vector == pytest.approx((expected + 0.1 * expected.grad).detach().numpy(), abs=1e-5)


def test_a_paragraph_vector_predicts_its_own_words_whatever_it_is_encoded_with():
    words = [f"w{number}" for number in range(200)]
    vocabulary = Vocabulary(words, np.full(200, 10), ["NN"] * 200)
    tensors = {"input": np.zeros((200, 200), "f4"), "output": np.eye(200, dtype="f4")}
    encoder = ParagraphVectors(SavedModel("skipgram", "additive", vocabulary, tensors, {}))
    vectors = encoder.encode(["w1 w2", "w7 zzqx w9 w30", "zzqx"])
    assert set(np.argsort(-vectors[1])[:3]) == {7, 9, 30}
    assert not vectors[2].any()
    assert np.array_equal(encoder.encode(["w7 zzqx w9 w30"])[0], vectors[1])
