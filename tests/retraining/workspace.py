"""A workspace whose stages run in this process: DVC would spend minutes on starting them."""

import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

import phrasemill
from phrasemill.cli.main import app
from phrasemill.evaluation.findings import Findings, write_findings
from phrasemill.model.folder import read_model, save_model
from phrasemill.retraining import store
from phrasemill.retraining.run import retrain
from phrasemill.settings.file import load_settings, render_settings
from phrasemill.settings.pinning import pin
from phrasemill.settings.profiles import profile_settings
from phrasemill.storage.files import write_json, write_text
from phrasemill.text.brackets import format_tree
from phrasemill.workspace import layout
from phrasemill.workspace.changes import usable_start
from phrasemill.workspace.declaration import fingerprint_path
from phrasemill.workspace.fingerprints import fingerprint_of
from phrasemill.workspace.running import run_stage
from phrasemill.workspace.stages import planned_jobs
from tests.samples import TOPICS, topic_documents

TOY_SETTINGS = [
    "parser.models=fast",
    "vocabulary.held_out=0",
    "clusters.count=4",
    "training.dimension=16",
    "word_models=[skipgram]",
    "domain_models=[]",
    "skipgram.subsample=0",
    "tree_fct={epochs: 5, subsample: 0}",
    "supervised.tasks=[]",
    "gate={tasks: [], pairs: [pairs.csv], max_mean_loss: 5, max_task_loss: 8, min_overlap: 0.7}",
]

_KILLED = """
import os, signal, sys
{setup}
def kill(event, arguments, seen=[]):
    if event in ("os.rename", "os.symlink", "os.remove", "os.chmod") and {at!r} in str(arguments[:2]):
        seen.append(event)
        if len(seen) > {after}:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
{action}
"""


def is_killed(setup, action, at="", after=0):
    """Run code in a process that is killed before a change to a file whose path has `at` in it."""
    script = _KILLED.format(setup=setup, action=action, at=at, after=after)
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return bool(done.returncode)


def write_workspace(folder, changes):
    settings = profile_settings("quick-start", ["corpus"], changes)
    write_text(folder / "params.yaml", "# mine\n" + render_settings(settings))
    write_text(folder / "dvc.yaml", "")
    (folder / "corpus").mkdir()


def write_topics(path, documents, seed):
    """As trees, which skip the parser's network."""
    sentences = [sentence for document in topic_documents(documents, 40, seed) for sentence in document]
    write_text(Path(path), "".join(f"{format_tree(sentence)}\n" for sentence in sentences))


def write_pairs(path):
    """Nouns of one topic are alike."""
    nouns = [(noun, number) for number, topic in enumerate(TOPICS) for noun in topic[0].split()]
    write_text(Path(path), "".join(f"{a},{b},{int(x == y)}\n" for (a, x), (b, y) in combinations(nouns, 2)))


def write_fingerprints(_lock=None):
    """In place of a run, where the workspace's models are to stay as they are."""
    settings = load_settings(layout.PARAMS)
    start, _ = usable_start(settings)
    shutil.rmtree(layout.FINGERPRINTS, ignore_errors=True)
    for job in planned_jobs(settings):
        if job.stage.shapes_models:
            write_json(fingerprint_path(job.name), fingerprint_of(job, start))


def run_stages(_lock=None):
    """Those that make `models/`, without the scores on their cards."""
    for owned in layout.OWNED:
        shutil.rmtree(owned, ignore_errors=True)
    settings = load_settings(layout.PARAMS)
    write_fingerprints()
    write_findings(layout.SCORES, Findings(tasks=[]))
    write_json(layout.RESULTS / "metrics.json", {})
    for name, *arguments in [
        *([name] for name in ("parser", "ingest", "parse", "vocabulary", "shards")),
        *(["train", model] for model in settings.word_models),
        *([name] for name in ("clusters", "phrases", "inventory")),
        *(["train-phrases", model] for model in settings.phrase_models),
        *(["train-tree", model] for model in settings.tree_models),
        ["variants"],
        ["package"],
    ]:
        run_stage(settings, name, *arguments)


def no_work(_lock):
    raise AssertionError("the pipeline must not run")


def released(model, release="current"):
    return phrasemill.load(f"releases/{release}/models/{model}")


def drift_of(release):
    return json.loads(Path(f"releases/{release}/drift.json").read_bytes())


change = partial(pin, layout.PARAMS)


def week(edit=lambda vectors: vectors):
    """The corpus grows, and in place of training the vectors of v1's skip-gram are edited."""
    Path(f"corpus/{store.next_name()}.txt").write_text("More text.")
    saved = read_model(Path("releases/v1/models/skipgram"))
    saved = replace(saved, tensors={"input": edit(saved.tensors["input"].copy()).astype(np.float32)})
    save_model(Path("models/skipgram"), **vars(saved))
    return retrain(write_fingerprints)


def misplacing(*words):
    """An edit that turns words away from their topics."""

    def edit(vectors):
        vectors[released("skipgram", "v1").vocabulary.codes(words)] *= -1
        return vectors

    return edit


def command(*arguments):
    return CliRunner().invoke(app, [arguments[0], ".", *arguments[1:]], catch_exceptions=False).stdout
