import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import phrasemill
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.datasets.schemas import INVENTORY
from phrasemill.evaluation.findings import Findings, write_findings
from phrasemill.evaluation.scores import Policy, Score, TaskScores
from phrasemill.model.package import read_checksums
from phrasemill.model.relations import read_relations
from phrasemill.pipeline.abbreviations import publish_abbreviations
from phrasemill.settings import Settings
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage
from tests.model.toy import save_toy

MODELS = {"word_models": ["skipgram"], "phrase_models": ["fct-lm"], "tree_models": [], "domain_models": []}
MODELS |= {"evaluation": {"extra_rows": []}}


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_toy(layout.WEIGHTS / "skipgram", phrases=[], info={"skipgram": {"epochs": 7}})
    save_toy(layout.WEIGHTS / "fct-lm", "fct", phrases=[])
    phrases = pa.table({"phrase": ["armed conflict"], "count": [9], "association": [1.0]})
    shard = write_shard(layout.INVENTORY / "phrases.parquet", phrases, INVENTORY)
    publish_dataset(layout.INVENTORY, INVENTORY, [shard], details={"settings": {"min_count": 3}})
    defined = pa.table({"short": ["CW", ""], "long": ["civil war", ""], "count": [2, 0]})
    publish_abbreviations(defined, layout.INVENTORY / "abbreviations")
    pairs = {
        "first": ["oil", "zorblat", "war", "war"],
        "second": ["fuel", "oil", "zorblat", "armed conflict"],
    }
    related = pa.table({**pairs, "relation": ["coordinated", *["alias"] * 3], "count": [4, 1, 1, 2]})
    shard = write_shard(layout.RELATIONS / "pairs.parquet", related, schemas.RELATIONS)
    publish_dataset(layout.RELATIONS, schemas.RELATIONS, [shard])
    empty, counts = schemas.PARSED.schema.empty_table(), {"documents": 12, "tokens": 34_567}
    shard = write_shard(layout.PARSED / "0.parquet", empty, schemas.PARSED, counts)
    publish_dataset(layout.PARSED, schemas.PARSED, [shard])
    rows = {"skipgram": Score(8, 41.26, (30, 50)), "fct-lm": Score(0)}
    policy = Policy("zero", "A pair with an unknown word gets 0.")
    men = TaskScores("men", "MEN", "word", "test", "Spearman", policy, items=10, scored=10, rows=rows)
    write_findings(
        layout.SCORES, Findings(tasks=[men, replace(men, name="rg", rows={}, not_run="unreachable")])
    )


def card(name):
    return (layout.MODELS / name / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["skipgram", "fct-lm"])
def test_a_packaged_model_stands_alone_and_gives_the_scored_vectors(name, capsys):
    texts = ["the cost of fuel", "red zzqx", "war"]
    scored = phrasemill.load(layout.WEIGHTS / name).encode(texts)
    run_stage(Settings(**MODELS), "package")
    shutil.move(layout.MODELS / name, "elsewhere")
    shutil.rmtree("data")
    model = phrasemill.load(Path("elsewhere"))
    np.testing.assert_equal(model.encode(texts), scored)
    assert model.most_similar("civil war")[0].text == "armed conflict"
    assert (model.inventory.counts, model.inventory.associations) == ([9], [1.0])
    assert model.abbreviations == [("CW", "civil war", 2)]
    assert "relations.json" in read_checksums(Path("elsewhere"))
    assert capsys.readouterr().out == "models/: skipgram, fct-lm, each listing 1 phrases\n"


def test_a_models_relations_name_no_word_that_it_lacks():
    run_stage(Settings(**MODELS), "package")
    assert [*read_relations(layout.MODELS / "skipgram").rows()] == [
        ("oil", "fuel", "coordinated", 4),
        ("war", "armed conflict", "alias", 2),
    ]


def test_the_card_gives_corpus_settings_and_the_models_own_scores():
    run_stage(Settings(**MODELS), "package")
    for fact in (
        "| tokens | 34,567 |",
        "Wikipedia contributors",
        "| skipgram.epochs | 7 |",
        "| men | MEN | test | Spearman | 41.3 | 30.0 to 50.0 | 8/10 |",
        "rg was not run",
    ):
        assert fact in card("skipgram")
    assert "| Spearman | n/a |  | 0/10 |" in card("fct-lm")


def test_the_card_keeps_locations_to_itself():
    sources = ["/home/someone/notes/", "https://user:secret@files.example/a/news.jsonl?token=secret/x"]
    run_stage(Settings(**MODELS, corpus={"sources": sources}), "package")
    assert "Sources: notes, news.jsonl\n" in card("skipgram")
    assert not any(word in card("skipgram") for word in ("someone", "secret", "Wikipedia"))
