import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phrasemill
from phrasemill.errors import PhrasemillError
from phrasemill.retraining import store
from phrasemill.retraining.record import Alignment, ModelRecord, Release
from phrasemill.settings.file import load_settings
from phrasemill.workspace.lock import BusyError
from tests.model.toy import save_words
from tests.retraining.workspace import is_killed

PARAMS = "releases: {base: null, keep: 1}\n"


def record(name, passed=True, **fields):
    current = store.current_release()
    values = {"previous": current and current.name, "start": None, "base": name} | fields
    return Release(name=name, created="", corpus={}, outside={}, reasons=[] if passed else ["bad"], **values)


def add(passed=True, **fields):
    """Release N has a model of N + 1 words and N phrases, all of which name it."""
    with store.locked():
        name = store.next_name()
        draft, size = store.draft_folder(name), int(name[1:])
        words = [f"{name}-{number}" for number in range(size + 1)]
        save_words(draft / "models/words", words, phrases=[f"{words[0]} {word}" for word in words[1:]])
        store.publish(draft, record(name, passed, **fields))
        store.complete_promotion()
        store.prune(load_settings(Path("params.yaml")))
    return name


def loaded_release():
    model = phrasemill.load("releases/current/models/words")
    (name,) = {text.split("-")[0] for text in [*model.vocabulary.words, *model.inventory.phrases]}
    assert len(model.inventory) == len(model.word_vectors) - 1 == int(name[1:])
    return name


def kept():
    return [release.name for release in store.all_releases()]


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text(PARAMS)


def test_a_process_that_loads_while_releases_switch_gets_a_whole_model():
    add(), add()
    stop = threading.Event()

    def switch():
        while not stop.is_set():
            for name in ("v1", "v2"):
                Path("releases/.link").symlink_to(name)
                Path("releases/.link").replace("releases/current")

    thread = threading.Thread(target=switch)
    thread.start()
    try:
        assert {loaded_release() for _ in range(100)} == {"v1", "v2"}
    finally:
        stop.set()
        thread.join()


def test_a_kill_at_any_step_leaves_a_whole_release_that_the_next_run_can_use(tmp_path):
    add(), add()
    save_words(Path("v3/models/words"), [f"v3-{n}" for n in range(4)], phrases=["v3-0 v3-1"] * 3)
    Path("v3.json").write_text(record("v3").model_dump_json())
    setup = (
        "from pathlib import Path\nfrom phrasemill.retraining import record, store\n"
        "release = record.Release.model_validate_json(Path('v3.json').read_text())"
    )
    action = (
        "with store.locked():\n store.publish(Path('v3'), release)\n store.complete_promotion()\n"
        " store.pin(Path('params.yaml'), 'releases.keep', 1);"
        " from phrasemill.settings.file import load_settings; store.prune(load_settings(Path('params.yaml')))"
    )
    seen = []
    for step in range(5, 100):  # the first steps only freeze the draft's files
        with chdir(shutil.copytree(tmp_path, f"{tmp_path}-{step}", symlinks=True)):
            was_killed, was_published = is_killed(setup, action, after=step), Path("releases/v3").exists()
            seen.append((loaded_release(), was_published))
            with store.locked():
                store.complete_promotion()
                assert loaded_release() == ("v3" if was_published else "v2")
                assert load_settings(Path("params.yaml")).releases.base == loaded_release()
                assert all(phrasemill.load(f"releases/{name}/models/words") for name in kept())
            if not was_killed or "v1" not in kept():
                break
    assert list(dict.fromkeys(seen)) == [("v2", False), ("v2", True), ("v3", True)]


def test_a_second_run_is_locked_out_until_the_first_is_killed():
    script = "from phrasemill.retraining import store\nwith store.locked():\n print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as first:
        first.stdout.readline()
        with pytest.raises(BusyError):
            add()
        first.kill()
    assert add() == loaded_release()


def test_a_release_is_read_only():
    add()
    files = [path for path in Path("releases/v1").rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o222 for path in files} == {0}


def test_rollback_goes_to_the_release_that_was_replaced():
    Path("params.yaml").write_text("releases: {base: null, keep: 9}")
    add(), add(base="v1"), add(passed=False), add()
    assert store.roll_back(None).name == loaded_release() == "v2"
    assert load_settings(Path("params.yaml")).releases.base == "v1"
    assert add() == "v5"
    assert [store.roll_back(None).name for _ in "12"] == ["v2", "v1"]
    for name, message in [(None, "no earlier release"), ("v3", "was rejected"), ("../v1", "v1, v2, v4, v5")]:
        with pytest.raises(PhrasemillError, match=message):
            store.roll_back(name)
    assert store.roll_back("v5").name == loaded_release()


def test_retention_keeps_the_base_the_best_and_the_start():
    Path("params.yaml").write_text("releases: {base: null, keep: 9}")
    for _ in range(6):
        add()
    add(passed=False), add(passed=False)
    Path("params.yaml").write_text(PARAMS)
    Path("releases/notes").mkdir()
    fit = Alignment(base="v2", overlap=1, word_overlap=1, phrase_overlap=1, terms=1)
    add(base="v1", start="v5", models={"words": ModelRecord(scores={}, best="v3", alignment=fit)})
    assert kept() == ["v1", "v2", "v3", "v5", "v6", "v8", "v9"]
    assert Path("releases/notes").exists()


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["promote", "reject", "rollback"]), max_size=8))
def test_the_current_release_survives_any_history(steps):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("params.yaml").write_text(PARAMS)
        made = history = [add()]
        for step in steps:
            if step != "rollback":
                made = [*made, add(passed=step == "promote")]
                history = history + made[-1:] * (step == "promote")
            elif history[1:] and history[-2] in kept():
                store.roll_back(None)
                history = history[:-1]
            assert loaded_release() == history[-1]
            assert len(kept()) <= 4
        assert made == [f"v{number + 1}" for number in range(len(made))]


@pytest.mark.parametrize(
    ("text", "message"), [("{", "missing or damaged"), ('{"version": 2}', "upgrade phrasemill")]
)
def test_a_damaged_or_newer_record_is_reported(text, message):
    add()
    Path("releases/v1/release.json").unlink()
    Path("releases/v1/release.json").write_text(text)
    with pytest.raises(PhrasemillError, match=message):
        store.all_releases()
