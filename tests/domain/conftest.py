import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from phrasemill.cli import fingerprint
from phrasemill.retraining.run import retrain
from phrasemill.settings.file import load_settings
from phrasemill.settings.profiles import profile_settings
from phrasemill.workspace import layout
from phrasemill.workspace.creating import create_workspace
from phrasemill.workspace.running import run_stage
from phrasemill.workspace.stages import planned_jobs
from phrasemill.workspace.users_files import noting_outputs
from tests.retraining.workspace import write_pairs
from tests.samples import as_text, topic_documents
from tests.teacher import write_teacher


def write_texts(path, documents, seed, more=()):
    texts = [*map(as_text, topic_documents(documents, 8, seed)), *more]
    Path(path).write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def run(*names):
    """The named stages of the current workspace, in this process."""
    settings = load_settings(layout.PARAMS)
    for job in planned_jobs(settings):
        if job.stage.name in names:
            for output in job.writes:
                shutil.rmtree(output, ignore_errors=True)
            with noting_outputs(job):
                run_stage(settings, job.stage.name, *job.items)


def run_all(_lock=None):
    fingerprint.run(settings := load_settings(layout.PARAMS))
    run(*(job.stage.name for job in planned_jobs(settings)))


@pytest.fixture(scope="session")
def first_domain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("domain")
    with chdir(folder):
        write_teacher(folder / "tiny-teacher")
        write_pairs("pairs.csv")
        (folder / "corpus").mkdir()
        write_texts("corpus/old.jsonl", 60, 0)
        changes = ["domain.teacher=tiny-teacher", "gate={tasks: [], pairs: [pairs.csv]}"]
        create_workspace(folder, profile_settings("domain", ["corpus"], changes))
        assert retrain(run_all).outcome == "promoted"
    return folder


@pytest.fixture
def domain_workspace(first_domain, tmp_path, monkeypatch):
    """The current folder has the domain profile and a tiny teacher. It has run, and released v1."""
    monkeypatch.chdir(shutil.copytree(first_domain, tmp_path / "workspace", symlinks=True))
