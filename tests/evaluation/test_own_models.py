"""The example's modules and a file of rated pairs, from `params.yaml` to the report and `models/`."""

import csv
import json
import shutil
import sys
from contextlib import chdir
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from typer.testing import CliRunner

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.cli import query
from phrasemill.cli.estimating import forecast, trial
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset
from phrasemill.evaluation.report import summary_tables
from phrasemill.evaluation.report.run import read_run
from phrasemill.evaluation.tuned import prepare
from phrasemill.model.folder import read_model
from phrasemill.records.models import MODELS
from phrasemill.settings.file import render_settings
from phrasemill.settings.profiles import profile_settings
from phrasemill.training.own.source import import_class
from phrasemill.workspace import layout
from phrasemill.workspace.fingerprints import fingerprint_of
from phrasemill.workspace.running import run_stage
from phrasemill.workspace.stages import planned_jobs
from tests.samples import TOPICS, topic_documents, write_parsed
from tests.supervised.toy import parse

EXAMPLE = Path(__file__).parents[2] / "examples/mine.py"
OWN = ["maxpool", "heads"]
SETTINGS = [
    "own_models.maxpool=mine.MaxPool",
    "own_models.heads={module: mine.HeadWeights, objective: fct, epochs: 2}",
    "evaluation={tasks: [], pairs: {topics: rated.csv}, neighbours_of: [car]}",
    "supervised={tasks: [], pairs: {mine: rated.csv}, rows: [sum, fct], learning_rates: [0.05]}",
    "word_models=[skipgram,cphrase]",
    "phrase_models=[fct-lm]",
    "tree_models=[]",
    "domain_models=[]",
    "extra_seeds=[2]",
    "training.dimension=16",
    "skipgram.subsample=0",
    "cphrase={subsample: 0, epochs: 2}",
    "vocabulary.held_out=0.1",
    "clusters.count=4",
]


def settings_with(*changes):
    return profile_settings("quick-start", [], [*SETTINGS, *changes])


@pytest.fixture(autouse=True)
def _new_process(monkeypatch):
    """Each stage of a real run imports the user's file afresh."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    for name in ("mine", "helpers"):
        sys.modules.pop(name, None)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("own"), settings_with()
    shutil.copy(EXAMPLE, folder)
    phrases = [(f"{topic[1].split()[0]} {noun}", topic) for topic in TOPICS for noun in topic[0].split()]
    pairs = list(combinations(phrases, 2))
    (folder / "rated.csv").write_text("".join(f"{a},{b},{int(x == y)}\n" for (a, x), (b, y) in pairs))
    with (
        chdir(folder),
        mock.patch.object(prepare._Preparer, "_parse", staticmethod(parse)),
        mock.patch.object(sys, "path", [*sys.path]),
    ):
        publish_dataset(layout.DOCUMENTS, schemas.DOCUMENTS, [])
        write_parsed(layout.PARSED, topic_documents(150), shards=2)
        for job in planned_jobs(settings):
            if job.stage.name not in ("parser", "ingest", "parse"):
                run_stage(settings, job.stage.name, *job.items)
    return SimpleNamespace(folder=folder, mine=sys.modules.pop("mine"))


def table(workspace, name):
    with (workspace.folder / f"results/tables/{name}.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_example_is_short_and_is_the_one_in_the_docs():
    assert len(EXAMPLE.read_text().splitlines()) < 40
    assert (
        EXAMPLE.read_text().split('"""\n\n', 1)[1] in (EXAMPLE.parents[1] / "docs/extending.md").read_text()
    )


@pytest.mark.parametrize("name", OWN)
def test_a_module_learns_and_has_a_row_in_every_table(workspace, name):
    metrics = json.loads((workspace.folder / "results/metrics.json").read_text())
    assert metrics[name]["topics"] == metrics[name]["own-mean"] > 50
    for shown in ("own", "summary", "scores", "perplexity", "supervised", "supervised-mine", "significance"):
        assert name in [row["model"] for row in table(workspace, shown)], shown
    assert all(name in table(workspace, shown)[0] for shown in ("neighbours", "seeds"))

    (score,) = (row for row in table(workspace, "scores") if row["model"] == name)
    assert float(score["low"]) < metrics[name]["topics"] <= float(score["high"]) + 0.01
    (test,) = (row for row in table(workspace, "rivals") if row["model"] == name)
    assert test["rival"] == {"maxpool": "cphrase", "heads": "fct-lm"}[name]
    gap = metrics[name]["topics"] - metrics[test["rival"]]["topics"]
    assert float(test["difference"]) == pytest.approx(gap, abs=0.02)
    assert "skipgram" in [row["rival"] for row in table(workspace, f"summary-tests-{name}")]
    assert f"Training loss of {name}" in (workspace.folder / "results/report.html").read_text()


