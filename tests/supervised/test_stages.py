"""The stages in a workspace of three made-up topics, with tasks that those topics can solve."""

import json
import random
from contextlib import chdir
from itertools import product
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

import phrasemill
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import Findings, write_findings
from phrasemill.evaluation.report import fct_plots, fct_scaling, fct_tables
from phrasemill.evaluation.report.formats import as_markdown
from phrasemill.evaluation.tuned import prepare
from phrasemill.evaluation.tuned.measures import development_score
from phrasemill.evaluation.tuned.results import MRR, read_results
from phrasemill.pipeline.common_phrases import common_phrases
from phrasemill.records import rows
from phrasemill.settings.profiles import profile_settings
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.models import joint
from phrasemill.training.supervised.pairs import (
    Pairs,
    Record,
    Tagged,
    open_pairs,
    read_pairs,
    training_data,
    write_pairs,
)
from phrasemill.training.supervised.setup import Setup
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage
from tests.samples import TOPICS, topic_documents, write_parsed
from tests.supervised.toy import parse

SETTINGS = [
    "training.dimension=16",
    "domain_models=[]",
    "word_models=[skipgram,cbow]",
    "fct.start=cbow",
    "cbow.subsample=0",
    # On so few words, more training gives a topic's words one long vector, which no row can tune apart.
    "cbow.epochs=2",
    "cbow.learning_rate=0.05",
    "fct.learning_rate=0.003",
    "vocabulary.held_out=0.1",
    "clusters.count=4",
    "phrase_models=[fct-lm,fct-hs]",
    "count_models=[dual-space]",
    "extra_dimensions=[50]",
    "supervised.tasks=[ppdb,turney,ppdb-ngram,semeval]",
    "supervised.ppdb_pack=pack",
    "supervised.pairs.mine=mine.csv",
    "supervised.rows=[sum,sum-tuned,weighted-sum,rnn-50,rae,fct-fixed,fct,fct-lm,fct-pipeline,fct-joint,"
    "tree-fct-tuned]",
    "tree_fct.subsample=0",
    "evaluation.extra_rows=[]",
    f"supervised.studies=[{','.join(rows.STUDY_NAMES)}]",
    "supervised.learning_rates=[0.05,1.0e+30]",
    "supervised.epochs=[1,30]",
    "supervised.corpus_phrases=500",
]
NOUNS = [topic[0].split() for topic in TOPICS]
ADJECTIVES = [word for topic in TOPICS for word in topic[1].split()]
# Whatever its adjective, a phrase means the next noun of its topic. SUM cannot know that.
PAIRS = [
    (f"{adjective} {noun}", nouns[place - 1])
    for nouns in NOUNS
    for (place, noun), adjective in product(enumerate(nouns), ADJECTIVES)
]


def stage(name, settings, *arguments):
    run_stage(settings, name, *arguments)


def setup_of(settings):
    sizes, models = (settings.training.dimension, settings.extra_dimensions), settings.models
    return Setup(settings.supervised, [*models, *settings.count_models], "skipgram", *sizes, 15, 1)


def split(kind, texts, *names):
    records = [Record(tuple(Tagged(text, "JJ NN", 1) for text in row)) for row in texts]
    random.Random(0).shuffle(records)
    held_out = {name: records[30 * number : 30 * number + 30] for number, name in enumerate(names)}
    return Pairs(kind, {"train": records[60:], **held_out})


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("supervised"), profile_settings("quick-start", [], SETTINGS)
    with chdir(folder), mock.patch.object(prepare._Preparer, "_parse", staticmethod(parse)):
        write_parsed(layout.PARSED, topic_documents(150), shards=2)
        (folder / "mine.csv").write_text("".join(f"{phrase},{word}\n" for phrase, word in PAIRS))
        (folder / "pack").write_text("".join(f"[NP] ||| {a} ||| the {b} ||| x=1\n" for a, b in PAIRS))
        for line in [
            "vocabulary",
            "shards",
            "train skipgram",
            "train cbow",
            "train-dimension 50",
            "clusters",
            "phrases",
            "count dual-space",
            "train-phrases fct-lm",
            "train-phrases fct-hs",
            "train-tree tree-fct",
            "perplexity",
            "supervised-inputs",
            "pairs",
            "inventory",
        ]:
            stage(line.split()[0], settings, *line.split()[1:])

        write_pairs(layout.PAIRS / "ppdb", split("words", PAIRS, "dev", "test"))
        others = [
            (phrase, word, *[n for n in NOUNS[0] if n not in (word, phrase.split()[1])][:4])
            for phrase, word in PAIRS
        ]
        write_pairs(layout.PAIRS / "turney", split("choice", others, "test"))
        for name in settings.supervised.all_tasks:
            stage("supervised", settings, name)
        write_findings(layout.SCORES, Findings(tasks=[]))
        stage("variants", settings)
        stage("package", settings)
    results = {
        name: read_results(folder / layout.SUPERVISED / name) for name in settings.supervised.all_tasks
    }
    return SimpleNamespace(folder=folder, settings=settings, results=results)


