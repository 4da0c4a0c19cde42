from itertools import product

import numpy as np
import pytest
from gensim.models import KeyedVectors
from sklearn.svm import LinearSVC

from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.evaluation.scoring import Row, score_rows
from phrasemill.evaluation.tasks import analogies
from phrasemill.evaluation.tasks.categories import repeated_bisection
from phrasemill.evaluation.tasks.classifiers import fit_linear_svm
from phrasemill.records.tasks import TASKS

WORDS = ["w" + "".join(letters) for letters in product("abcdefgh", "xyzuvt")]


def score(task, items, **models):
    benchmarks = Benchmarks({TASKS[task].benchmark: items}, {})
    (result,) = score_rows([Row(*named) for named in models.items()], {task: TASKS[task]}, benchmarks)
    return result


@pytest.fixture
def twins(model_of):
    """The same random vectors, as our model and as gensim's."""
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype("f4")
    peer = KeyedVectors(5)
    peer.add_vectors(WORDS, vectors)
    return model_of(dict(zip(WORDS, vectors, strict=True))), peer


def test_word_similarity_agrees_with_gensim(twins, tmp_path):
    model, peer = twins
    random = np.random.default_rng(1)
    pairs = [
        Item(tuple(map(str, random.choice([*WORDS, "zzqx"], 2))), random.integers(9)) for _ in range(200)
    ]
    pairs = [pair for pair in pairs if pair.texts[0] != pair.texts[1]]
    path = tmp_path / "pairs.tsv"
    path.write_text("".join(f"{pair.texts[0].title()}\t{pair.texts[1]}\t{pair.rating}\n" for pair in pairs))
    pearson, spearman, _ = peer.evaluate_word_pairs(path, dummy4unknown=True)
    assert score("men", pairs, ours=model).rows["ours"].value == pytest.approx(
        100 * spearman.statistic, abs=0.01
    )
    assert score("rg", pairs, ours=model).rows["ours"].value == pytest.approx(
        100 * pearson.statistic, abs=0.01
    )


def test_sentence_similarity_agrees_with_gensim(twins):
    model, peer = twins
    sentences = np.random.default_rng(2).choice(WORDS, (30, 2, 4)).tolist()
    items = [
        Item((" ".join(a).capitalize() + ".", " ".join(b)), peer.n_similarity(a, b)) for a, b in sentences
    ]
    assert score("msrvid", items, ours=model).rows["ours"].value == pytest.approx(100, abs=1e-3)


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")
@pytest.mark.parametrize("at_once", [7, 8192])
def test_analogies_agree_with_gensims_3cosmul(twins, monkeypatch, at_once):
    model, peer = twins
    monkeypatch.setattr(analogies, "_CANDIDATES_AT_ONCE", at_once)
    monkeypatch.setattr(analogies, "_EPSILON", 1e-6)  # gensim's
    random = np.random.default_rng(3)
    items = []
    for _ in range(150):
        a, b, c = map(str, random.choice(WORDS[:12], 3, replace=False))
        ((answer, _),) = peer.most_similar_cosmul(positive=[b, c], negative=[a], topn=1)
        items.append(Item((a.title(), b, c, answer)))
    assert score("an", items, ours=model).rows["ours"].value == 100


def test_analogies_are_scored_on_the_questions_that_every_row_can_answer(model_of):
    royals = {
        "man": [1, 0, 0],
        "woman": [0, 1, 0],
        "king": [1, 0, 1],
        "queen": [0, 1, 1],
        "fish": [-1, -1, 0],
    }
    items = [Item(("man", "woman", "king", "queen")), Item(("man", "woman", "king", "eel"))]
    large = model_of(royals | {"eel": [-1, -1, -1]})
    assert score("an", items, large=large).rows["large"].value == 50
    result = score("an", items, small=model_of(royals), large=large, blank=model_of({"zzqx": [1, 1, 1]}))
    assert [(row.value, row.covered) for row in result.rows.values()] == [(100, 1), (100, 2), (None, 0)]
    assert result.scored == 1


def test_a_yardstick_with_few_words_does_not_change_the_analogies_of_other_rows(model_of):
    royals = {"man": [1, 0, 0], "woman": [0, 1, 0], "king": [1, 0, 1], "queen": [0, 1, 1]}
    items = [Item(("man", "woman", "king", "queen")), Item(("man", "woman", "king", "eel"))]
    ours = Row("ours", model_of(royals | {"eel": [-1, -1, -1]}))
    small = Row("small", model_of(royals), is_yardstick=True)
    tasks, benchmarks = {"an": TASKS["an"]}, Benchmarks({TASKS["an"].benchmark: items}, {})
    (result,) = score_rows([ours, small], tasks, benchmarks)
    assert [row.value for row in result.rows.values()] == [50, 50]
    assert "lacks a word for 1 of the 2 items" in result.rows["small"].note
    (alone,) = score_rows([small], tasks, benchmarks)
    assert alone.rows["small"].value == 100


