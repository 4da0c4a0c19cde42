"""The tables of what each ingredient adds and of how each model was trained, on worked examples."""

import csv
from statistics import fmean

import numpy as np
import pytest

from phrasemill.evaluation.findings import Findings, Training
from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.evaluation.report.contributions import contribution_table
from phrasemill.evaluation.report.formats import as_csv, as_markdown
from phrasemill.evaluation.report.settings_table import settings_table
from phrasemill.evaluation.scores import Mean, Score
from phrasemill.evaluation.scoring import Row, score_with_means, with_tests
from phrasemill.evaluation.trainings import read_trainings
from phrasemill.model.folder import save_model
from phrasemill.records.models import MODELS
from phrasemill.records.steps import STEPS
from phrasemill.records.tasks import TASKS
from phrasemill.settings import Settings


def mean_of(name, rows, unsteady=""):
    """From each row's score by seed. Resampling moves the `unsteady` row by up to 10 points, and no other."""
    scores = {row: Score(1, own[0], by_extra_seed=dict(enumerate(own[1:], 2))) for row, own in rows.items()}
    replicates = {row: own[0] + np.linspace(-10, 10, 201) * (row == unsteady) for row, own in rows.items()}
    return Mean(name, [], with_tests(scores, replicates))


def lines(table):
    return as_markdown(table).splitlines()[4 : 4 + len(table.rows) + len(table.groups)]


def test_a_difference_is_marked_only_if_the_seeds_agree_and_the_bootstrap_does():
    rows = {
        "skipgram": [50, 51, 52],
        "cphrase-random": [53, 52, 54],
        "cphrase": [55, 51, 59],
        "tree-fct+unfinished": [56, 53, 62],
        "tree-fct": [60],
    }
    means = [mean_of("word-mean", rows, unsteady="tree-fct+unfinished"), mean_of("dev-mean", rows)]
    table = contribution_table(Findings(tasks=[], means=means))
    assert table.columns == ["model", "less", "seeds", "words", "words, range"]
    assert lines(table) == [
        "| *Spans: those of random trees, beside single words* | | | | |",
        "| cphrase-random | skipgram | 3 | **+2.0** | +1.0 to +3.0 |",
        "| *Trees: parsed ones in place of random ones* | | | | |",
        "| cphrase | cphrase-random | 3 | +2.0 | -1.0 to +5.0 |",  # one seed disagrees
        "| *Spans and trees together* | | | | |",
        "| cphrase | skipgram | 3 | +4.0 | +0.0 to +7.0 |",  # one seed ties
        "| *Learned weights* | | | | |",
        "| tree-fct+unfinished | cphrase | 3 | +2.0 | +1.0 to +3.0 |",  # the bootstrap is unsure
        "| *Finishing* | | | | |",
        "| tree-fct | tree-fct+unfinished | 1 | +4.0 | -5.5 to +13.5 |",
    ]


def test_a_line_needs_both_rows_and_says_what_else_differs():
    words = mean_of("word-mean", {"cphrase": [50], "skipgram": [52], "cbow+sif": [1]})
    sentences = mean_of("sentence-mean", {"cphrase": [50]})
    trainings = {
        "cphrase": Training(seeds=[1], epochs=9, window=5),
        "skipgram": Training(seeds=[1], epochs=3, window=5),
    }
    table = contribution_table(Findings(tasks=[], means=[words, sentences], trainings=trainings))
    assert lines(table)[1:] == ["| cphrase | skipgram | 1 | **-2.0** | -2.0 to -2.0 |  |  |"]
    assert table.notes[1:] == ["cphrase and skipgram also differ in epochs (9 and 3)."]
    assert contribution_table(Findings(tasks=[], means=[sentences])) is None


def test_every_step_names_rows_that_can_be_scored():
    rows = {*MODELS, *(row for record in MODELS.values() for row in record.variants(["sif", "finished"]))}
    assert {row for pairs in STEPS.values() for pair in pairs for row in pair} <= rows


def test_a_seeds_mean_is_that_of_the_same_model_scored_as_a_row(model_of):
    random, words = np.random.default_rng(0), [f"w{letter}" for letter in "abcdefghijkl"]
    first, second = (model_of(dict(zip(words, random.normal(size=(12, 4)), strict=True))) for _ in "12")
    items = {
        name: [Item(tuple(map(str, random.choice(words, 2))), random.normal()) for _ in range(30)]
        for name in ("wss", "wsr")
    }
    rows = [Row("ours", first), Row("ours", second, extra_seed=7), Row("twin", second)]
    rows.append(Row("ours", model_of({"zzqx": [1, 1]}), extra_seed=8))
    tasks, (mean,) = score_with_means(rows, {name: TASKS[name] for name in items}, Benchmarks(items, {}))
    expected = fmean(task.rows["twin"].value for task in tasks)
    assert mean.rows["ours"].by_extra_seed == {7: pytest.approx(expected)}
    assert mean.rows["ours"].value != pytest.approx(expected)


@pytest.fixture
def table_of(tmp_path, model_of):
    def make(infos):
        for name, info in infos.items():
            save_model(tmp_path / name, **vars(model_of({"a": [1]}).saved) | {"info": info})
        trainings = read_trainings(tmp_path, MODELS.values(), [2, 3])
        table = settings_table(Findings(tasks=[], trainings=trainings))
        return {row[0]: row[1:] for row in csv.reader(as_csv(table).splitlines())}, " ".join(table.notes)

    return make


def info_of(section, training=(), **changes):
    settings = Settings()
    own = {"epochs": 3, "window": 4, "negatives": 7, "subsample": 1e-5, "learning_rate": 0.02} | changes
    shared = settings.training.model_dump() | dict(training)
    return {"training": shared, section: getattr(settings, section).model_dump() | own, "tokens": 9}


def test_settings_come_from_each_models_own_section(table_of):
    fct = {"fct": {"start": "skipgram", "epochs": 1, "learning_rate": 0.01, "negatives": 15}}
    rows, notes = table_of(
        {
            "skipgram": info_of("skipgram"),
            "cphrase": info_of("cphrase", {"step_blocks": 64, "adagrad_rate": 0.5}, window_growth=2),
            "fct-lm": info_of("skipgram") | fct,
            "domain": {"teacher": {"name": "tiny"}, "training": {"dimension": 8, "seed": 1}},
        }
    )
    assert rows["skipgram"] == ["", "3", "300", "4", "7", "1e-05", "0.02", "1, 2, 3"]
    assert rows["cphrase"][3:7] == ["4 + 2 × height", "7", "1e-05", "0.5 (AdaGrad)"]
    assert rows["fct-lm"] == ["skipgram", "1", "300", "", "15", "", "0.01", "1"]
    assert rows["domain"] == ["tiny", "", "8", "", "", "", "", "1"]
    assert "epochs differ" not in notes


def test_unequal_epochs_are_pointed_out(table_of):
    infos = {
        "skipgram": info_of("skipgram"),
        "cbow": info_of("cbow"),
        "tree-fct": info_of("tree_fct", epochs=9),
    }
    assert "not for equal effort: 3 for skipgram, cbow; 9 for tree-fct." in table_of(infos)[1]