def test_a_loaded_model_composes_with_the_class_that_is_passed_in(workspace):
    folder = workspace.folder / "models"
    model = phrasemill.load(folder / "maxpool", composition=workspace.mine.MaxPool)
    words = model.encode(["rusty", "car"])
    expected = [words.max(axis=0), words[1], np.zeros(16), np.zeros(16)]
    np.testing.assert_allclose(model.encode(["rusty zzqx car", "car", "zzqx qq", ""]), expected, atol=1e-6)

    model = phrasemill.load(folder / "heads", composition=workspace.mine.HeadWeights)
    weights = read_model(folder / "heads").tensors["composition.weights"]
    assert not np.allclose(weights, 1)
    expected = (weights * model.encode(["rusty", "car"])).sum(axis=0)
    np.testing.assert_allclose(model.encode("rusty car"), expected, atol=1e-6)

    rated = workspace.folder / "rated.csv"
    scored = json.loads((workspace.folder / "results/metrics.json").read_text())["heads"]["topics"]
    assert phrasemill.evaluate(model, [rated]) == {str(rated): pytest.approx(scored, abs=0.01)}


def test_a_folder_runs_no_code_by_itself(workspace, tmp_path, monkeypatch):
    shutil.copytree(workspace.folder / "models/maxpool", tmp_path, dirs_exist_ok=True)
    (tmp_path / "mine.py").write_text("open('ran', 'w').close()\n" + EXAMPLE.read_text())
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(PhrasemillError, match=r"composition=mine\.MaxPool"):
        phrasemill.load(".")
    assert not Path("ran").exists()
    arguments = ["similar", ".", "rusty car", "--composition", "mine.MaxPool"]
    assert CliRunner().invoke(query.app, arguments, catch_exceptions=False).stdout
    assert Path("ran").exists()


def test_a_class_other_than_the_trained_one_is_refused(workspace):
    class Edited(workspace.mine.MaxPool):
        def forward(self, vectors, phrases):
            return vectors.sum(dim=1)

    folder = workspace.folder / "models/maxpool"
    with pytest.raises(PhrasemillError, match="other vectors than the module that was trained"):
        phrasemill.load(folder, composition=Edited)
    with pytest.raises(PhrasemillError, match="weights do not fit"):
        phrasemill.load(folder, composition=workspace.mine.HeadWeights)


RECURRENT = """
import torch
from torch import nn

class Recurrent(nn.Module):
    def __init__(self, dimension):
        super().__init__()
        self.norm, self.gru = nn.BatchNorm1d(dimension), nn.GRU(dimension, dimension, batch_first=True)
        self.register_buffer("is_kept", torch.arange(dimension) > 0)

    def forward(self, vectors, phrases):
        states, _ = self.gru(self.norm(vectors.transpose(1, 2)).transpose(1, 2))
        return states[torch.arange(len(states)), phrases.lengths - 1] * self.is_kept
"""


