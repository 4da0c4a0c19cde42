"""On a workspace with a release, as the code of e595e0c stored it (see `make_version_1.py`)."""

import hashlib
import json
import re
import tarfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

import phrasemill
from phrasemill.cli.main import app
from phrasemill.errors import PhrasemillError
from phrasemill.retraining.run import retrain
from phrasemill.settings.file import load_settings, released_settings
from phrasemill.settings.pinning import pin
from phrasemill.settings.yaml_text import editing, parse_yaml, read_yaml
from phrasemill.storage.files import os_fault, value_digest, write_text
from phrasemill.workspace import layout
from phrasemill.workspace.changes import usable_start
from phrasemill.workspace.dvc_file import new_dvc_file
from phrasemill.workspace.stages import planned_jobs
from phrasemill.workspace.upgrade import check_up_to_date, upgrade, upgraded_settings
from phrasemill.workspace.users_files import check_outputs_hold_only_ours
from tests.cli.test_outputs import room_for
from tests.pipeline.operations.helpers import contents
from tests.retraining.workspace import no_work, released, run_stages, write_fingerprints
from tests.samples import as_text, topic_documents

OWN_STAGE = """
  # Runs after the models.
  upload:
    cmd: echo done  # for now
    deps: *training_inputs

plots:"""


@pytest.fixture(autouse=True)
def _version_1(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)  # new in Python 3.11.4
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    Path(".dvc/config.local").write_text("[core]\nno_scm = true\n")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def comments(path):
    return set(re.findall("# .*", path.read_text()))


def test_its_models_give_the_same_vectors():
    upgrade()
    expected = json.loads(Path("vectors.json").read_bytes())
    for name, vectors in expected["vectors"].items():
        for model in (released(name), phrasemill.load(layout.MODELS / name)):
            np.testing.assert_allclose(model.encode(expected["queries"]), vectors, rtol=1e-5, atol=1e-6)


def test_retrain_upgrades_it_and_its_next_week_starts_from_the_release():
    assert retrain(no_work).outcome == "unchanged"
    check_up_to_date()
    lines = (json.dumps({"text": as_text(document)}) for document in topic_documents(4, 40, seed=9))
    Path("corpus/new.jsonl").write_text("\n".join(lines))
    result = retrain(run_stages)
    assert (result.outcome, result.release.start, result.release.base) == ("promoted", "v1", "v1")
    for name in ("skipgram", "tree-fct"):
        old, new = (released(name, release).encode("rusty car") for release in ("v1", "v2"))
        assert old @ new / np.linalg.norm(old) / np.linalg.norm(new) > 0.95
        assert released(name, "v1").space == released(name, "v2").space
    # It now splits long texts, so the base's index must not take its queries.
    assert released("fct-lm", "v1").space != released("fct-lm", "v2").space


def test_it_gains_no_model_that_downloads_a_teacher():
    assert upgraded_settings().domain_models == []
    assert "params.yaml: added domain_models: []; a new workspace has [domain]" in upgrade()
    assert (
        load_settings(layout.PARAMS).released_models == released_settings(Path("releases/v1")).released_models
    )
    pin(layout.PARAMS, "domain_models", ["domain"])
    pin(layout.PARAMS, "warm_start.release", "v1")
    assert upgrade() == []
    assert usable_start(load_settings(layout.PARAMS))[0]


def test_plain_dvc_stops_before_it_deletes_anything_and_names_the_command(dvc):
    before = {name: contents(Path(name)) for name in ("models", "data/parsed", "releases")}
    status, output = dvc("repro")
    assert (status != 0, "run `phrasemill upgrade .`" in output) == (True, True)
    assert before == {name: contents(Path(name)) for name in before}
    upgrade()
    status, output = dvc("repro", "fingerprint")
    assert (status, "will be parsed again" in output) == (0, True), output


def test_what_its_last_run_left_half_written_does_not_stop_the_next():
    for folder in (layout.DOCUMENTS, layout.PARSED):
        (folder / "manifest.json").unlink()
        (folder / "half.parquet").touch()
    (layout.MODELS / "cphrase").rename(layout.MODELS / "best")
    upgrade()
    jobs = planned_jobs(load_settings(layout.PARAMS))
    with pytest.raises(PhrasemillError, match=r"^models/best: "):
        check_outputs_hold_only_ours(jobs)
    (layout.MODELS / "best").rename("best")
    check_outputs_hold_only_ours(jobs)
    (layout.PARSED / "mine.csv").touch()
    with pytest.raises(PhrasemillError, match=r"^data/parsed/mine\.csv: "):
        check_outputs_hold_only_ours(jobs)