@pytest.fixture
def beside(workspace, tmp_path):
    """Another workspace with the same models and no tasks."""
    (tmp_path / layout.SUPERVISED).mkdir(parents=True)
    for path in (layout.WEIGHTS, layout.CLUSTERS, layout.PHRASES, layout.SUPERVISED_INPUTS):
        (tmp_path / path).symlink_to(workspace.folder / path)
    return tmp_path


def scores(results, measure):
    return {row: score.value for row, score in results.find(measure).rows.items()}


def test_every_listed_row_is_scored_and_training_helps(workspace):
    ppdb = workspace.results["ppdb"]
    found = scores(ppdb, MRR)
    assert set(found) == {row for group in ppdb.groups.values() for row in group}
    for row in ("fct", "fct-pipeline", "fct-joint", "rnn-50", "fct-random-start"):
        assert found[row] > found["sum"] + 5, row
    assert ppdb.find(MRR).rows["fct-pipeline"].against["sum"].significant
    assert {row.chosen["rate"] for row in ppdb.rows.values() if "rate" in row.chosen} == {0.05}


def test_only_features_see_word_order(workspace):
    five, ten = (scores(workspace.results["turney"], measure) for measure in ("5-choice", "10-choice"))
    assert ten["weighted-sum"] == five["weighted-sum"] / 2 > 0
    assert ten["fct"] != five["fct"] / 2


def test_test_records_choose_nothing(workspace, beside):
    pairs = read_pairs(open_pairs(workspace.folder / layout.PAIRS / "ppdb"))
    pairs.splits["test"] = [Record((record.phrases[0], Tagged("the"))) for record in pairs.splits["test"]]
    with chdir(beside):
        write_pairs(layout.PAIRS / "ppdb", pairs)
        stage("supervised", profile_settings("quick-start", [], [*SETTINGS, "supervised.studies=[]"]), "ppdb")
    changed, first = read_results(beside / layout.SUPERVISED / "ppdb"), workspace.results["ppdb"]
    assert scores(changed, MRR)["fct"] < scores(first, MRR)["fct"]
    for name, row in changed.rows.items():
        assert (row.chosen, row.development) == (first.rows[name].chosen, first.rows[name].development)


def experiment_on(workspace, task, *assignments, measure=development_score):
    """Call it in the workspace."""
    settings = profile_settings("quick-start", [], [*SETTINGS, *assignments])
    stored = open_pairs(workspace.folder / layout.PAIRS / task)
    return Experiment(read_pairs(stored), training_data(stored), setup_of(settings), measure)


@pytest.mark.parametrize("task", ["ppdb", "turney"], ids=["a split", "folds"])
@pytest.mark.parametrize("best", [0, 2])
def test_a_row_ends_with_the_weights_of_its_best_epoch(workspace, task, best):
    def fitted(epochs, peak):
        asked = iter([*epochs, 0] if task == "turney" else [0, *epochs])
        chosen = [f"supervised.epochs={epochs}", "supervised.learning_rates=[0.05]"]
        experiment = experiment_on(workspace, task, *chosen, measure=lambda *_: -abs(next(asked) - peak))
        return experiment.run(rows.MAIN_ROWS["fct"]), experiment

    with chdir(workspace.folder):
        tuned, experiment = fitted([1, 2, 3], best)
        expected = fitted([2], 2)[0] if best else experiment.run(rows.MAIN_ROWS["sum"])
    assert tuned.chosen["epochs"] == best
    pairs = experiment.task.parts["test"].items[:, :2].T
    np.testing.assert_array_equal(tuned.scorer.score(*pairs), expected.scorer.score(*pairs))


def test_only_test_records_are_scored(workspace):
    assert {found.split for task in workspace.results.values() for found in task.measured} == {"test"}


@pytest.mark.parametrize("is_whole", [True, False])
def test_joint_training_reads_what_it_reports(workspace, is_whole):
    chosen = ["supervised.epochs=[3]", f"supervised.whole_corpus=[{'ppdb' if is_whole else 'turney'}]"]
    spy = mock.patch.object(joint, "train_contrastively", wraps=joint.train_contrastively)
    with chdir(workspace.folder), spy as step:
        experiment = experiment_on(workspace, "ppdb", *chosen)
        tuned = experiment.run(rows.MAIN_ROWS["fct-joint"])
    read = sum(len(call.args[2].word_offsets) - 1 for call in step.call_args_list)
    assert tuned.corpus_phrases == (3 * experiment.corpus_size() if is_whole else 500)
    assert read == pytest.approx(tuned.corpus_phrases, abs=1)


