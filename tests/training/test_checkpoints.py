import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import code, environment
from phrasemill.settings import Settings
from phrasemill.settings.file import render_settings
from phrasemill.training import checkpoints, trainers
from phrasemill.workspace.running import run_stage


def settings_with(epochs=4, **training):
    own = {"epochs": epochs, "subsample": 0.01}
    sections = {
        "skipgram": own,
        "cphrase": own,
        "tree_fct": own,
        "fct": {"epochs": epochs},
        "clusters": {"count": 3},
    }
    return Settings.model_validate({"training": {"dimension": 8} | training, **sections})


@pytest.fixture(autouse=True)
def _workspace(corpus, tmp_path, monkeypatch):
    shutil.copytree(corpus.folder / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PHRASEMILL_CHECKPOINT_SECONDS", "0")


def train(settings, name):
    stages = {"tree-fct": "train-tree", "fct-lm": "train-phrases", "sum-hs": "train-phrases"}
    run_stage(settings, stages.get(name, "train"), name)
    return outputs(name)


def outputs(name):
    return [
        Path(f).read_bytes()
        for f in (f"data/weights/{name}/weights.safetensors", f"results/curves/{name}.csv")
    ]


def saved():
    return list(environment.cache_folder().glob("checkpoints/*.pt"))


def stop_half_way(settings, name):
    save, calls = checkpoints.Checkpoint.save, []

    def save_twice(checkpoint, position):
        if len(calls) == 2:
            raise KeyboardInterrupt
        calls.append(save(checkpoint, position))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints.Checkpoint, "save", save_twice)
        with pytest.raises(KeyboardInterrupt):
            train(settings, name)


@pytest.mark.parametrize("name", ["cphrase", "tree-fct", "fct-lm", "sum-hs"])
@pytest.mark.parametrize("step_blocks", [1, 64])
def test_a_resumed_run_equals_one_without_checkpoints(name, step_blocks, monkeypatch, capsys):
    settings = settings_with(step_blocks=step_blocks)
    with monkeypatch.context() as patch:
        patch.delenv("PHRASEMILL_CHECKPOINT_SECONDS")
        train(settings, "skipgram")
        run_stage(settings, "clusters")
        unbroken = train(settings, name)
    stop_half_way(settings, name)
    assert train(settings, name) == unbroken
    assert f"{name}: resuming at 50%" in capsys.readouterr().err
    assert not saved()


def test_several_workers_resume_too(capsys):
    settings = settings_with(epochs=12, workers=2)
    stop_half_way(settings, "cphrase")
    curve = train(settings, "cphrase")[1].decode().split()
    assert "cphrase: resuming at 33%" in capsys.readouterr().err
    assert float(curve[-1].split(",")[0]) > 10


@pytest.mark.parametrize("change", [{"epochs": 5}, {"seed": 2}], ids=str)
def test_a_checkpoint_of_other_settings_is_ignored(change, capsys):
    unbroken = train(settings_with(**change), "cphrase")
    stop_half_way(settings_with(), "cphrase")
    assert train(settings_with(**change), "cphrase") == unbroken
    assert "of other data, settings or code" in capsys.readouterr().err


def test_a_checkpoint_is_ignored_after_a_change_to_code_outside_the_trainers(monkeypatch, capsys):
    stop_half_way(settings_with(), "cphrase")
    summary = code._summary

    def edited(file):
        return summary(file)._replace(digest="") if file.match("text/vocabulary.py") else summary(file)

    monkeypatch.setattr(code, "_summary", edited)
    monkeypatch.setattr(code, "_listing", code._listing.__wrapped__)
    monkeypatch.setattr(trainers, "code_digest", code.code_digest.__wrapped__)
    train(settings_with(), "cphrase")
    assert "of other data, settings or code" in capsys.readouterr().err


def test_a_checkpoint_of_other_text_is_ignored(capsys):
    stop_half_way(settings_with(), "cphrase")
    first, second, *_ = sorted(Path("data/shards").glob("*.parquet"))
    shutil.copyfile(first, second)
    train(settings_with(), "cphrase")
    assert "of other data, settings or code" in capsys.readouterr().err


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b[: len(b) // 2] + b"oops" + b[len(b) // 2 + 4 :], lambda b: b""],
)
def test_a_damaged_checkpoint_is_ignored(damage, capsys):
    unbroken = train(settings_with(), "cphrase")
    stop_half_way(settings_with(), "cphrase")
    saved()[0].write_bytes(damage(saved()[0].read_bytes()))
    assert train(settings_with(), "cphrase") == unbroken
    assert "is damaged" in capsys.readouterr().err


def test_training_goes_on_where_no_checkpoint_can_be_written(monkeypatch, capsys):
    unbroken = train(settings_with(), "cphrase")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(checkpoints.torch, "save", full_disk)
    assert train(settings_with(), "cphrase") == unbroken
    assert "no checkpoint could be written" in capsys.readouterr().err


def test_a_wrong_interval_is_refused(monkeypatch):
    monkeypatch.setenv("PHRASEMILL_CHECKPOINT_SECONDS", "5m")
    with pytest.raises(PhrasemillError, match="PHRASEMILL_CHECKPOINT_SECONDS: '5m'"):
        train(settings_with(), "cphrase")


def test_a_killed_process_is_resumed_by_another():
    settings = settings_with(epochs=150)
    unbroken = train(settings, "cphrase")
    shutil.rmtree("data/weights")
    Path("params.yaml").write_text(render_settings(settings))
    command = [Path(sys.executable).with_name("phrasemill"), "stage", "train", "cphrase"]
    with subprocess.Popen(command, env=os.environ | {"PYTHONHASHSEED": "1"}) as first:
        while first.poll() is None and not saved():
            time.sleep(0.002)
        first.kill()
    assert first.returncode == -signal.SIGKILL
    again = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "2"}, capture_output=True, text=True)
    assert "resuming at" in again.stderr
    assert outputs("cphrase") == unbroken
    assert not list((environment.cache_folder() / "checkpoints").iterdir())
