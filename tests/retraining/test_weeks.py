"""Weeks of real text under the default gate."""

import codecs
import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from phrasemill.retraining import store
from phrasemill.retraining.run import retrain
from tests.retraining.workspace import drift_of, is_killed, no_work, released, run_stages, write_workspace

SETTINGS = [
    "parser.models=fast",
    "corpus.shard_words=15000",
    "training.dimension=50",
    "word_models=[skipgram]",
    "phrase_models=[fct-lm]",
    "skipgram={epochs: 10, subsample: 0.001}",
    "tree_models=[]",
    "domain_models=[]",
    "clusters.count=20",
]


def deliver(articles, name, words, edit=str):
    with Path(f"corpus/{name}.jsonl").open("w") as file:
        while words > 0:
            text = "\n".join(json.loads(next(articles))["text"].split("\n")[:10])
            print(json.dumps({"text": edit(text)}), file=file)
            words -= len(text.split())


def test_five_weeks(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_DATA", str(real_data))
    monkeypatch.chdir(tmp_path)
    write_workspace(tmp_path, SETTINGS)
    articles = iter(lzma.decompress((real_data / "corpus/enwiki2018-000.jsonl.xz").read_bytes()).splitlines())
    deliver(articles, "start", 90_000)
    assert retrain(run_stages).outcome == "promoted"

    deliver(articles, "growth", 9_000)
    grown = retrain(run_stages)
    assert grown.outcome == "promoted", grown.release.reasons
    assert drift_of("v2")["terms"]["new words"]["count"] > 100

    assert retrain(no_work).outcome == "unchanged"

    deliver(articles, "garbage", 9_000, lambda text: codecs.encode(text, "rot13"))
    garbage = retrain(run_stages)
    assert (garbage.outcome, garbage.quarantined) == ("rejected", ["garbage.jsonl"])
    assert "gur" in released("skipgram", "v3").vocabulary.index
    assert store.current_release().name == "v2"

    deliver(articles, "clean", 9_000)
    clean = retrain(run_stages)
    assert (clean.outcome, clean.release.start) == ("promoted", "v2"), clean.release.reasons
    assert "gur" not in released("skipgram").vocabulary.index

    def train_and_stop(lock):
        run_stages(lock)
        raise KeyboardInterrupt

    deliver(articles, "last", 9_000)
    with pytest.raises(KeyboardInterrupt):
        retrain(train_and_stop)
    before = released("fct-lm").encode("civil war")
    assert is_killed("from phrasemill.retraining.run import retrain", "retrain(id)", at="releases/current")
    np.testing.assert_array_equal(released("fct-lm").encode("civil war"), before)
    resumed = retrain(no_work)
    assert (resumed.outcome, store.current_release().name) == ("promoted", "v5")
    assert all(model.alignment.base == "v1" for model in resumed.release.models.values())


def test_a_hundred_more_abstracts_are_promoted_with_every_model_but_domain(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_DATA", str(real_data))
    monkeypatch.chdir(tmp_path)
    write_workspace(tmp_path, ["parser.models=fast", "domain_models=[]"])

    def deliver_abstracts(name):
        lines = (real_data / f"jobs/ncbi_disease/NCBI{name}set_corpus.txt").read_text().splitlines()
        texts = (line.split("|a|")[1] for line in lines if "|a|" in line)
        Path(f"corpus/{name}.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))

    for name in ("train", "develop"):
        deliver_abstracts(name)
    assert retrain(run_stages).release.words == pytest.approx(130_000, rel=0.1)
    deliver_abstracts("test")
    second = retrain(run_stages).release
    assert (second.reasons, second.warm, second.new_text.documents) == ([], True, 100)
    assert {"cbow", "tree-fct"} <= second.models.keys()
    assert all(model.alignment.overlap > 0.9 for model in second.models.values())
