import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore

import phrasemill
from phrasemill.search.keywords import KeywordIndex, keywords
from phrasemill.search.ranking import DEFAULT_WEIGHT, Ranker, choose_weight, document_vectors, fuse
from phrasemill.search.shortlist import closer_look
from tests.model.toy import save_words
from tests.search.cranfield import ndcg, read_cranfield


def test_bm25_is_lucenes_formula_over_stems():
    index = KeywordIndex.build(["The wars, the war and a truce.", "A war", "cars", "the"])
    idf, mean_length = math.log(1 + (4 - 2 + 0.5) / (2 + 0.5)), 5 / 4
    expected = [idf * n / (n + 1.5 * (0.25 + 0.75 * length / mean_length)) for n, length in [(2, 3), (1, 1)]]
    assert index.scores(keywords("of WARS zzz")) == pytest.approx([*expected, 0, 0], rel=1e-5)


@pytest.mark.parametrize(
    ("typed", "written"),
    [("cafe", "Café"), ("café", "cafe\u0301"), ("Crohn", "Crohn’s"), ("D", "vitamin D"), ("first", "ﬁrst")],
)
def test_a_word_is_found_however_it_is_written(typed, written):
    assert (KeywordIndex.build([written, "vitamin's"]).scores(keywords(typed)) > 0).tolist() == [True, False]


def test_bm25_alone_has_its_known_score_on_cranfield(real_data):
    if not (real_data / "jobs/cranfield").is_dir():
        pytest.skip("the real data have no jobs/cranfield")
    documents, queries, relevant = read_cranfield(real_data / "jobs/cranfield")
    index = KeywordIndex.build(documents)
    assert ndcg(relevant[::2], [index.scores(keywords(q)) for q in queries[::2]]) == pytest.approx(
        38.7, abs=1
    )


def test_fusion_is_a_weighted_mean_of_z_scores():
    cosines, bm25 = np.random.default_rng(0).random((2, 50), np.float32)
    assert fuse(cosines, 20 * bm25, 0.5) == pytest.approx(
        (zscore(cosines) + zscore(bm25) / 2) / 1.5, abs=1e-5
    )
    assert fuse(np.full(50, 0.7, np.float32), bm25, 1) == pytest.approx(zscore(bm25) / 2, abs=1e-5)


def test_a_repeated_word_counts_by_its_square_root(tmp_path):
    model = phrasemill.load(save_words(tmp_path, ["oil", "war", "car"], np.eye(3)))
    vectors = document_vectors(model, ["Oil " + "oil, " * 15 + "war " * 9, "zzz"])
    assert pytest.approx(np.array([[0.8, 0.6, 0], [0, 0, 0]])) == vectors.T


def test_a_query_known_only_by_its_stop_words_is_left_to_bm25(tmp_path):
    ranker = Ranker.build(phrasemill.load(save_words(tmp_path, ["the", "war"])), ["the war", "zzz"])
    assert not ranker.scores("the zzz").cosine.any()
    assert ranker.scores("the").cosine.any()


def test_bm25_weighs_more_the_less_the_model_knows(tmp_path):
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(3000)]
    topics = np.repeat(random.standard_normal((150, 32)), 20, axis=0)
    knowing = phrasemill.load(save_words(tmp_path / "knowing", words, topics))
    ignorant = phrasemill.load(save_words(tmp_path / "ignorant", words, random.standard_normal((3000, 2))))
    texts = [
        " ".join(random.permutation([*random.choice(words[at : at + 20], 16), *random.choice(words, 24)]))
        for at in range(0, 3000, 20)
    ]
    assert choose_weight(knowing, texts) < DEFAULT_WEIGHT < choose_weight(ignorant, texts)
    assert choose_weight(ignorant, texts[:99]) == DEFAULT_WEIGHT


def test_the_closer_look_adds_the_best_sentence_the_nearest_words_and_the_leaders_agreement(tmp_path):
    model = phrasemill.load(save_words(tmp_path, ["oil", "war", "car"], np.eye(3)))
    query, vectors = np.array([0.6, 0.8, 0], np.float32), np.array([[0.6, 0, 0.8], [0, 1, 0]], np.float32)
    found = closer_look(model, query, {"oil": 3, "war": 1}, ["oil. car", "war"], vectors, np.log([3, 1]))
    assert found == pytest.approx(np.array([[0.6, 0.75, 0.75], [0.8, 0.25, 0.25]]) @ [0.7, 0.7, 0.5])


def test_words_in_one_sentence_beat_the_same_words_apart_and_the_shortlist_keeps_its_members(tmp_path):
    model = phrasemill.load(save_words(tmp_path, ["oil", "war", "car", "sea"], np.eye(4)))
    ranker = Ranker.build(model, ["oil car. war sea.", "oil war. car sea.", "oil sea.", "car."])
    first, second = (replace(ranker, shortlisted=size).scores("oil war").fused for size in (0, 2))
    assert first[0] == pytest.approx(first[1])
    assert second[1] > second[0] >= first[0]
    assert second[2:].tolist() == first[2:].tolist()