@pytest.mark.parametrize(("weight", "is_same"), [(1e-12, True), (0.5, False)])
def test_joint_training_adds_the_language_model_and_nothing_else(workspace, weight, is_same):
    with chdir(workspace.folder):
        experiment = experiment_on(workspace, "ppdb", f"supervised.joint_weights=[{weight:.12f}]")
        alone, both = (experiment.run(rows.MAIN_ROWS[name]).model.tensors() for name in ("fct", "fct-joint"))
    assert np.allclose(alone["input"], both["input"], atol=1e-4) == is_same


def test_the_users_pairs_make_a_model_that_loads(workspace):
    mine, folder = workspace.results["mine"], workspace.folder / "models/fct-mine"
    best = max(
        row.development
        for name, row in mine.rows.items()
        if name in ("fct-fixed", "fct", "fct-pipeline", "fct-joint", "tree-fct-tuned")
    )
    assert mine.rows[mine.saved_row].development == best
    assert workspace.results["ppdb-ngram"].skipped == {
        "dual-space": "it is defined for a bigram and a word only"
    }
    assert "Your pairs: mine" in (folder / "README.md").read_text()

    model, ranks = phrasemill.load(folder), []
    words = model.encode([phrasemill.Phrase([word]) for word in model.vocabulary.words], normalize=True)
    for (source, target), _ in read_pairs(open_pairs(workspace.folder / layout.PAIRS / "mine")).splits[
        "test"
    ]:
        cosines = words @ model.encode(source.text)
        ranks.append((cosines >= cosines[model.vocabulary.index[target.text]]).sum())
    found = scores(mine, MRR)
    assert 100 * np.mean(1 / np.array(ranks)) == pytest.approx(found[mine.saved_row], abs=0.01)
    assert found[mine.saved_row] > found["sum"]


def test_the_tables_show_the_control_the_subsets_and_the_published_figures(workspace):
    tasks = list(workspace.results.values())
    table = as_markdown(fct_tables.task_table(workspace.results["ppdb"]))
    assert all(text in table for text in ("| sum-random |", "covered (30)", "46.99", "rae read 500 phrases"))
    assert "semeval is not run" in as_markdown(fct_tables.summary_table(tasks))
    assert set(fct_tables.headline_scores(tasks)["fct"]) >= {"ppdb", "turney5", "turney10", "mine"}
    assert "76.82" in as_markdown(fct_tables.task_table(workspace.results["ppdb-ngram"], "ablation"))
    assert fct_scaling.dimension_table(tasks).columns[2:] == ["d = 16", "d = 50"]
    assert len(fct_scaling.speed_table(tasks).rows) == 4
    assert len(list(fct_plots.supervised_plots(tasks))) == 2 + 5


def test_the_hierarchical_softmax_beats_word_frequencies(workspace):
    found = json.loads((workspace.folder / layout.PERPLEXITY).read_bytes())["rows"]
    assert 1 < found["fct-hs"]["perplexity"] < found["unigram"]["perplexity"]


def test_candidates_are_the_commonest_noun_phrases(workspace, tmp_path):
    phrases = open_dataset(workspace.folder / layout.PHRASES, schemas.PHRASES)
    _, counts = np.unique(phrases.read(["words"])["words"].to_pylist(), axis=0, return_counts=True)
    assert common_phrases(phrases, 5)["count"].to_pylist() == sorted(counts, reverse=True)[:5]


def test_pairs_of_unknown_words_make_no_model(workspace, beside):
    with chdir(beside):
        write_pairs(
            layout.PAIRS / "mine", split("words", [(phrase, "zzq") for phrase, _ in PAIRS], "dev", "test")
        )
        with pytest.raises(
            PhrasemillError, match=r"pairs\.mine: no model was made: no training pair has known"
        ):
            stage("supervised", workspace.settings, "mine")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("supervised.rows=[rnn-50]", "needs 50 in extra_dimensions"),
        ("supervised.pairs.ppdb=a.csv", "kept for a built-in task"),
        ("supervised.pairs.A/b=a.csv", "must be lower-case"),
        ("supervised.ppdb_pack=a.gz", "needs ppdb-ngram in tasks"),
        ("supervised.whole_corpus=[pbdb]", "neither a task nor in pairs"),
        ("extra_dimensions=[300]", "must not repeat"),
    ],
)
def test_impossible_settings_fail_before_any_work(assignment, message):
    with pytest.raises(PhrasemillError, match=message):
        profile_settings("quick-start", [], [assignment])


def test_the_papers_profile_lists_every_row_and_study():
    settings = profile_settings("fct-paper", [], [])
    assert set(settings.supervised.rows) == set(rows.LISTED_ROWS) - {"tree-fct-tuned"}
    plans = [setup_of(settings).plan(task) for task in settings.supervised.tasks]
    assert [*plans[0]["main"], "tree-fct-tuned"] == list(rows.MAIN_ROWS)
    assert {group for plan in plans for group in plan} == {"main", *rows.STUDY_NAMES}
    assert (settings.training.dimension, settings.parser.models) == (200, "stanza")
