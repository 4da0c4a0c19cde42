"""Text that leaves the corpus, by mishap or on purpose."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from phrasemill.model.tensors import map_tensors, write_tensors
from phrasemill.retraining import store
from phrasemill.retraining.run import retrain
from phrasemill.settings.file import load_settings
from phrasemill.workspace.running import run_stage
from tests.retraining.workspace import (
    TOY_SETTINGS,
    change,
    command,
    drift_of,
    no_work,
    released,
    run_stages,
    write_fingerprints,
    write_pairs,
    write_topics,
    write_workspace,
)

SECRET = "(S (NP (JJ quuxish) (NN zorblat)) (VP (VBD towed) (NP (JJ precious) (NN truck))) (. .))\n"


@pytest.fixture(scope="module")
def ten_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ten")
    write_workspace(folder, [*TOY_SETTINGS, "phrase_models=[fct-lm]"])
    with chdir(folder):
        write_pairs("pairs.csv")
        for number in range(10):
            write_topics(f"corpus/day{number}.mrg", 3, number)
        Path("corpus/secret.mrg").write_text(SECRET * 30)
        assert retrain(run_stages).outcome == "promoted"
    return folder


@pytest.fixture(autouse=True)
def _workspace(ten_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ten_files, tmp_path / "workspace", symlinks=True))


def parse_only(_lock):
    write_fingerprints()
    for name in ("ingest", "parse"):
        run_stage(load_settings(Path("params.yaml")), name)


@pytest.mark.parametrize("has_only_hashes", [False, True])
def test_a_half_done_copy_is_rejected_by_name_and_all_is_well_once_it_is_whole(has_only_hashes):
    if has_only_hashes:
        kept = Path("releases/v1/documents.safetensors")
        hashes = map_tensors(kept)["hashes"].copy()
        kept.unlink()
        write_tensors(kept, {"hashes": hashes})
    shutil.copytree("corpus", "whole")
    Path("corpus/day3.mrg").unlink()
    Path("corpus/day7.mrg").write_text("")
    Path("corpus/day1.mrg").rename("corpus/renamed.mrg")
    result = retrain(parse_only)
    assert (result.outcome, result.quarantined, store.current_release().name) == ("rejected", [], "v1")
    (reason,) = result.release.reasons
    assert "smaller than v1's: day3.mrg is missing, day7.mrg is empty (gate.max_shrink" in reason
    assert reason in retrain(no_work).message

    shutil.rmtree("corpus")
    Path("whole").rename("corpus")
    assert retrain(no_work).message == "nothing has changed since v1, which is current"
    write_topics("corpus/next.mrg", 3, 11)
    assert retrain(parse_only).outcome == "promoted"


def test_a_setting_accepts_one_shrinking_and_not_the_next():
    write_topics("corpus/day0.mrg", 1, 0)
    (reason,) = retrain(parse_only).release.reasons
    assert "day0.mrg has lost 640 tokens" in reason
    assert "set gate.allow_shrink_from to v1" in reason
    change("gate.allow_shrink_from", "v1")
    assert retrain(write_fingerprints).outcome == "promoted"
    Path("corpus/day1.mrg").unlink()
    assert retrain(parse_only).outcome == "rejected"


def test_a_rolling_window_passes_but_new_text_does_not_hide_an_empty_file():
    for day in range(2):
        Path(f"corpus/day{day}.mrg").unlink()
        write_topics(f"corpus/day{10 + day}.mrg", 3, 10 + day)
        result = retrain(run_stages)
        assert result.outcome == "promoted", result.release.reasons
    Path("corpus/day5.mrg").write_text("")
    write_topics("corpus/day12.mrg", 3, 12)
    (reason,) = retrain(parse_only).release.reasons
    assert "have no text now: day5.mrg is empty" in reason


def test_drift_files_name_nothing_that_came_only_from_removed_documents():
    assert {"zorblat", "quuxish zorblat", "precious truck"} <= {
        found.text
        for word in ("car", "quuxish")
        for found in released("skipgram").most_similar(word, 999, variants=True)
    }
    Path("corpus/secret.mrg").unlink()
    result = retrain(run_stages)
    assert (result.outcome, result.release.warm) == ("promoted", True)
    assert "keep their trace until `phrasemill retrain --fresh`" in result.release.notes[0]
    assert drift_of("v2")["terms"]["vanished words"] == {"count": 2, "commonest": {}}
    assert all(move["before"] for move in drift_of("v2")["moved"]["skipgram"])
    for name in ("drift.md", "drift.json"):
        text = Path("releases/v2", name).read_text()
        assert not any(term in text for term in ("zorblat", "quuxish", "precious truck"))


def test_a_fresh_release_is_that_of_a_workspace_which_never_had_the_text(tmp_path):
    Path("corpus/secret.mrg").unlink()
    assert retrain(run_stages).release.warm
    fresh = retrain(run_stages, fresh=True)
    assert (fresh.outcome, fresh.release.base) == ("promoted", "v3"), fresh.release.reasons
    assert fresh.message.endswith("its training was fresh, and it starts a new space, so index again")
    assert retrain(no_work).outcome == "unchanged"
    assert [own["warm"] for own in json.loads(command("releases", "--json"))["releases"]] == [
        False,
        True,
        False,
    ]
    assert "warm from v1" in command("releases")

    write_workspace(tmp_path / "clean", [*TOY_SETTINGS, "phrase_models=[fct-lm]"])
    shutil.copytree("corpus", tmp_path / "clean/corpus", dirs_exist_ok=True)
    with chdir(tmp_path / "clean"):
        write_pairs("pairs.csv")
        retrain(run_stages)

    def contents(release):
        inherited = [
            *release.glob("models/*/*"),
            *release.glob("data/clusters/*"),
            *release.glob("*.safetensors"),
        ]
        return {path.relative_to(release): path.read_bytes() for path in inherited}

    assert contents(Path("releases/v3")) == contents(tmp_path / "clean/releases/v1")
    assert len(contents(Path("releases/v3"))) > 12

    write_topics("corpus/next.mrg", 3, 11)
    after = retrain(parse_only).release
    assert (after.start, after.base) == ("v3", "v3")
