"""Retraining on a made-up corpus, from a first release that is trained once."""

import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ortho_group

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Benchmarks
from phrasemill.model.folder import read_model
from phrasemill.retraining import store
from phrasemill.retraining.run import retrain
from phrasemill.settings.file import load_settings
from phrasemill.training.finishing import finished_tensors
from phrasemill.workspace.changes import usable_start
from tests.retraining.workspace import (
    change,
    command,
    drift_of,
    misplacing,
    no_work,
    released,
    run_stages,
    week,
    write_fingerprints,
    write_topics,
)

PARAMS = Path("params.yaml")
pytestmark = pytest.mark.usefixtures("with_a_release")


def test_a_new_term_can_be_queried_and_a_week_without_news_does_no_work():
    assert released("fct-lm").most_similar("heat pump") == []
    tree = "(S (NP (DT the) (NN heat) (NN pump)) (VP (VBD towed) (NP (DT the) (JJ {}) (NN {}))) (. .))\n"
    pairs = [(adjective, noun) for adjective in ("fast", "rusty") for noun in ("car", "truck")]
    Path("corpus/pumps.mrg").write_text("".join(tree.format(*pair) for pair in pairs) * 50)
    write_topics("corpus/more.mrg", 6, 9)
    second = retrain(run_stages)
    assert (second.outcome, second.release.start, second.release.base) == ("promoted", "v1", "v1")
    for name in ("skipgram", "fct-lm"):
        (nearest,) = released(name).most_similar("heat pump", 1, among="words")
        assert (
            nearest.text in "car automobile truck engine driver road fast noisy rusty passed towed overtook"
        )
    drift = drift_of("v2")
    assert drift["terms"]["new words"]["commonest"] == {"heat": 200, "pump": 200}
    assert drift["terms"]["new phrases"]["commonest"]["heat pump"] == 200
    assert "heat pump (200)" in Path("releases/v2/drift.md").read_text()
    assert second.release.new_text.unknown == pytest.approx(400 / (200 * 8 + 240 * 8), abs=1e-4)

    old, new = (read_model(Path(f"releases/{name}/models/fct-lm")) for name in ("v1", "v2"))
    clusters = new.tensors["clusters"][new.vocabulary.codes(old.vocabulary.words)]
    assert (clusters == old.tensors["clusters"]).mean() > 0.9
    assert PARAMS.read_text().startswith("# mine\n")
    pinned = PARAMS.read_bytes()
    assert retrain(no_work).outcome == "unchanged"
    assert PARAMS.read_bytes() == pinned

    # The release's settings alone give its unrotated weights again.
    shutil.copyfile("releases/v2/params.yaml", PARAMS)
    run_stages()
    for name, tensor in read_model(Path("models/fct-lm")).tensors.items():
        np.testing.assert_array_equal(tensor, new.tensors[name])


def test_a_model_of_ones_own_neither_causes_a_release_nor_enters_one():
    Path("mine.py").write_text("SHARE = 1")
    listed = PARAMS.read_text().replace("own_models: {}", "own_models: {maxpool: mine.MaxPool}")
    PARAMS.write_text(listed)
    assert load_settings(PARAMS).own_models
    assert retrain(no_work).outcome == "unchanged"
    second = week()
    assert second.outcome == "promoted"
    assert second.release.start == "v1"
    assert "maxpool" not in second.release.models
    Path("mine.py").write_text("SHARE = 2")
    assert retrain(no_work).outcome == "unchanged"


def test_a_regression_blocks_promotion_until_the_gate_is_loosened():
    result = week(misplacing("car", "gem", "hill"))
    assert (result.outcome, store.current_release().name, result.quarantined) == ("rejected", "v1", [])
    assert any(reason.endswith("is beyond noise (gate.max_mean_loss)") for reason in result.release.reasons)
    drift = drift_of("v2")
    assert {move["term"] for move in drift["moved"]["skipgram"][:3]} == {"car", "gem", "hill"}
    assert all(not {*move["before"]} & {*move["after"]} for move in drift["moved"]["skipgram"][:3])
    score = drift["scores"]["skipgram"]["pairs:pairs.csv"]
    assert score["after"] < score["before"] - 8
    assert "v2: skipgram: its mean score" in command("releases")
    assert "v2, which was rejected" in retrain(no_work).message
    assert "if you do not serve skipgram, list only the others in gate.models" in result.message
    change("gate.models", ["fct-lm"])
    assert retrain(write_fingerprints).outcome == "promoted"


def test_small_losses_cannot_add_up():
    change("gate.min_overlap", 0)
    change("gate.max_task_loss", 100)
    change("gate.max_mean_loss", 30)
    change("releases.keep", 1)
    results = [week(misplacing(*["car", "gem", "hill"][:count])) for count in (1, 2, 3)]
    (last, *_) = [result.release for result in results if result.outcome == "rejected"]
    assert last.previous != "v1"
    assert [reason.split("below ")[1][:4] for reason in last.reasons] == ["v1's"]


