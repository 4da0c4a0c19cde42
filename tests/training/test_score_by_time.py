from xml.etree import ElementTree

import pytest

from perf.score_by_time import Point, plot, race, seconds_to

FAST = [Point(1, 1, 20), Point(2, 2, 30), Point(4, 8, 50)]
SLOW = [Point(1, 10, 25), Point(2, 20, 40), Point(4, 40, 35)]


def test_the_race_is_to_the_best_score_that_both_reach():
    assert race(FAST, SLOW) == pytest.approx((40, 4, 20))
    assert race(SLOW, FAST) == pytest.approx((40, 20, 4))


def test_a_curve_that_falls_back_counts_from_its_first_crossing():
    assert seconds_to(35, SLOW) == pytest.approx(10 * 2 ** (2 / 3))


def test_no_time_is_claimed_below_that_of_the_shortest_run():
    assert seconds_to(5, SLOW) == 10


def test_the_plot_names_each_curve_and_is_the_same_each_time():
    first, again = (plot({"cphrase": FAST}, {"skipgram": SLOW}, "A title") for _ in range(2))
    assert first == again
    assert {"our C-PHRASE", "gensim's skip-gram", "A title"} <= set(ElementTree.fromstring(first).itertext())
