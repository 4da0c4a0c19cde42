import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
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


@pytest.mark.parametrize(
    ("term", "right", "wrong"),
    [
        ("Henry VIII", "Henry 8", "Henry VII"),
        ("type 2 diabetes", "Diabetes mellitus, type II", "type 1 diabetes"),
        ("aspirin 1.5 mg", "Aspirin tablets 1.5mg", "aspirin 15 mg"),
        ("warfarin .5 mg", "Warfarin 0.5 mg", "warfarin 5 mg"),
        ("age <5", "Age < 5 years", "age >5"),
        ("Davis v. FEC", "Davis v. Federal Election Commission", "Davis v. Fox"),
        ("NLRB", "National Labor Relations Board", "NLR Bank"),
        ("Food and Drug Administration", "FDA", "Food Standards Agency"),
        ("Lan Na", "Lanna", "Lan Xang"),
        ("Mercury", "Mercury (chemical element)", "Mercury Records"),
        ("Leeds v York", "Leeds vs York", "York vs Leeds"),
    ],
)
def test_names_are_recognised_however_they_are_written(term, right, wrong):
    matcher = Matcher(Dictionary.of_names([wrong, right]), no_vectors)
    assert matcher.match([term])[0][0].name == right


@pytest.mark.parametrize(
    ("term", "same", "other"),
    [
        ("O-", "o\u2212", "O"),
        ("O- blood", "o- Blood", "O blood"),
        ("CD4- cells", "cd4\u207b cells", "CD4 cells"),
        ("tumour (ER-/PR-)", "Tumour ER-/PR-", "tumour (ER/PR)"),
        ("-20 C", "\u221220 c", "20 C"),
        ("lens -.5", "Lens -0.5", "lens 0.5"),
        ("5% off", "5 % Off", "$5 off"),
        ("1/2 inch", "\u00bd inch", "1-2 inch"),
    ],
)
def test_a_sign_tells_two_names_apart(term, same, other):
    [[first, second]] = Matcher(Dictionary.of_names([other, same]), no_vectors).match([term], 2)
    assert (first.name, first.score) == (same, 1)
    assert second.score < 0.8


@pytest.mark.parametrize(
    "term",
    ["X-ray", "COVID-19", "1990 -1991", "pre- and post-war", "T- or B-cell", "Chef- Sous", "IT - Lead"],
)
def test_a_hyphen_is_no_sign(term):
    [[match]] = Matcher(Dictionary.of_names([term.replace("-", " ")]), no_vectors).match([term])
    assert match.score == 1


def test_a_name_under_two_ids_goes_to_the_one_that_prefers_it():
    pairs = [("1", "sports trainer"), ("1", "coach"), ("2", "coach"), ("2", "long-distance bus")]
    [[first, second]] = Matcher(Dictionary.of_pairs(pairs), no_vectors).match(["Coach"], 2)
    assert (first.id, first.score, first.margin, second.id) == ("2", 1, 0, "1")


def test_an_ids_other_names_tell_what_a_shared_one_means(additive):
    pairs = [("1", "dessert"), ("1", "zzqx kkvv jjww ppff"), ("2", "vehicle"), ("2", "zzqx kkvv jjww ppff")]
    found = additive.matcher(Dictionary.of_pairs(pairs)).match(
        ["zzqx kkvv jjww ppff truck", "zzqx kkvv jjww ppff cream"]
    )
    assert [(matches[0].id, matches[0].matched) for matches in found] == [
        ("2", "zzqx kkvv jjww ppff"),
        ("1", "zzqx kkvv jjww ppff"),
    ]


def test_a_short_form_is_found_in_any_case_and_from_its_long_form_but_not_in_a_shout():
    defined = [Abbreviation("AT", "ataxia", 3), Abbreviation("PKU", "phenylketonuria", 3)]
    matcher = Matcher(Dictionary.of_names(["Ataxia", "PKU", "risk at work"]), no_vectors, defined)
    assert names_of(matcher.match(["at", "Phenylketonuria", "AT RISK"])) == [
        ["Ataxia"],
        ["PKU"],
        ["risk at work"],
    ]


TEXTS = st.lists(st.text("abAB1 .()'s+-\u0301\u200bİß²", max_size=9), max_size=6)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(TEXTS, TEXTS)
def test_any_texts_give_ordered_scores_from_0_to_1_and_a_name_finds_itself(additive, terms, names):
    matcher = additive.matcher(names)
    for term, matches in zip([*terms, *names], matcher.match([*terms, *names], 3), strict=True):
        scores = [1, *(match.score for match in matches), 0]
        assert scores == sorted(scores, reverse=True)
        if term in names and any(map(str.isalnum, term.replace("'s", ""))):
            assert (matches[0].name, matches[0].score) == (term, 1)