def test_every_release_is_aligned_to_the_base_even_if_its_pin_is_lost():
    texts, base = ["car", "rusty truck"], released("skipgram")
    for seed in (1, 2):
        change("releases.base", None)
        result = week(lambda vectors, seed=seed: vectors @ ortho_group.rvs(16, random_state=seed))
        assert result.release.models["skipgram"].alignment.base == load_settings(PARAMS).releases.base == "v1"
        np.testing.assert_allclose(released("skipgram").encode(texts), base.encode(texts), atol=1e-3)


def test_another_dimension_needs_a_new_base():
    change("training.dimension", 12)
    result = retrain(run_stages)
    assert (result.outcome, result.release.start) == ("rejected", None)
    assert "does not share v1's dimension" in result.release.reasons[0]
    change("releases.base", "new")
    assert retrain(write_fingerprints).release.base == load_settings(PARAMS).releases.base == "v3"
    assert released("fct-lm").dimension == 12
    assert retrain(no_work).outcome == "unchanged"


def test_a_rollback_outlasts_unchanged_runs_and_a_rejected_week():
    assert week().outcome == "promoted"
    assert command("rollback") == "v1 is now current, in place of v2.\n"
    assert "v2, which was rolled back" in retrain(no_work).message
    Path("corpus/junk.bin").write_bytes(bytes(range(256)) * 20)
    assert retrain(run_stages).quarantined == ["junk.bin"]
    assert retrain(no_work).outcome == "unchanged"
    listed = json.loads(command("releases", "--json"))["releases"]
    assert [release["state"] for release in listed] == ["current", "rolled back", "rejected"]
    assert listed[0]["corpus"]["sha256"][:12] in command("releases")
    assert "junk.bin: it cannot be read" in listed[2]["reasons"][0]
    Path("corpus/junk.bin").write_text("Mended.")
    assert retrain(run_stages).release.start == "v1"


def test_bad_files_are_named_and_only_new_ones_are_quarantined():
    noise = "".join(f"(S (NN x{n}) (NN y{n}) (NN car))\n" for n in range(200))
    with Path("corpus/old0.mrg").open("a") as grown:
        grown.write(noise * 20)
    for number in range(8):
        Path(f"corpus/small{number}.mrg").write_text(
            "".join(f"(S (NN z{number}x{n}) (NN car))\n" for n in range(15))
        )
    Path("corpus/small.mrg").write_text("(S (NN gem) (NN car))\n")
    Path("corpus/empty.jsonl").write_text('{"text": ""}\n' * 30)
    write_topics("corpus/good.mrg", 3, 7)
    result = retrain(run_stages)
    assert sorted(result.quarantined) == ["empty.jsonl", *(f"small{number}.mrg" for number in range(8))]
    reasons = [reason.split(":")[0] for reason in result.release.reasons]
    assert reasons[:3] == ["old0.mrg", "9 small files", "empty.jsonl"]
    assert Path("corpus/empty.jsonl").exists()


def test_a_gate_that_measures_nothing_does_not_pass(monkeypatch):
    Path("pairs.csv").write_text("zzqx,qqa,1\nqqb,zzqx,2\nqqa,qqb,3\n")
    result = week()
    assert "could measure nothing" in result.release.reasons[0]
    assert retrain(no_work).outcome == "unchanged"

    change("gate.pairs", [])
    with pytest.raises(PhrasemillError, match="nothing to measure"):
        retrain(no_work)
    change("gate.tasks", ["rg"])
    unreachable = Benchmarks({}, {"rg": "it could not be reached"})
    monkeypatch.setattr("phrasemill.evaluation.benchmarks.fetch_benchmarks", lambda _: unreachable)
    assert [retrain(write_fingerprints).outcome for _ in "12"] == ["rejected", "rejected"]


def test_the_pin_moves_with_the_text_and_not_with_a_promotion():
    week()
    used = usable_start(load_settings(Path("releases/v2/params.yaml")))
    assert usable_start(load_settings(PARAMS)) == used
    change("inventory.min_count", 4)
    assert retrain(write_fingerprints).release.start == "v1"
    assert week().release.start == "v3"
    change("warm_start.enabled", False)
    assert retrain(write_fingerprints).release.start is None
    change("warm_start.enabled", True)
    change("gate.max_task_loss", 9)
    assert retrain(no_work).outcome == "unchanged"