def test_bisection_finds_the_best_partition_of_a_small_set():
    units = np.random.default_rng(4).normal(size=(8, 3))
    units /= np.linalg.norm(units, axis=1, keepdims=True)

    def criterion(labels):
        return sum(np.linalg.norm(units[np.array(labels) == cluster].sum(axis=0)) for cluster in range(3))

    best = max(map(criterion, product(range(3), repeat=8)))
    assert criterion(repeated_bisection(units, 3)) == pytest.approx(best)


def test_purity_counts_strays_and_unknown_words_as_errors(model_of):
    model = model_of({"cat": [1, 0], "dog": [9, 1], "bat": [0.1, 1], "saw": [0, 1], "axe": [0, 2]})
    classes = {
        "cat": "animal",
        "dog": "animal",
        "bat": "animal",
        "saw": "tool",
        "axe": "tool",
        "adze": "tool",
    }
    result = score("ap", [Item((word,), label=label) for word, label in classes.items()], ours=model).rows[
        "ours"
    ]
    assert (result.value, result.covered) == (pytest.approx(100 * 4 / 6), 5)


def test_entailment_uses_both_cosine_and_negation(model_of):
    model = model_of({"dogs": [1, 0], "hounds": [1, 0.1], "cars": [0, 1]})
    cases = {"hounds": "ENTAILMENT", "Hounds don't": "CONTRADICTION", "cars": "NEUTRAL", "No cars": "NEUTRAL"}
    items = [
        Item(("dogs", text), label=label, split=split)
        for split in ["train"] * 10 + ["dev", "test"]
        for text, label in cases.items()
    ]
    assert score("sick-e", items, ours=model).rows["ours"].value == 100


@pytest.mark.parametrize("c", [0.01, 1])
def test_the_linear_svm_is_scikit_learns(c):
    random = np.random.default_rng(5)
    features = random.normal(size=(200, 6))
    classes = (features[:, 0] + random.normal(size=200) > 0.5).astype(float)
    peer = LinearSVC(C=c, tol=1e-8).fit(features, classes)
    expected = [*peer.coef_[0], *peer.intercept_]
    assert fit_linear_svm(features, classes, c, np.zeros(7)) == pytest.approx(expected, abs=1e-4)


def test_sentiment_learns_nothing_from_the_test_split(model_of):
    model = model_of({"good": [1, 0], "bad": [0, 1]})
    seen = [Item((word,), label=word, split=split) for split in ("train", "dev") for word in ("good", "bad")]
    agreeing = [Item(("good",), label="good"), Item(("bad",), label="bad")] * 20
    contrary = [Item(("good",), label="bad"), Item(("bad",), label="good")] * 20
    assert score("sst", seen + agreeing, ours=model).rows["ours"].value == 100
    assert score("sst", seen + contrary, ours=model).rows["ours"].value == 0


def test_two_splits_that_share_a_classifier_score_as_they_do_alone(model_of):
    random = np.random.default_rng(6)
    models = [model_of(dict(zip(WORDS, random.normal(size=(len(WORDS), 5)), strict=True))) for _ in "ab"]
    items = [
        Item((word,), label=random.choice(["a", "b"]), split=s)
        for s in ("train", "dev", "test")
        for word in WORDS
    ]
    tasks = {name: TASKS[name] for name in ("sst", "sst-dev")}
    for result in score_rows(map(Row, "ab", models), tasks, Benchmarks({"sst": items}, {})):
        alone = [score(result.name, items, ours=model).rows["ours"].value for model in models]
        assert [row.value for row in result.rows.values()] == alone


@pytest.mark.parametrize("task", TASKS)
def test_a_model_that_knows_no_word_gets_no_score(model_of, task):
    width = {"ap": 1, "esslli": 1, "sst": 1, "an": 4, "turney5": 7, "turney10": 7}.get(task, 2)
    items = [
        Item(("cat",) * width, n, "ab"[n % 2], split) for split in ("train", "dev", "test") for n in range(4)
    ]
    result = score(task, items, ours=model_of({"zzqx": [1, 2]})).rows["ours"]
    assert (result.value, result.interval, result.covered) == (None, None, 0)
