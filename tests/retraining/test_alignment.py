from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import phrasemill
from phrasemill.model.export import list_entries
from phrasemill.model.folder import SavedModel, read_model, save_model
from phrasemill.model.inventory import Inventory, read_inventory, save_inventory
from phrasemill.model.model import Model
from phrasemill.model.search import unit_rows
from phrasemill.retraining.alignment import align, rotation_onto
from phrasemill.text.vocabulary import Vocabulary
from tests.model.toy import DIMENSION, save_toy

WORDS = [f"w{number}" for number in range(300)]
VECTORS = np.random.default_rng(0).standard_normal((len(WORDS), 12))


def model_of(vectors, words=WORDS, phrases=()):
    vocabulary = Vocabulary(words, np.full(len(words), 50), ["NN"] * len(words))
    saved = SavedModel("m", "additive", vocabulary, {"input": vectors.astype(np.float32)}, {})
    return Model(saved, Inventory(phrases, [30] * len(phrases), [0.5] * len(phrases)))


def test_a_turned_copy_with_another_vocabulary_is_turned_back():
    turn, phrases = ortho_group.rvs(12, random_state=1), [f"w{n} w{n + 7}" for n in range(40)]
    model = model_of((VECTORS @ turn)[:20:-1], WORDS[:20:-1])
    rotation, fit = align(model, model_of(VECTORS, phrases=phrases), "v1")
    np.testing.assert_allclose(rotation, turn.T, atol=1e-5)
    assert (fit.overlap, fit.phrase_overlap, fit.terms) == (1, 1, 27 + 1)


def test_the_overlap_is_of_terms_that_the_fit_never_saw():
    rng, tested = np.random.default_rng(2), np.arange(9, len(WORDS), 10)
    noisy = (VECTORS + 0.3 * rng.standard_normal(VECTORS.shape)) @ ortho_group.rvs(12, random_state=3)
    old, new = unit_rows(VECTORS), unit_rows(noisy)
    expected, _ = orthogonal_procrustes(np.delete(new, tested, 0), np.delete(old, tested, 0))

    def ten(query, own):
        return set([row for row in np.argsort(-old @ query) if row != own][:10])

    shared = [len(ten(old[row], row) & ten(new[row] @ expected, row)) for row in tested]
    rotation, fit = align(model_of(noisy), model_of(VECTORS), "v1")
    np.testing.assert_allclose(rotation, expected, atol=1e-5)
    assert fit.overlap == pytest.approx(np.mean(shared) / 10, abs=1e-4)
    assert 0.5 < fit.overlap < 0.9


def test_models_without_shared_words_cannot_be_aligned():
    assert align(model_of(VECTORS, [f"x{word}" for word in WORDS]), model_of(VECTORS), "v1") is None


@pytest.mark.parametrize("kind", ["additive", "fct", "tree-fct"])
def test_a_rotation_follows_composition(tmp_path, kind):
    folder, turn = save_toy(tmp_path / "plain", kind), ortho_group.rvs(DIMENSION, random_state=4)
    saved = read_model(folder)
    saved = replace(saved, tensors={**saved.tensors, "rotation": turn.astype(np.float32)})
    save_model(tmp_path / "turned", **vars(saved))
    save_inventory(tmp_path / "turned", read_inventory(folder))
    plain, turned = phrasemill.load(folder), phrasemill.load(tmp_path / "turned")
    texts = ["war", "the sad red car", "cost of fuel", "zzqx", ""]
    np.testing.assert_allclose(turned.encode(texts, batch_size=2), plain.encode(texts) @ turn, atol=1e-5)
    np.testing.assert_allclose(list_entries(turned).vectors, list_entries(plain).vectors @ turn, atol=1e-5)
    for text in texts:
        assert dict(turned.most_similar(text)) == pytest.approx(dict(plain.most_similar(text)), abs=1e-5)


def test_directions_that_few_terms_leave_free_are_not_turned():
    terms = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)
    np.testing.assert_allclose(rotation_onto(terms, terms), np.eye(8), atol=1e-4)