def test_a_change_on_a_server_is_noticed(tmp_path):
    (tmp_path / "feed.txt").write_text("One week.")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        change("corpus.sources", ["corpus", f"http://127.0.0.1:{server.server_port}/feed.txt"])
        outcomes = [retrain(write_fingerprints).outcome, retrain(no_work).outcome]
        (tmp_path / "feed.txt").write_text("One week. And the next.")
        outcomes.append(retrain(write_fingerprints).outcome)
        server.shutdown()
    assert outcomes == ["promoted", "unchanged", "promoted"]


@pytest.mark.parametrize(
    ("section", "key", "value", "message"),
    [("releases", "base", "v7", "no promoted release v7"), ("gate", "pairs", ["gone.csv"], "is not a file")],
)
def test_a_mistake_stops_the_run_before_training(section, key, value, message):
    change(f"{section}.{key}", value)
    with pytest.raises(PhrasemillError, match=message):
        retrain(no_work)


def test_a_file_that_arrives_during_a_run_is_new_to_the_next():
    def deliver_meanwhile(lock):
        run_stages(lock)
        Path("corpus/late.bin").write_bytes(bytes(range(256)) * 20)

    write_topics("corpus/more.mrg", 3, 9)
    assert retrain(deliver_meanwhile).outcome == "promoted"
    # This file's own share of broken records is too high, but not the corpus's.
    Path("corpus/sound.jsonl").write_text('{"text": "The car passed."}\n' * 10 + "{oops\n")
    assert retrain(run_stages).quarantined == ["late.bin"]


def test_a_file_that_arrives_as_a_run_begins_is_recorded_with_it():
    def deliver_first(lock):
        Path("corpus/early.txt").write_text("The car passed.")
        write_fingerprints(lock)

    change("inventory.min_count", 4)
    assert retrain(deliver_first).outcome == "promoted"
    assert "early.txt" in Path("releases/v2/corpus.json").read_text()
    assert retrain(no_work).outcome == "unchanged"


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("skipgram.window", 2, "skipgram.window"),
        ("warm_start.release", None, "the release to start from"),
        ("tree_models", [], "tree_models"),
        (None, None, "the corpus"),
    ],
)
def test_an_edit_that_only_the_pipeline_saw_gives_no_release(key, value, named):
    def run_between_two_edits(lock):
        saved = {path: path.read_bytes() for path in (PARAMS, Path("corpus/old0.mrg"))}
        change(key, value) if key else write_topics("corpus/old0.mrg", 6, 0)
        write_fingerprints(lock)
        for path, content in saved.items():
            path.write_bytes(content)

    write_topics("corpus/more.mrg", 3, 9)
    with pytest.raises(PhrasemillError, match=f"{named}.* changed as the run began"):
        retrain(run_between_two_edits)
    assert store.next_name() == "v2"
    assert retrain(write_fingerprints).outcome == "promoted"


def test_an_edit_after_the_last_stage_belongs_to_the_next_release():
    def edit_afterwards(lock):
        write_fingerprints(lock)
        change("inventory.min_count", 4)

    write_topics("corpus/more.mrg", 3, 9)
    retrain(edit_afterwards)
    assert load_settings(Path("releases/v2/params.yaml")).inventory.min_count == 3
    assert retrain(write_fingerprints).release.name == "v3"


@pytest.mark.parametrize("mistake", ["skipgrm: {epocs: 3}\n", "gate: [\n"])
def test_a_rollback_works_whatever_is_wrong_with_the_settings(mistake):
    assert week().outcome == "promoted"
    PARAMS.write_text(broken := PARAMS.read_text() + mistake)
    assert command("rollback") == "v1 is now current, in place of v2.\n"
    assert (store.current_release().name, PARAMS.read_text()) == ("v1", broken)
    assert "rolled back" in command("releases")


def test_a_change_to_the_finishing_is_served_in_full():
    change("finishing.whitening", 1)
    write_topics("corpus/more.mrg", 3, 9)
    assert retrain(run_stages).release.warm
    saved = read_model(Path("models/tree-fct"))
    trained = {"input": saved.tensors["trained_input"], "output": saved.tensors["output"]}
    expected = finished_tensors(trained, saved.vocabulary, load_settings(PARAMS).finishing)
    np.testing.assert_allclose(saved.tensors["input"], expected["input"], atol=1e-5)


def test_cleaning_a_wiki_page_is_not_a_drop():
    text = "== Road ==\nThe {} car passed the truck.&lt;ref&gt;Smith&lt;/ref&gt;\n[[Category:Cars]]"
    page = "<page><title>{0}</title><ns>0</ns><id>{0}</id><revision><text>{1}</text></revision></page>"
    adjectives = ["fast", "noisy", "rusty", "green", "shiny", "windy"]
    pages = "".join(page.format(number, text.format(word)) for number, word in enumerate(adjectives))
    Path("corpus/wiki.xml").write_text(f"<mediawiki>{pages}</mediawiki>")
    result = retrain(run_stages)
    assert (result.outcome, result.release.new_text.documents) == ("promoted", 6)