def test_the_command_says_what_it_changed_and_what_will_rerun():
    first, second = (
        CliRunner().invoke(app, ["upgrade", "."], catch_exceptions=False).output for _ in range(2)
    )
    assert "dvc.yaml: the workspace now has version 2" in first
    assert re.search(r"will run again: .*ingest, parse, .*package", first)
    assert "11,520 tokens in 3 of 3 shards will be parsed again" in first
    assert second.startswith(". is up to date.")


def test_the_stages_become_those_of_a_new_workspace():
    def unordered(stage):
        return {
            k: sorted(map(str, v)) if isinstance(v, list) else v for k, v in stage.get("do", stage).items()
        }

    layout.DVC_FILE.write_text(yaml.safe_dump(read_yaml(layout.DVC_FILE)))  # as a script would save it
    upgrade()
    assert "\n  parse:\n" in layout.DVC_FILE.read_text()
    upgraded, new = read_yaml(layout.DVC_FILE)["stages"], parse_yaml(new_dvc_file(), "")["stages"]
    assert {name: unordered(upgraded[name]) for name in upgraded} == {
        name: unordered(new[name]) for name in new
    }


def test_the_users_comments_stages_and_options_stay():
    edit(layout.DVC_FILE, "\nplots:", OWN_STAGE)
    edit(layout.DVC_FILE, "exec phrasemill stage train ${item}", "exec nice phrasemill stage train '${item}'")
    edit(layout.DVC_FILE, "exec phrasemill stage dual-space", "[date, phrasemill stage dual-space >log]")
    edit(layout.DVC_FILE, "outs: [data/parsed]", "outs:\n      - data/parsed: {push: false}  # too large")
    edit(layout.DVC_FILE, "initial-vectors.json\n", "initial-vectors.json  # ours start from GloVe\n")
    edit(layout.PARAMS, "skipgram:\n  epochs: 5", "# Tuned in March.\nskipgram: &words\n  epochs: 7  # was 5")
    edit(layout.PARAMS, "  count: 4", "  count: &few 4")
    edit(layout.PARAMS, "  folds: 1", "  folds: *few")
    before = [comments(path) for path in (layout.DVC_FILE, layout.PARAMS)]
    own = read_yaml(layout.DVC_FILE)["stages"]["upload"]
    upgrade()
    stages, settings = read_yaml(layout.DVC_FILE)["stages"], load_settings(layout.PARAMS)
    assert before[0] <= comments(layout.DVC_FILE)
    assert {"# Tuned in March.", "# was 5"} <= comments(layout.PARAMS)
    assert stages["upload"] == own | {"deps": ["data/fingerprints", "data/vocabulary", "data/shards"]}
    assert stages["train-control"]["do"]["cmd"] == "exec nice phrasemill stage train-control ${item}"
    assert stages["count"]["do"]["cmd"] == ["date", "phrasemill stage count ${item} >log"]
    assert stages["parse"]["outs"] == [{"data/parsed": {"push": False}}]
    assert (settings.skipgram.epochs, settings.supervised.folds) == (7, 4)
    assert "*few" in layout.PARAMS.read_text()
    assert upgrade() == []


@pytest.mark.parametrize("section", ["yardsticks", "finishing", "vocabulary"])
def test_a_missing_section_means_its_defaults(section):
    upgrade()
    with editing(layout.PARAMS) as params:
        del params[section]
    settings = load_settings(layout.PARAMS)
    with pytest.raises(PhrasemillError, match=f"DVC looks up {section}.*phrasemill upgrade"):
        check_up_to_date()
    assert upgrade() == [f"params.yaml: added the defaults of {section}"]
    check_up_to_date()
    assert load_settings(layout.PARAMS) == settings


@pytest.mark.parametrize(
    "text",
    [
        "{training: {seed: 3}}",
        "skipgram: &s {epochs: 2}\ncbow: *s\ntraining: {}\n",
        "\ufeffcorpus:\r\n  sources: a\r\n",
    ],
)
def test_a_short_file_of_any_style_is_completed_without_a_change_of_meaning(text):
    upgrade()
    layout.PARAMS.write_bytes(text.encode())
    settings = load_settings(layout.PARAMS)
    upgrade()
    check_up_to_date()
    assert load_settings(layout.PARAMS) == settings


def test_a_stage_that_was_taken_out_or_frozen_cannot_leave_stale_weights_in_a_release():
    upgrade()
    with editing(layout.DVC_FILE) as document:
        del document["stages"]["train-tree"]
        document["stages"]["clusters"]["frozen"] = True
    with pytest.raises(PhrasemillError, match="its stages are not those of this phrasemill"):
        check_up_to_date()
    with pytest.raises(PhrasemillError, match="the stage clusters is frozen"):
        retrain(no_work)
    assert "train-tree" in read_yaml(layout.DVC_FILE)["stages"]


