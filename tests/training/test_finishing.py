import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

import phrasemill
from phrasemill.model.folder import save_model
from phrasemill.settings.training import FinishingSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.finishing import finished_tensors, ridge

STEMS, ENDINGS = ["harvest", "pilot", "garden", "comput", "façad"], ["", "s", "ed", "ing", "er"]
WORDS = [stem + ending for stem in STEMS for ending in ENDINGS]
VOCABULARY = Vocabulary(WORDS, np.full(len(WORDS), 5), ["NN"] * len(WORDS))
RANDOM = np.random.default_rng(0)
INPUT = np.float32(np.repeat(np.eye(5, 12), len(ENDINGS), axis=0) + RANDOM.normal(0, 0.15, (len(WORDS), 12)))
TENSORS = {"input": INPUT, "output": np.float32(RANDOM.normal(1, 0.1, INPUT.shape))}


def finished(**chosen):
    off = {"output_share": 0, "whitening": None, "spelling": False}
    return finished_tensors(TENSORS, VOCABULARY, FinishingSettings(**off | chosen))


def test_with_everything_off_nothing_changes():
    np.testing.assert_equal(finished(), {"input": INPUT})


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_whitening_rescales_the_principal_components_of_scikit_learn(share):
    summed = INPUT + 0.5 * TENSORS["output"]
    fitted = PCA().fit(summed)
    relative = fitted.explained_variance_ / fitted.explained_variance_.mean()
    expected = fitted.transform(summed) / np.sqrt(relative**share) @ fitted.components_
    np.testing.assert_allclose(finished(output_share=0.5, whitening=share)["input"], expected, atol=1e-4)


@pytest.mark.parametrize("count", [1, 3])
def test_whitening_fewer_words_than_dimensions_stays_finite(count):
    few = Vocabulary(WORDS[:count], np.full(count, 5), ["NN"] * count)
    tensors = {name: table[:count] for name, table in TENSORS.items()}
    vectors = finished_tensors(tensors, few, FinishingSettings(whitening=1))["input"]
    assert np.abs(vectors).max() < 1


def test_ridge_converges_on_scikit_learns_answer():
    design = sparse.random_array((40, 15), density=0.3, format="csr", dtype=np.float32, rng=1)
    targets = np.float32(np.c_[np.random.default_rng(1).normal(size=(40, 3)), np.zeros(40)])
    expected = Ridge(0.7, fit_intercept=False).fit(design.toarray(), targets).coef_.T
    np.testing.assert_allclose(ridge(design, targets, 0.7, 15), expected, atol=1e-4)


@pytest.fixture
def model(tmp_path):
    tensors = finished(spelling=True)
    save_model(tmp_path, name="", kind="additive", vocabulary=VOCABULARY, tensors=tensors, info={})
    return phrasemill.load(tmp_path)


@pytest.mark.parametrize(("unknown", "stem"), [("Harvestable", 0), ("copilot", 1), ("FAÇADES", 4)])
def test_an_unknown_word_lands_by_its_stem_and_is_still_reported(model, unknown, stem):
    assert model.similarity(unknown, WORDS).argmax() // len(ENDINGS) == stem
    assert model.encode(unknown, return_unknown=True)[1] == [unknown]
    assert model.most_similar(unknown) == []
    np.testing.assert_allclose(model.encode(f"pilot {unknown}"), model.encode(["pilot", unknown]).sum(axis=0))
    assert [round(word.weight, 4) for word in model.explain(f"pilot {unknown} zzqx")] == [1, 1, 0]


def test_rare_words_move_towards_their_stem_and_keep_their_length(model):
    def spread(vectors):
        return vectors.reshape(len(STEMS), len(ENDINGS), -1).std(axis=1).mean()

    assert spread(model.word_vectors) < 0.8 * spread(INPUT)
    np.testing.assert_allclose(*np.linalg.norm([model.word_vectors, INPUT], axis=2), rtol=1e-5)
