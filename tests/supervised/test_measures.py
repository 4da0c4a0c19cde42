from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from phrasemill.evaluation.baselines.dual_space import factorise
from phrasemill.evaluation.tuned.measures import best_threshold, choice_credit, outcomes, summarise
from phrasemill.evaluation.tuned.scoring import judge
from phrasemill.pipeline import dual_contexts
from phrasemill.training.supervised.models.dual_space import DualSpaceScorer
from phrasemill.training.supervised.pairs import Record
from phrasemill.training.supervised.scorers import VectorScorer
from phrasemill.training.supervised.tuning import make_folds
from tests.supervised.toy import WORDS, fct_of, tagged, task_of

# the, of, red, old, car, town, bus, city. `red car` points at 45 degrees and `old town` at 115.
ANGLES = np.radians([180, 200, 10, 110, 80, 120, 50, 65])
VECTORS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


def found(task, sizes=(), scorer=None):
    scorer = scorer or VectorScorer(fct_of(task, VECTORS).encode)
    return outcomes(scorer, task, task.parts["test"], task.parts["train"], sizes)


def test_reciprocal_ranks_by_hand():
    rows = [
        ("red car", "bus"),
        ("red car", "city"),
        ("red car", "car"),
        ("red car", "zzq"),
        ("zzq qqa", "the"),
    ]
    ranks = found(task_of("words", rows), [3, 1000])
    # bus, city, then red and car level: each is third or fourth.
    assert ranks["MRR@1k"] == pytest.approx([1, 1 / 2, (1 / 3 + 1 / 4) / 2, 0, 0])
    # Only the, of and red are candidates, and the target.
    assert ranks["MRR@3"] == pytest.approx([1, 1, (1 + 1 / 2) / 2, 0, 0])
    assert summarise("MRR@3", ranks["MRR@3"], None, np.ones((1, 5))) == pytest.approx([55])


def test_a_phrase_is_ranked_against_phrases_with_its_source_among_them():
    rows = [("red car", "bus city"), ("old town", "the town")]
    task = task_of("phrases", rows, candidates=["red car", "bus city", "old city"])
    assert found(task, [1000])["MRR@1k"] == pytest.approx([1 / 2, 1 / 2])


def test_covered_items_and_other_targets_are_scored_apart():
    rows = [("red car", "bus"), ("red car", "car"), ("zzq car", "bus"), ("red car", "zzq")]
    records = [Record(tuple(map(tagged, row))) for row in rows]
    measured = judge(
        task_of("words", rows), "test", records, {"sum": {"MRR@10k": np.array([1, 0.5, 0.2, 0])}}
    )
    assert [(m.subset, m.items, round(m.rows["sum"].value, 6)) for m in measured] == [
        ("all", 4, 42.5),
        ("covered", 2, 75),
        ("other", 3, 40),
    ]


def test_ties_never_favour_the_first_choice():
    scores = np.array([[2, 1, 0], [2, 1, 0], [2, 1, 0], [1, 1, 0], [0, 0, 0], [1, 2, 0]], float)
    swapped = np.array([[1, 1, 0], [2, 1, 0], [1, 3, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]], float)
    credit = choice_credit(scores, swapped)
    assert credit["5-choice"].tolist() == [1, 1, 1, 0, 0, 0]
    assert credit["10-choice"].tolist() == [1, 0.5, 0, 0, 0, 0]


def test_sum_gets_half_its_five_choice_score_on_ten():
    rows = [
        ("red car", "bus", "city", "town"),
        ("red car", "city", "bus", "town"),
        ("red car", "zzq", "qqa", "qqb"),
    ]
    credit = found(task_of("choice", rows))
    assert credit["5-choice"].tolist() == [1, 0, 0]
    assert credit["10-choice"].tolist() == [0.5, 0, 0]


@pytest.mark.parametrize(
    ("labels", "threshold"),
    [([0, 0, 1, 1, 1], 1.5), ([1, 1, 1, 1, 1], -np.inf), ([0, 0, 0, 0, 1], 3.5), ([0] * 5, np.inf)],
)
def test_the_best_threshold(labels, threshold):
    assert best_threshold(np.array([1.0, 1, 2, 3, 4]), np.array(labels)) == threshold


