import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from phrasemill.evaluation import statistics

PEERS = [(statistics.pearson, stats.pearsonr), (statistics.spearman, stats.spearmanr)]


@pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
@pytest.mark.parametrize(("ours", "scipys"), PEERS)
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 5)), min_size=2, max_size=30))
def test_a_weighted_correlation_is_scipys_on_the_repeated_items(ours, scipys, pairs):
    x, y = np.array(pairs, float).T
    weights = np.vstack(
        [np.ones(len(x)), np.random.default_rng(0).multinomial(len(x), [1 / len(x)] * len(x), 3)]
    )
    expected = [scipys(x.repeat(row), y.repeat(row)).statistic for row in weights.astype(int)]
    np.testing.assert_allclose(ours(x, y, weights), expected, atol=1e-9)


def test_the_interval_agrees_with_scipys_bootstrap():
    random = np.random.default_rng(1)
    x = random.normal(size=300)
    y = x + random.normal(size=300)
    expected = stats.bootstrap(
        (x, y),
        lambda a, b, axis: stats.pearsonr(a, b, axis=axis).statistic,
        paired=True,
        method="percentile",
        rng=0,
    )
    ours = statistics.interval(statistics.pearson(x, y, np.vstack([*statistics.resample_weights(300)])))
    assert ours == pytest.approx(expected.confidence_interval, abs=0.006)


def test_the_paired_test_agrees_with_a_paired_t_test():
    first, second = np.ones((2, 1000))
    first[:380], second[:300], second[900:960] = 0, 0, 0
    gold, weights = np.ones(1000), np.vstack([*statistics.resample_weights(1000)])
    gaps = statistics.accuracy(first, gold, weights) - statistics.accuracy(second, gold, weights)
    assert statistics.p_value(gaps) == pytest.approx(stats.ttest_rel(first, second).pvalue, abs=0.025)


def test_equal_models_are_called_different_about_one_time_in_twenty():
    random, weights = np.random.default_rng(2), np.vstack([*statistics.resample_weights(200)])
    alarms = 0
    for _ in range(200):
        gold, first, second = random.normal(size=(3, 200))
        gaps = statistics.pearson(gold + first, gold, weights) - statistics.pearson(
            gold + second, gold, weights
        )
        alarms += statistics.p_value(gaps) < 0.05
    assert 3 <= alarms <= 18
    assert statistics.p_value(np.zeros(100)) == 1


def test_blocks_bound_the_memory_and_change_no_resample(monkeypatch):
    x, y = np.random.default_rng(0).normal(size=(2, 1000))
    scores = {"row": partial(statistics.spearman, x, y)}
    whole = statistics.bootstrap(scores, 1000)["row"]
    monkeypatch.setattr(statistics, "_WEIGHTS_AT_ONCE", 30_000)
    tracemalloc.start()
    in_blocks = statistics.bootstrap(scores, 1000)["row"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(in_blocks, whole, atol=1e-12)
    assert peak < 8 * 1000 * statistics.RESAMPLES / 4
