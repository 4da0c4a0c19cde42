import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from phrasemill import Dictionary, Matcher
from phrasemill.model.matching.trigrams import TrigramIndex
from phrasemill.text.abbreviations import Abbreviation


def no_vectors(texts):
    return np.zeros((len(texts), 4))


def names_of(found):
    return [[match[0] for match in matches] for matches in found]


def test_trigram_cosines_are_those_of_scikit_learn():
    names = ["banana bread", "bandana", "a red band", *(f"item {number}" for number in range(40))]
    peer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True).fit(names)
    index = TrigramIndex([name.split() for name in names])
    for term in ("banana band", "item 12 bread"):
        expected = (peer.transform(names) @ peer.transform([term]).T).toarray()[:, 0]
        np.testing.assert_allclose(index.cosines(term.split()), expected, atol=1e-6)


def test_meaning_matches_terms_that_share_no_spelling(model):
    candidates = ["Dessert", "zzkx", "Petroleum cost", "Armed conflict", "Dessert"]
    found = model.match(["civil war", "oil prices", "qqq", ""], candidates)
    assert names_of(found) == [["Armed conflict"], ["Petroleum cost"], [], []]
    assert model.match(["red"], candidates, threshold=0.5) == model.match(["red"], []) == [[]]
    assert model.match([], candidates) == []


def test_spelling_matches_words_that_the_model_lacks(model):
    candidates = ["Texas", "diabetes", "México", "leukemia", "war"]
    found = model.match(["leukaemia", "diabetis", "Mexico"], candidates)
    assert names_of(found) == [["leukemia"], ["diabetes"], ["México"]]


def test_the_very_same_words_lead_with_a_score_of_one(additive):
    candidates = ["acme truck", "zeta truck", "ZZQX", "red car", "car red", "C", "C#", "C++", "?!"]
    found = additive.match(["zzqx", "car red", "c++", "?!", "Zeta truck 9"], candidates)
    assert names_of(found) == [["ZZQX"], ["car red"], ["C++"], ["?!"], ["zeta truck"]]
    assert [matches[0].similarity == 1 for matches in found] == [True, True, True, True, False]


def test_known_articles_and_punctuation_alone_find_nothing(additive):
    assert additive.match(["zzqx-qqq", "the zzqx"], ["aaa-bbb", "A Bbb"]) == [[], []]


def test_a_number_decides_among_50_000_names_that_differ_in_nothing_else(additive):
    matcher = additive.matcher(f"oil filter {number}" for number in range(1_200_000, 1_250_000))
    found = matcher.match(["oil filter 1234567", "Filter, oil, no. 1234567"])
    assert names_of(found) == [["oil filter 1234567"]] * 2
    assert min(matches[0].margin for matches in found) > 0.1


def test_a_cosine_near_one_does_not_make_a_match():
    def collapsed(texts):
        """As after tuning, when one word outweighs all others."""
        return [[30 * ("diabet" in text), "kidney" in text, "2" in text] for text in texts]

    names = ["kidney defect with diabetes", "diabetes, type 2"]
    [[true, false]] = Matcher(Dictionary.of_names(names), collapsed).match(["type 2 diabetes"], 2)
    [[alone]] = Matcher(Dictionary.of_names(names[:1]), collapsed).match(["type 2 diabetes"])
    assert true.name == "diabetes, type 2"
    assert max(false.score, alone.score) < true.score - 0.25


def test_the_margin_is_to_the_next_id_whatever_is_shown(additive):
    pairs = [("1", "red car"), ("1", "red cars"), ("2", "red truck"), ("3", "blue truck")]
    matcher = additive.matcher(Dictionary.of_pairs(pairs))
    [[first, second, third]] = matcher.match(["red car"], 5)
    assert [first.id, second.id, third.id] == ["1", "2", "3"]
    margins = [1 - second.score, second.score - third.score, third.score]
    assert [first.margin, second.margin, third.margin] == pytest.approx(margins)
    assert matcher.match(["red car"], 5, threshold=0.99) == matcher.match(["red car"]) == [[first]]


def test_a_terms_result_does_not_depend_on_the_other_terms(model):
    matcher = model.matcher(model.inventory.texts)
    terms = ["civil battle", "red trucks", "fuel cost", "zzqx care"]
    assert matcher.match(terms, 3) == [matcher.match([term], 3)[0] for term in terms]


def test_the_corpus_abbreviations_are_spelt_out():
    defined = [Abbreviation("DM", "dermatomyositis", 1), Abbreviation("DM", "diabetes mellitus", 5)]
    dictionary = Dictionary.of_names(
        ["DMD", "Dermatomyositis", "Diabetes mellitus", "Juvenile dermatomyositis"]
    )
    found = Matcher(dictionary, no_vectors, defined).match(["DM", "juvenile DM", "DM-related"])
    assert names_of(found) == [["Diabetes mellitus"], ["Juvenile dermatomyositis"], ["Diabetes mellitus"]]
    assert found[0][0].score < 1
    assert names_of(Matcher(dictionary, no_vectors).match(["DM"])) == [["DMD"]]


def test_a_term_that_is_no_string_is_refused(additive):
    with pytest.raises(TypeError, match="float"):
        additive.match([float("nan")], ["war"])
    with pytest.raises(TypeError, match="NoneType"):
        additive.match(["war"], [None])