def test_decisions_use_a_fitted_threshold_and_inner_products_once_trained():
    rows = [("red car", "bus"), ("red car", "city"), ("red car", "town"), ("red car", "zzq")]
    task = task_of("binary", rows, [1, 1, 0, 0])
    assert found(task)["accuracy"].tolist() == [1, 1, 1, 0]
    # `town` points away from the phrase, and only its length makes its inner product the largest.
    task = task_of("binary", rows[:3], [0, 0, 1])
    vectors = VECTORS * np.where(np.array(WORDS) == "town", 10, 1)[:, None].astype(np.float32)
    for is_trained in (True, False):
        scorer = VectorScorer(fct_of(task, vectors).encode, is_trained)
        assert found(task, scorer=scorer)["accuracy"].all() == is_trained


def test_rated_pairs_get_pearsons_correlation_of_cosines():
    labels = [0.9, 1, 0.1]
    cosines = found(task_of("rated", [("red car", w) for w in ("bus", "city", "town")], labels))["pearson"]
    assert cosines == pytest.approx(np.cos(np.radians([5, 20, 75])), abs=1e-6)
    expected = 100 * np.corrcoef(cosines, labels)[0, 1]
    assert summarise("pearson", cosines, np.array(labels), np.ones((1, 3))) == pytest.approx([expected])


def test_folds_cover_the_training_split_and_never_train_on_what_they_score():
    task = task_of("binary", [(f"{a} {b}", "car") for a in WORDS[:4] for b in WORDS[3:]])
    items, folds = task.parts["train"].items[:, 0], make_folds(task, 5)
    assert sorted(np.concatenate([fold.development.items[:, 0] for fold in folds])) == sorted(items)
    assert not any(np.isin(fold.development.items[:, 0], items[fold.training]).any() for fold in folds)


def test_dual_space_is_a_geometric_mean_and_picks_a_component_only_if_allowed():
    task = task_of("words", [("red car", word) for word in ("bus", "car", "town", "zzq")])
    domain = np.float32(np.pad(VECTORS, ((0, 1), (0, 0))))
    function = np.float32([[1, 0]] * 6 + [[0.6, 0.8], [1, 0], [0, 0]])
    scorer, items = DualSpaceScorer(domain, function, task.phrases), task.parts["test"].items
    bus = (np.cos(np.radians(40)) * np.cos(np.radians(30)) * 0.6) ** (1 / 3)
    assert scorer.similarity(*items.T) == pytest.approx([bus, 0, 0, 0])
    assert next(scorer.similarities(items[:, 0], items[:, 1])) == pytest.approx([bus, 0, 0, 0])
    scorer, car = replace(scorer, excludes_components=False), np.cos(np.radians(70)) ** (1 / 3)
    assert scorer.similarity(*items.T) == pytest.approx([bus, car, 0, 0])


def test_nouns_give_the_domain_and_verbs_the_function():
    words = ["dogs", "ran", "to", "old", "towns", "sleeping", "cats"]
    tags = pa.array(["NNS", "VBD", "TO", "JJ", "NNS", "VBG", "NNS"])
    rows, contexts = dual_contexts.word_contexts(np.arange(7), tags, np.array([0] * 6 + [1]))
    own = {(key >> 56, words[key >> 28 & 0xFF], words[key & 0xFF]) for key in contexts[rows == 4].tolist()}
    assert own == {
        (dual_contexts.NOUN, "dogs", "dogs"),
        (dual_contexts.LEFT_VERB, "ran", "dogs"),
        (dual_contexts.LEFT_LINKED, "ran", "to"),
        (dual_contexts.RIGHT_VERB, "sleeping", "dogs"),
        (dual_contexts.BOTH_VERBS, "ran", "sleeping"),
    }  # a context of one word has code 0 for its second
    assert 2 not in rows


def test_a_space_is_the_svd_of_positive_pmi():
    counts = np.array([[4, 0, 1], [0, 3, 1], [1, 1, 2], [0, 0, 0]])
    rows, columns = counts.nonzero()
    left, values = factorise(
        pa.table({"word": rows, "context": columns * 7, "count": counts[rows, columns]}), 4
    )
    ratios = counts * counts.sum() / np.outer(counts.sum(axis=1).clip(1), counts.sum(axis=0))
    pmi = np.log(ratios.clip(1))
    np.testing.assert_allclose((left * values) @ (left * values).T, pmi @ pmi.T, atol=1e-5)
