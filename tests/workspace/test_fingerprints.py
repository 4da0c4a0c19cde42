"""A stage works from what was fingerprinted, and nothing of the user's is lost."""

import hashlib
import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from phrasemill.cli import fingerprint
from phrasemill.datasets import catalogue
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.benchmark_store import read_benchmarks
from phrasemill.pipeline.stages import ingest
from phrasemill.records.tasks import TASKS
from phrasemill.settings.file import load_settings
from phrasemill.settings.pinning import pin
from phrasemill.storage.files import write_text
from phrasemill.training import word_stage
from phrasemill.workspace import layout
from phrasemill.workspace.declaration import Job
from phrasemill.workspace.lock import BusyError, locked
from phrasemill.workspace.running import run_as_fingerprinted
from phrasemill.workspace.stages import STAGES
from phrasemill.workspace.users_files import note_start
from tests.cli.test_outputs import room_for
from tests.pipeline.operations.helpers import contents

pytestmark = pytest.mark.usefixtures("workspace")


def take_fingerprints():
    fingerprint.run(load_settings(layout.PARAMS))
    return contents(layout.FINGERPRINTS)


def test_a_setting_changes_only_the_fingerprints_of_the_stages_that_declare_it():
    before = take_fingerprints()
    pin(layout.PARAMS, "tree_fct.epochs", 2)
    assert [name for name, new in take_fingerprints().items() if new != before[name]] == [
        "train-tree@tree-fct.json"
    ]


def test_a_stage_is_due_again_when_a_file_that_it_lacked_can_be_reached_and_only_then(tmp_path, monkeypatch):
    (name,), content = TASKS["rg"].source.files, b"cup\tmug\t3.5\ncup\towl\t0.2\n"
    entry = catalogue.Entry(name=name, sha256=hashlib.sha256(content).hexdigest(), licence="test")
    monkeypatch.setattr(catalogue, "entries", lambda: {name: entry})
    monkeypatch.setenv("PHRASEMILL_DATA", str(tmp_path))
    pin(layout.PARAMS, "evaluation.tasks", ["rg"])

    def benchmarks():
        return take_fingerprints()["benchmarks.json"]

    first = benchmarks()
    run_as_fingerprinted("benchmarks")
    assert benchmarks() == first
    write_text(tmp_path / name, content.decode())
    second = benchmarks()
    assert second != first
    run_as_fingerprinted("benchmarks")
    assert list(read_benchmarks(layout.BENCHMARKS).items) == ["rg"]
    assert benchmarks() == second


def test_a_setting_that_changes_while_its_stage_runs_fails_the_stage(monkeypatch):
    take_fingerprints()
    monkeypatch.setattr(word_stage, "run", lambda *_, **__: pin(layout.PARAMS, "cbow.epochs", 2))
    run_as_fingerprinted("train", "skipgram")
    monkeypatch.setattr(word_stage, "run", lambda *_, **__: pin(layout.PARAMS, "skipgram.epochs", 2))
    with pytest.raises(PhrasemillError, match=r"train@skipgram: skipgram\.epochs changed after"):
        run_as_fingerprinted("train", "skipgram")


def test_a_file_cut_after_the_fingerprint_is_not_read(monkeypatch):
    take_fingerprints()
    monkeypatch.setattr(ingest, "run", lambda **_: pytest.fail("the cut file was read"))
    Path("corpus/a.mrg").write_text(Path("corpus/a.mrg").read_text()[:500])
    with pytest.raises(PhrasemillError, match="ingest: the corpus changed after"):
        run_as_fingerprinted("ingest")


def test_a_second_parse_is_announced_with_its_cause_and_size(capsys):
    take_fingerprints()
    for name in ("parser", "ingest", "parse"):
        run_as_fingerprinted(name)
    tokens = json.loads((layout.PARSED / "manifest.json").read_bytes())["counts"]["tokens"]

    def notice(key, value):
        pin(layout.PARAMS, key, value)
        capsys.readouterr()
        take_fingerprints()
        return capsys.readouterr().out

    assert notice("parser.max_sentence_tokens", 50) == (
        f"fingerprint: {tokens:,} tokens in 1 of 1 shards will be parsed again, "
        "because of a change in parser.max_sentence_tokens\n"
    )
    run_as_fingerprinted("parse")
    assert notice("parser.max_sentence_tokens", 120) == ""  # the first parse is still in the cache
    assert f"up to {tokens:,} tokens will be parsed again" in notice("corpus.line_breaks", "keep")


