import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill import Model, Phrase
from phrasemill.model.folder import SavedModel, save_model
from phrasemill.model.queries import Coder
from phrasemill.model.spelling import spelling_keys, spelling_rows
from phrasemill.model.tagger import Tagger
from phrasemill.text.heads import head_of_flat_phrase
from tests.model.toy import tensors_of, words_and_vectors

VOCABULARY, VECTORS = words_and_vectors()
SAVED = SavedModel("tree", "tree-fct", VOCABULARY, tensors_of("tree-fct", VOCABULARY, VECTORS), {})
MODEL = Model(SAVED)
TEXTS = st.lists(st.sampled_from(["the", "red", "car", "is", "of", "war", "zzq", ","]), max_size=40).map(
    " ".join
)


def test_every_template_on_a_worked_phrase():
    word, cluster = (
        MODEL.explain("cost of the red fuel")[3],
        SAVED.tensors["clusters"][VOCABULARY.index["red"]],
    )
    share = 2 ** int(math.log2(VOCABULARY.counts.sum() / VOCABULARY.counts[VOCABULARY.index["red"]]))
    assert set(word.features) == {
        f"frequency=1/{share} & length=5-8",
        "tag=JJ & length=5-8",
        f"cluster={cluster} & length=5-8",
        "tag[-1]=DT & tag=JJ",
        "tag=JJ & tag[+1]=NN",
        "tag=JJ & distance=-3",
        f"cluster={cluster} & distance=-3",
        "tag[head]=NN & tag=JJ",
    }


@pytest.mark.parametrize(
    ("text", "head"),
    [("the red car", "car"), ("the car is red", "is"), ("of the war", "of"), ("is car", "car")],
)
def test_the_light_head_rule_knows_clauses_and_prepositions(text, head):
    assert [word.token for word in MODEL.explain(text) if word.is_head] == [head]


@given(st.lists(TEXTS, max_size=4))
def test_a_vector_is_the_sum_under_the_softmax_of_the_explained_features(texts):
    for text, vector in zip(texts, MODEL.encode(texts), strict=True):
        known = [word for word in MODEL.explain(text) if word.known]
        masses = np.exp([sum(word.features.values()) for word in known])
        weights = len(known) * masses / (masses.sum() or 1)
        assert [word.weight for word in known] == pytest.approx(weights, abs=1e-4)
        np.testing.assert_allclose(vector, weights @ MODEL.encode([word.token for word in known]), atol=1e-4)


@given(TEXTS)
def test_untrained_it_is_the_plain_sum(text):
    untrained = replace(SAVED, tensors={**SAVED.tensors, "tree_weights": 0 * SAVED.tensors["tree_weights"]})
    plain = Model(replace(SAVED, kind="additive"))
    np.testing.assert_allclose(Model(untrained).encode(text), plain.encode(text), atol=1e-5)


def test_word_order_and_given_heads_matter():
    assert MODEL.similarity("oil price", "price oil") < 0.999
    assert MODEL.similarity(Phrase(["oil", "price"], head=0), "oil price") < 0.999
    assert MODEL.similarity(Phrase(["oil", "price"], head=1), "oil price") == pytest.approx(1)


@pytest.mark.parametrize("name", ["clusters", "cluster_count", "frequency_bands"])
def test_features_that_do_not_fit_the_weights_are_refused(tmp_path, name):
    tensors = {**SAVED.tensors, name: SAVED.tensors[name] + 30}
    with pytest.raises(ValueError, match="does not fit"):
        save_model(tmp_path, name="", kind="tree-fct", vocabulary=VOCABULARY, tensors=tensors, info={})


@given(st.lists(st.lists(st.sampled_from(["NN", "PRP", "IN", "TO", "VB", "VBZ", "MD", "JJ"]), max_size=7)))
def test_heads_found_for_a_batch_are_those_of_each_text(texts):
    def clause_head(tags):
        subjects = [place for place, tag in enumerate(tags) if tag in ("NN", "PRP")]
        verbs = [place for place, tag in enumerate(tags) if tag in ("VBZ", "MD") and subjects[:1] < [place]]
        if tags[0] in ("IN", "TO", "VB"):
            return 0
        return verbs[0] if subjects and verbs else head_of_flat_phrase(tags)

    batch = Coder(VOCABULARY).batch([Phrase(["car"] * len(tags), tags) for tags in texts])
    for clauses, rule in ((False, head_of_flat_phrase), (True, clause_head)):
        heads = Tagger(VOCABULARY, clauses).tag(batch).heads
        assert [*compress(heads, texts)] == [rule(tags) for tags in texts if tags]


@given(st.lists(st.text("abé", max_size=8) | st.text(max_size=70), max_size=4))
def test_a_batchs_ngrams_are_found_as_zlib_hashes_them(words):
    keys = np.array(sorted({0, *(key for word in words for key in spelling_keys(word) if key % 3)}))
    rows, offsets = spelling_rows(words, keys)
    found = [keys[rows[start:end]].tolist() for start, end in pairwise(offsets)]
    assert found == [sorted(spelling_keys(word) & {*keys.tolist()}) for word in words]


def test_unknown_words_keep_their_vectors_when_threads_overflow_what_is_remembered(monkeypatch):
    words = [f"zq{number}" for number in range(200)]
    keys = np.array(sorted({key for word in words for key in spelling_keys(word)}))
    ngrams = np.random.default_rng(0).standard_normal((len(keys), VECTORS.shape[1]), np.float32)
    spelling = {"spelling_keys": keys, "spelling_vectors": ngrams, "spelling_length": np.float32([2])}
    model = Model(replace(SAVED, tensors={**SAVED.tensors, **spelling}))
    sums = np.array([ngrams[np.isin(keys, [*spelling_keys(word)])].sum(axis=0) for word in words])
    expected = 2 * sums / np.linalg.norm(sums, axis=1, keepdims=True)
    monkeypatch.setattr("phrasemill.model.spelling._MOST_KEPT", 12)
    monkeypatch.setattr("phrasemill.model.chunks._MOST_CACHED", 12)
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda at: model.encode(words[at : at + 10]), range(0, 190, 5))
        for at, vectors in zip(range(0, 190, 5), found, strict=True):
            np.testing.assert_allclose(vectors, expected[at : at + 10], atol=1e-5)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).encode(words), expected, atol=1e-5)
