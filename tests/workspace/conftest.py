import os
import subprocess
import sys
from pathlib import Path

import pytest

from phrasemill.settings.profiles import profile_settings
from phrasemill.workspace.creating import create_workspace
from tests.retraining.workspace import write_topics

SETTINGS = ["parser.models=fast", "training.dimension=8", "word_models=[skipgram]", "supervised.tasks=[]"]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A new one, as the current folder. Its corpus is not in Git."""
    (folder := tmp_path / "workspace").mkdir()
    monkeypatch.chdir(folder)
    write_topics("corpus/a.mrg", 3, 0)
    create_workspace(folder, profile_settings("quick-start", ["corpus"], SETTINGS))
    return folder


@pytest.fixture
def dvc(monkeypatch):
    """Gives the status and all that was printed."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def dvc(*arguments):
        done = subprocess.run(["dvc", *arguments], capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr

    return dvc