def test_a_newer_workspace_and_a_taken_name_are_refused_and_left_alone():
    edit(layout.DVC_FILE, "exec phrasemill stage report", "python my_report.py")
    before = layout.PARAMS.read_bytes(), layout.DVC_FILE.read_bytes()
    with pytest.raises(PhrasemillError, match="your stage report"):
        upgrade()
    assert before == (layout.PARAMS.read_bytes(), layout.DVC_FILE.read_bytes())
    layout.DVC_FILE.write_text(new_dvc_file().replace("workspace_version: 2", "workspace_version: 99"))
    with pytest.raises(PhrasemillError, match="version 99"):
        upgrade()


@pytest.mark.parametrize(
    ("key", "value", "is_warm"),
    [
        ("skipgram.window", 2, False),
        ("vocabulary.min_count", 2, False),
        ("parser.models", "bundled", False),
        ("finishing.whitening", 0.1, True),
        ("inventory.min_count", 9, True),
        ("word_models", ["skipgram", "cbow"], True),
        ("training.workers", 2, True),
    ],
)
def test_a_pinned_release_is_no_start_for_settings_that_its_weights_would_not_follow(key, value, is_warm):
    pin(layout.PARAMS, "warm_start.release", "v1")
    pin(layout.PARAMS, key, value)
    start, reasons = usable_start(load_settings(layout.PARAMS))
    assert (start is not None, reasons) == (is_warm, [] if is_warm else [key])


def test_a_former_setting_is_taken_out_and_a_release_that_had_it_still_opens():
    (stored := Path("releases/v1/params.yaml")).chmod(0o644)
    for path in (layout.PARAMS, stored):
        pin(path, "clusters.seed", 5)
    assert "params.yaml: took out clusters.seed, which is now always 1 (it was 5)" in upgrade()
    assert "seed" not in read_yaml(layout.PARAMS)["clusters"]
    assert retrain(no_work).outcome == "unchanged"


def test_a_renamed_setting_keeps_its_value_and_is_no_change_to_a_release():
    (stored := Path("releases/v1/params.yaml")).chmod(0o644)
    for path in (layout.PARAMS, stored):
        pin(path, "parser.bfloat16", False)
    assert "params.yaml: parser.bfloat16 is now parser.int8" in upgrade()
    parser = read_yaml(layout.PARAMS)["parser"]
    assert (parser["int8"], "bfloat16" in parser) == (False, False)
    assert retrain(no_work).outcome == "unchanged"


def test_a_folder_of_stanzas_models_is_no_change_to_its_release():
    files = {"resources.json": '{"en": {}, "de": {}}', "en/ner/unused.pt": "weights"}
    for name, text in files.items():
        write_text(Path("stanza-models", name), text)
    digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in files.items()}
    record = json.loads((path := Path("releases/v1/release.json")).read_bytes())
    record["outside"]["parser.models"] = value_digest(digests)
    write_text(path, json.dumps(record))
    for path in (layout.PARAMS, Path("releases/v1/params.yaml")):
        pin(path, "parser.models", "stanza-models")
    assert retrain(no_work).outcome == "unchanged"
    write_text(Path("stanza-models/en/spans/model.safetensors"), "other weights")
    pin(layout.PARAMS, "warm_start.release", "v1")
    assert usable_start(load_settings(layout.PARAMS)) == (None, ["parser.models"])


def test_retrains_summary_shows_no_credential():
    layout.PARAMS.write_text("corpus: http://ann:s3cret@127.0.0.1/a.jsonl?token=s3cret")
    output = CliRunner().invoke(app, ["retrain", "."]).output
    assert ('"outcome": "failed"' in output, "s3cret" in output) == (True, False)


def test_a_release_that_finds_no_room_names_its_file_and_leaves_nothing():
    upgrade()
    Path("corpus/new.txt").write_text("More text.")
    with pytest.raises(OSError, match="too large") as failure, ExitStack() as disk:
        retrain(lambda _: (write_fingerprints(), disk.enter_context(room_for(1000))))
    assert re.fullmatch(r"releases/\.scratch/v2/\S+", os_fault(failure.value).place)
    assert sorted(path.name for path in layout.RELEASES.glob("[!.]*")) == ["current", "v1"]
    assert (released("skipgram").dimension, Path("releases/.scratch").exists()) == (16, False)


@pytest.mark.parametrize(("stored", "upgraded"), [(0.15, 0.2), (0.1, 0.1)])
def test_an_old_default_becomes_the_new_one_and_a_chosen_value_stays(stored, upgraded):
    pin(layout.PARAMS, "gate.max_unknown_rise", stored)
    upgrade()
    assert load_settings(layout.PARAMS).gate.max_unknown_rise == upgraded
