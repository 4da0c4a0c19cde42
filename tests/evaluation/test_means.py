import numpy as np
import pytest

from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.evaluation.scoring import Row, score_with_means
from phrasemill.records.tasks import TASKS


def test_a_mean_is_as_uncertain_as_its_tasks_allow(model_of):
    """Two benchmarks of one size are independent. Two tasks on the same items are not."""
    random = np.random.default_rng(0)
    words = [f"w{first}{second}" for first in "abcdef" for second in "abcdef"]
    model = model_of(dict(zip(words, random.normal(size=(36, 4)), strict=True)))
    pairs = [Item(tuple(map(str, random.choice(words, 2))), random.normal()) for _ in range(300)]
    benchmarks = Benchmarks({"onwn1": pairs, "onwn2": pairs, "rg": pairs[:5]}, {"msrvid": "unreachable"})

    def widths(tasks):
        rows = [Row("ours", model), Row("blank", model_of({"zzqx": [1, 1]}))]
        (one, *_), (mean,) = score_with_means(
            rows, {n: TASKS[task] for n, task in enumerate(tasks)}, benchmarks
        )
        assert (mean.name, mean.tasks, list(mean.rows)) == ("sentence-mean", [0, 1], ["ours"])
        assert mean.rows["ours"].value == pytest.approx(one.rows["ours"].value)
        return np.ptp(mean.rows["ours"].interval) / np.ptp(one.rows["ours"].interval)

    assert widths(["onwn1", "onwn2", "msrvid", "rg"]) == pytest.approx(0.5**0.5, abs=0.05)
    assert widths(["onwn1", "onwn1"]) == pytest.approx(1)

    rows = [Row("ours", model), *(Row(name, model_of({"zzqx": [1, 1]})) for name in "ab")]
    assert score_with_means(rows, {"onwn1": TASKS["onwn1"]}, benchmarks)[1] == [], "most rows have no score"
