import shutil
from contextlib import chdir

import pytest

from phrasemill.retraining.run import retrain
from tests.retraining.workspace import TOY_SETTINGS, run_stages, write_pairs, write_topics, write_workspace


@pytest.fixture(scope="package")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_workspace(folder, [*TOY_SETTINGS, "phrase_models=[fct-lm]"])
    with chdir(folder):
        write_pairs("pairs.csv")
        for number in range(3):
            write_topics(f"corpus/old{number}.mrg", 12, number)
        assert retrain(run_stages).outcome == "promoted"
    return folder


@pytest.fixture
def with_a_release(first, tmp_path, monkeypatch):
    """The current folder is a workspace over a made-up corpus of three files, whose v1 is trained once."""
    monkeypatch.chdir(shutil.copytree(first, tmp_path / "workspace", symlinks=True))
