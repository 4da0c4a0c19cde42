import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from phrasemill.model.search import ranked
from phrasemill.model.variants import repeats


def texts_of(neighbours):
    return [neighbour.text for neighbour in neighbours]


def test_similarity_is_the_cosine(model):
    first, second = ["civil war", "red car"], ["armed conflict", "ice", "the oil"]
    expected = 1 - cdist(model.encode(first), model.encode(second), "cosine")
    np.testing.assert_allclose(model.similarity(first, second), expected, atol=1e-6)
    np.testing.assert_allclose(model.similarity(first[0], second), expected[0], atol=1e-6)
    single = model.similarity(first[0], second[0])
    assert type(single) is float
    assert single == pytest.approx(expected[0, 0], abs=1e-6)


def test_search_equals_sorting_every_word_and_phrase(model):
    entries = [*model.vocabulary.words, *model.inventory.texts]
    vectors = np.vstack([model.word_vectors, model.encode(model.inventory.texts)])
    [cosines] = 1 - cdist(model.encode(["the oil war"]), vectors, "cosine")
    found = model.most_similar("the oil war", 1000, variants=True)
    assert texts_of(found) == [entries[row] for row in np.argsort(-cosines)]
    np.testing.assert_allclose([score for _, score in found], np.sort(cosines)[::-1], atol=1e-6)


@given(st.integers(0, 6000), st.integers(1, 3000), st.none() | st.floats(-1, 1), st.booleans())
def test_ranking_is_a_stable_sort_however_far_it_is_read(size, levels, threshold, presorted):
    scores = (np.random.default_rng(size).integers(-levels, levels, size) / levels).astype(np.float32)
    scores = np.sort(scores) if presorted else scores
    order = [
        row for row in np.argsort(-scores, kind="stable") if threshold is None or scores[row] >= threshold
    ]
    assert [row for row, _ in ranked(scores, threshold)] == order


def test_phrases_and_words_are_found_without_the_querys_variants(model):
    found = texts_of(model.most_similar("the Civil War", 14))
    assert set(found[:3]) == {"armed conflict", "military rebellion", "civil conflict"}
    assert {"conflict", "military"} <= set(found)
    assert not {"civil war", "civil wars", "war", "wars", "civil", "the"} & set(found)


def test_only_the_best_few_neighbours_share_a_word_with_the_query(additive):
    def found(**options):
        return texts_of(additive.most_similar("civil conflict", 1000, **options))

    sharing = [text for text in found() if text not in found(overlap=0)]
    assert set(sharing) == {"civil war", "civil wars", "armed conflict"}
    assert found(overlap=1) == [text for text in found() if text not in sharing[1:]]
    assert {"civil", "conflict"} <= set(found(variants=True)) - set(found())
    assert "civil conflict" not in found(variants=True)


def test_search_keeps_to_words_or_phrases_and_to_a_threshold(additive):
    assert set(texts_of(additive.most_similar("car", 3, among="words"))) == {"automobile", "truck", "vehicle"}
    assert texts_of(additive.most_similar("woman rights", 1, among="phrases", variants=True)) == [
        "women's rights"
    ]
    assert set(texts_of(additive.most_similar("oil", threshold=0.85))) == {"petroleum", "fuel", "energy"}


@pytest.mark.parametrize(
    ("query", "entry", "is_variant"),
    [
        ("city", "cities", True),
        ("movie star", "movie stars", True),
        ("movies", "movie", True),
        ("church", "churches", True),
        ("horses", "horse", True),
        ("tax cut", "taxes", True),
        ("woman", "women 's", True),
        ("bank of england", "england 's bank", True),
        ("health care", "healthcare", True),
        ("well known", "well - known", True),
        ("u.s. army", "us army", True),
        ("war", "other wars", True),
        ("civil war", "spanish civil war", True),
        ("civil war", "cold war", False),
        ("civil war", "civil rights", False),
        ("new", "news", False),
        ("plan", "planes", False),
        ("the", "a", False),
    ],
)
def test_what_counts_as_a_variant(query, entry, is_variant):
    assert repeats(query.split(), overlap=1)(entry.split()) == is_variant


def test_analogy(model):
    assert model.analogy("man", "King", "woman")[0].text == "queen"
    found = texts_of(model.analogy("red car", "blue truck", "civil war", 1000, among="all"))
    assert set(found[:4]) == {"civil wars", "armed conflict", "military rebellion", "civil conflict"}
    assert not {"red car", "blue truck", "civil war", "war"} & set(found)
    assert model.analogy("man", "zzqx", "woman") == []


@pytest.mark.parametrize("arguments", [{"count": 0}, {"among": "word"}, {"overlap": -1}])
def test_impossible_arguments_are_named(additive, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        additive.most_similar("war", **arguments)


def test_known_articles_and_punctuation_alone_find_nothing(additive):
    assert additive.most_similar("The zzqx-qqq.") == additive.analogy("man", "a zzqx", "woman") == []
    assert additive.most_similar("the", 1)