def test_buffers_of_any_type_and_shape_are_saved_and_restored(workspace, tmp_path, monkeypatch):
    shutil.copytree(workspace.folder / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(RECURRENT)
    run_stage(settings_with("own_models.gru={module: mine.Recurrent, objective: fct}"), "train-own", "gru")
    model = phrasemill.load(layout.WEIGHTS / "gru", composition=import_class("mine.Recurrent"))
    forwards, backwards = model.encode(["rusty car", "car rusty"])
    assert forwards[0] == 0
    assert not np.allclose(forwards, backwards)


def test_an_estimate_tries_a_module_in_both_of_its_workspaces(workspace, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, tmp_path)
    settings, folders = settings_with(), [tmp_path / "small", tmp_path / "large"]
    for folder in folders:
        shutil.copytree(workspace.folder / "data", folder / "data")
        (folder / layout.PARAMS).write_text(render_settings(settings))
        forecast._link_own_code(settings, folder)
    monkeypatch.setattr(sys, "argv", ["trial", json.dumps([["perplexity"], [*map(str, folders)]])])
    trial.main()
    assert len(json.loads(capsys.readouterr().out)[0]) == 2


def test_a_module_has_its_own_table_of_tests_even_without_our_headline_models(workspace, monkeypatch):
    monkeypatch.chdir(workspace.folder)
    monkeypatch.setitem(MODELS, "cphrase", replace(MODELS["cphrase"], is_headline=False))
    run = read_run(settings_with(), [])
    names = [table.name for table in summary_tables.against_own_rows(run)]
    assert names == [f"summary-tests-{name}" for name in OWN]


def test_only_its_files_and_its_settings_train_a_module_again(tmp_path, monkeypatch):
    def fingerprints(*changes):
        jobs = planned_jobs(settings_with("extra_seeds=[]", *changes))
        return {job.name: fingerprint_of(job, None) for job in jobs if job.stage.name.startswith("train")}

    def changed(before, *changes):
        return [name for name, own in fingerprints(*changes).items() if own != before[name]]

    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("from helpers import SHARE\n" + EXAMPLE.read_text())
    Path("helpers.py").write_text("SHARE = 1")
    before = fingerprints()
    Path("notes.py").write_text("SHARE = 2")
    assert changed(before, "own_models.maxpool={module: mine.MaxPool}") == []
    swept = "own_models.maxpool={module: mine.MaxPool, settings: {share: 0.5}}"
    assert changed(before, swept) == ["train-own@maxpool"]
    Path("helpers.py").write_text("SHARE = 2")
    assert changed(before) == ["train-own@maxpool", "train-own@heads"]


def test_a_release_leaves_out_the_models_that_need_code():
    assert set(settings_with().models) - set(settings_with().released_models) == set(OWN)


@pytest.mark.parametrize(
    ("old", "new", "entry", "message"),
    [
        ("", "", "absent.MaxPool", "there is no absent.py.*git add"),
        ("", "", "mine.Maxpool", "mine.py: it has no Maxpool.*MaxPool, HeadWeights"),
        ("", "", "{module: mine.MaxPool, settings: {shar: 1}}", r"MaxPool\(share=1.0\).*'shar'"),
        ("import torch", "import torch torch", "mine.MaxPool", "mine.py:3: this is not Python"),
        ("import torch", "import torhc", "mine.MaxPool", "mine.py:3: .*No module named 'torhc'.*git add"),
        ("phrases.known", "phrases.mask", "mine.MaxPool", "mine.py:15: .*AttributeError"),
        ("def forward", "def compose", "mine.MaxPool", "not a module with a forward method"),
        ("vectors, phrases)", "vectors)", "mine.MaxPool", "does not take two arguments"),
        (".amax(dim=1)", ".amin(dim=1)", "mine.MaxPool", "not finite"),
        ("self.share)", "torch.rand(1))", "mine.MaxPool", "different vectors"),
        ("self.share)", "self.share).sum(dim=1)", "mine.MaxPool", r"shape \[phrases, dimension\]"),
    ],
)
def test_a_fault_in_a_module_is_named_before_any_work(tmp_path, monkeypatch, old, new, entry, message):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(EXAMPLE.read_text().replace(old, new))
    jobs = planned_jobs(settings_with(f"own_models.maxpool={entry}"))
    (job,) = (job for job in jobs if job.name == "train-own@maxpool")
    with pytest.raises(PhrasemillError, match=message):
        job.call(*job.stage.checks)


def test_a_file_cannot_stand_in_for_a_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, "random.py")
    with pytest.raises(PhrasemillError, match=r"random\.py: another module is already called random"):
        import_class("random.MaxPool")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("own_models.cbow=mine.MaxPool", "kept for a built-in"),
        ("own_models.maxpool-seed2=mine.MaxPool", "kept for a built-in"),
        ("own_models.fct-mine=mine.MaxPool", "both make models/fct-mine"),
        ("own_models.Max/Pool=mine.MaxPool", "must be lower-case"),
        ("own_models.maxpool=mine.py", "like mine.MaxPool"),
        ("own_models.heads.objectiv=fct", r"did you mean objective\?"),
        ("evaluation.pairs.men=rated.csv", "kept for a built-in"),
        ("gate.models=[maxpool]", "in no release"),
    ],
)
def test_a_bad_entry_is_refused(assignment, message):
    with pytest.raises(PhrasemillError, match=message):
        settings_with(assignment)
