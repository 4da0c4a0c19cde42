import numpy as np
import pytest

from phrasemill.evaluation.benchmarks import phrases
from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.evaluation.scoring import Row, score_model, score_rows
from phrasemill.records.tasks import TASKS


class Lookup:
    """An encoder with no vocabulary, which calls every word unknown."""

    def __init__(self, vectors):
        self.vectors = vectors

    def encode(self, texts):
        return np.array([self.vectors.get(text, [0, 0]) for text in texts], "f4")

    def unknown_words(self, text):
        return text.split()


def scores(task, items, **encoders):
    benchmarks = Benchmarks({TASKS[task].benchmark: items}, {})
    (result,) = score_rows([Row(*named) for named in encoders.items()], {task: TASKS[task]}, benchmarks)
    return {name: (score.value, score.covered) for name, score in result.rows.items()}


def at(degrees):
    return [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]


def test_a_sum_gets_half_of_ten_choices_and_word_order_can_earn_the_rest(model_of, tmp_path):
    path = tmp_path / "turney"
    path.write_text(
        "dog\tNN\nhouse\tNN\nkennel\ndog\nhouse\na\nb\nc\nd\n"
        "dog\tNN\nhouse\tNN\nzzqx\ndog\nhouse\nqa\nqb\nqc\nqd\n"  # all tie, with the answer first
    )
    items = list(phrases.read_turney(path))
    words = {"dog": at(0), "house": at(90), "kennel": at(40), **dict.fromkeys("abcd", at(170))}
    rows = {"sum": model_of(words), "ordered": Lookup(words | {"dog house": at(41), "house dog": at(0)})}
    assert scores("turney5", items, **rows) == {"sum": (50, 1), "ordered": (50, 0)}
    assert scores("turney10", items, **rows) == {"sum": (25, 1), "ordered": (50, 0)}


def test_semevals_threshold_comes_from_the_training_split_alone():
    encoder = Lookup({"a b": at(0), **{f"w{angle}": at(angle) for angle in range(90)}})
    train = [Item(("a b", f"w{angle}"), float(angle < 30), split="train") for angle in (10, 20, 40, 50)]
    test = [Item(("a b", f"w{angle}"), float(angle < 70)) for angle in (15, 45, 60, 80)]
    no_vector = [Item(("a b", "zzqx"), 1.0)]
    assert scores("semeval", train + test + no_vector, ours=encoder)["ours"] == (60, 0)


def test_every_row_ranks_against_the_first_rows_words(model_of):
    words = {"big": at(0), "cat": at(20), "lion": at(15), "tiger": at(60), "bus": at(180)}
    items = [Item(("big cat", "lion")), Item(("big cat", "tiger")), Item(("big cat", "puma"))]
    rows = {
        "first": model_of(words),
        "larger": model_of({"leopard": at(10)} | words),
        "spelling": Lookup(words | {"big cat": at(10), "puma": at(11)}),
    }
    known = pytest.approx(100 * (1 + 1 / 4 + 0) / 3)
    assert scores("ppdb", items, **rows) == {
        "first": (known, 2),
        "larger": (known, 2),
        "spelling": (pytest.approx(100 * (1 + 1 / 4 + 1) / 3), 0),
    }
    assert score_model(rows["first"], TASKS["ppdb"], Benchmarks({"ppdb": items}, {})) == known
    assert scores("ppdb", items, spelling=rows["spelling"]) == {"spelling": (None, 0)}
