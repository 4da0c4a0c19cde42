"""The measures against trec_eval, and ties against every order of the tied."""

from itertools import permutations
from statistics import fmean

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.evaluation.jobs.measures import DEPTH, listed_credit, match_credit, ndcg


def trec_eval(scores, grades):
    judged = {"q": {str(place): grade for place, grade in grades.items()}}
    run = {"q": {str(place): float(score) for place, score in enumerate(scores)}}
    found = pytrec_eval.RelevanceEvaluator(judged, {"ndcg_cut.10", "P.1", "recip_rank"}).evaluate(run)["q"]
    return found["ndcg_cut_10"], found["P_1"], found["recip_rank"]


def ours(scores, grades):
    scores = np.array(scores, np.float32)
    return ndcg(scores, grades), *match_credit(scores, [*grades])


@given(st.permutations(range(30)), st.dictionaries(st.integers(0, 29), st.integers(1, 4), min_size=1))
def test_without_ties_the_measures_are_those_of_trec_eval(scores, grades):
    assert ours(scores, grades) == pytest.approx(trec_eval(scores, grades))


@given(
    st.integers(0, 9),
    st.lists(st.integers(0, 2), min_size=4, max_size=4),
    st.dictionaries(st.integers(0, 3), st.integers(1, 3), min_size=1),
)
def test_a_tie_earns_the_mean_over_its_orders(above, tied, grades):
    scores = [*tied, *range(3, 3 + above)]
    broken = [np.add(scores, [*order, *[0] * above]) for order in permutations([0, 0.2, 0.4, 0.6])]
    expected = [*map(fmean, zip(*(trec_eval(own, grades) for own in broken), strict=True))]
    assert ours(scores, grades) == pytest.approx(expected)
    listed = sorted(((str(place), score) for place, score in enumerate(scores)), key=lambda pair: -pair[1])
    assert listed_credit(listed, {*map(str, grades)}, len(scores)) == pytest.approx(expected[1:])


def test_a_list_that_is_cut_inside_a_tie_earns_no_more_than_chance():
    found = [(str(key), 0.5) for key in range(DEPTH)]
    assert listed_credit(found, {"0"}, 5000)[0] == 1 / 5000
    assert listed_credit(found, {"4000"}, 5000) == listed_credit([], {"0"}, 5000) == (0, 0)


def test_a_document_that_is_no_hit_earns_nothing():
    assert ndcg(np.array([1, -np.inf]), {1: 1}) == 0