def test_files_that_the_user_puts_among_the_outputs_stop_the_run(dvc):
    assert dvc("repro", "parser")[0] == 0
    lock = Path("dvc.lock").read_text()
    shutil.rmtree(layout.STATE)  # as in a clone, after `dvc pull`
    Path("dvc.lock").unlink()  # as after `git checkout` of another commit
    take_fingerprints()
    note_start(Job(STAGES["parser"], load_settings(layout.PARAMS)))  # killed, and then `dvc checkout`
    Path("dvc.lock").write_text(lock)
    shutil.copytree(layout.PARSER / "en", layout.PARSER / "best")
    (layout.PARSER / "latest").symlink_to("en")
    for name in ("data/parser/en/notes.txt", "data/parser/.DS_Store", "models/mine.vec"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("mine")
    with pytest.raises(
        PhrasemillError,
        match=r"^data/parser/best, data/parser/en/notes\.txt, data/parser/latest, models/mine\.vec: ",
    ):
        take_fingerprints()


def test_a_model_that_is_put_aside_during_a_run_stops_the_next_stage():
    take_fingerprints()
    write_text(layout.MODELS / "best/model.json", "{}")
    with pytest.raises(PhrasemillError, match=r"^models/best: "):
        run_as_fingerprinted("parser")


def test_a_full_disk_is_blamed_on_the_stages_own_file(monkeypatch):
    take_fingerprints()
    with pytest.raises(OSError, match="data/documents/a"), ExitStack() as disk:  # noqa: PT012

        def fill(**_):
            disk.enter_context(room_for(0))
            write_text(layout.DOCUMENTS / "a", "text")

        monkeypatch.setattr(ingest, "run", fill)
        run_as_fingerprinted("ingest")


def test_what_a_failed_stage_left_behind_is_not_taken_for_the_users(monkeypatch):
    def fail(**_):
        layout.DOCUMENTS.mkdir()
        (layout.DOCUMENTS / "half.parquet").touch()
        raise OSError

    take_fingerprints()
    monkeypatch.setattr(ingest, "run", fail)
    with pytest.raises(OSError):  # noqa: PT011
        run_as_fingerprinted("ingest")
    take_fingerprints()
    (layout.DOCUMENTS / "mine.parquet").touch()
    with pytest.raises(PhrasemillError, match=r"^data/documents/mine\.parquet: "):
        take_fingerprints()


def test_plain_dvc_and_retrain_exclude_one_another_before_either_writes(dvc):
    script = "import subprocess, sys; print(subprocess.run(sys.argv[1:]).returncode)"
    Path("try.py").write_text(script)
    with Path("dvc.yaml").open("r+") as file:
        own = "stages:\n  mine: {cmd: python try.py phrasemill retrain ., deps: [data/fingerprints]}\n"
        text = file.read().replace("stages:\n", own)
        file.seek(0)
        file.write(text)
    before = layout.PARAMS.read_bytes()
    status, output = dvc("repro", "mine")
    assert (status, '"outcome": "busy"' in output, "\n5\n" in output) == (0, True, True)
    assert (layout.PARAMS.read_bytes(), layout.RELEASES.exists()) == (before, False)

    holding = "from phrasemill.workspace.lock import locked\nwith locked():\n print(flush=True); input()"
    written = contents(layout.FINGERPRINTS)
    with subprocess.Popen(
        [sys.executable, "-c", holding], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(BusyError, match=f"process {other.pid}"), locked():
            pass
        status, output = dvc("repro", "parser")
        other.kill()
    assert (status != 0, "another run is at work" in output) == (True, True)
    assert (contents(layout.FINGERPRINTS), layout.PARSER.exists()) == (written, False)


def test_the_lock_is_free_once_dvc_has_ended_though_nobody_has_waited_for_it():
    stage = [sys.executable, "-c", "from phrasemill.workspace.lock import hold_for_dvc; hold_for_dvc()"]
    script = f"import subprocess; subprocess.run({stage}); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as dvc:
        dvc.stdout.readline()
        with pytest.raises(BusyError, match=f"process {dvc.pid}"), locked():
            pass
        dvc.kill()
        with FileLock(layout.STATE / "lock", timeout=20):
            assert psutil.Process(dvc.pid).status() == psutil.STATUS_ZOMBIE


def test_an_experiment_in_a_temporary_copy_finds_an_untracked_corpus(dvc):
    status, output = dvc("exp", "run", "--temp", "fingerprint")
    assert status == 0, output
    assert "Running stage 'fingerprint'" in output
