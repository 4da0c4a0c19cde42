"""The peers and the yardstick, from training shards to the report."""

import csv
import json
import shutil
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tokenizers import BertWordPieceTokenizer

from phrasemill.cli import fingerprint
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.benchmark_store import read_benchmarks, write_benchmarks
from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.evaluation.peer_checks import yardstick_fingerprint
from phrasemill.model.folder import SavedModel, read_model, save_model
from phrasemill.model.model import Model, load
from phrasemill.model.sif import with_sif
from phrasemill.pipeline.stages.shards import build_shards
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.settings import Settings
from phrasemill.training import peers
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage
from tests.samples import TOPICS, topic_documents, write_parsed

OWN = {"subsample": 0, "epochs": 3}
SETTINGS = Settings(
    domain_models=[],
    vocabulary={"min_count": 2, "held_out": 0.2},
    training={"dimension": 16},
    gensim={"skipgram": OWN, "cbow": OWN, "fasttext": OWN | {"buckets": 50_000}},
)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, documents = tmp_path_factory.mktemp("peers"), topic_documents(90)
    for document in documents[:20]:
        document[0].tokens[2] = "5 kg"
    documents[0][0].tokens[1] = "zzqx"
    parsed = write_parsed(folder / "parsed", documents, shards=2)
    build_vocabulary(parsed, SETTINGS.vocabulary, folder / layout.VOCABULARY)
    shards = build_shards(
        parsed,
        folder / layout.VOCABULARY,
        SETTINGS.vocabulary.held_out,
        SETTINGS.trees,
        folder / layout.SHARDS,
    )
    vocabulary = read_vocabulary(folder / layout.VOCABULARY)
    peers.write_tokens(shards, vocabulary, folder / "tokens.txt")
    return SimpleNamespace(folder=folder, vocabulary=vocabulary, tokens=folder / "tokens.txt")


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    """Only the three files that a yardstick's folder needs."""
    from transformers import BertConfig, BertModel

    folder = tmp_path_factory.mktemp("bert")
    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = BertWordPieceTokenizer({piece: code for code, piece in enumerate(pieces)})
    tokenizer.enable_padding(length=128)  # as the published file has it
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": 8, "intermediate_size": 6, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    assert {path.name for path in folder.iterdir()} == {"config.json", "tokenizer.json", "model.safetensors"}
    return folder


def test_gensim_reads_exactly_our_training_tokens(corpus):
    counts = Counter(token.replace("\1", " ") for token in corpus.tokens.read_text().split())
    assert counts == dict(zip(corpus.vocabulary.words, corpus.vocabulary.counts, strict=True))
    assert "5 kg" in counts
    assert 50 < len(corpus.tokens.read_text().splitlines()) < 90, "a line for each document not held out"


@pytest.mark.parametrize("name", ["skipgram", "cbow", "fasttext"])
def test_a_peer_learns_the_topics_and_is_saved_as_a_model(corpus, monkeypatch, name):
    monkeypatch.chdir(corpus.folder)
    run_stage(SETTINGS, "train-peer", name)
    folder = layout.WEIGHTS / f"gensim-{name}"
    model, tensors = load(folder), read_model(folder).tensors
    assert model.vocabulary.words == corpus.vocabulary.words
    assert model.similarity("car", "truck") > model.similarity("car", "jewel") + 0.2
    cars, gems = ([model.vocabulary.index[word] for word in " ".join(own).split()] for own in TOPICS[:2])
    inputs, outputs = tensors["input"], tensors["output"]
    assert (inputs[cars] @ outputs[cars].T).mean() > (inputs[cars] @ outputs[gems].T).mean() + 1
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}


def test_a_diverging_peer_names_its_rate(corpus, monkeypatch, tmp_path):
    monkeypatch.chdir(
        shutil.copytree(corpus.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("weights"))
    )
    tensors = {"input": np.full((1, 1), np.inf)}
    monkeypatch.setattr(peers, "peer_tensors", lambda *_: tensors)
    with pytest.raises(PhrasemillError, match=r"lower gensim\.cbow\.learning_rate"):
        run_stage(SETTINGS, "train-peer", "cbow")
    assert not layout.WEIGHTS.exists()


def test_fasttext_gives_unknown_words_gensims_vectors_summed_and_with_sif(corpus):
    own, vocabulary = SETTINGS.gensim.fasttext, corpus.vocabulary
    gensim = peers.new_peer("fasttext", vocabulary, own, SETTINGS.training)
    before = gensim.wv.vectors_ngrams.copy()
    peers.train_peer(gensim, corpus.tokens, vocabulary)
    tensors = peers.peer_tensors(gensim, vocabulary)
    ours = Model(SavedModel("", "fasttext", vocabulary, tensors, {"gensim": own.model_dump()}))
    gensim.wv.vectors_ngrams[(gensim.wv.vectors_ngrams == before).all(axis=1)] = 0  # still random

    texts = ["Trucks", "the jewellery passed", "No. 5 automobiles, café", "car"]
    tokens = [
        ["trucks"],
        ["the", "jewellery", "passed"],
        ["no", ".", "5", "automobiles", ",", "café"],
        ["car"],
    ]
    np.testing.assert_allclose(ours.encode(texts), [gensim.wv[own].sum(axis=0) for own in tokens], atol=1e-5)
    assert ours.unknown_words("the jewellery") == ["jewellery"]
    assert Model(with_sif(ours.saved)).encode(texts)[0].any()


def test_a_yardsticks_folder_is_checked_and_watched(tmp_path):
    def digest(source):
        return yardstick_fingerprint(str(source))

    with pytest.raises(PhrasemillError, match="neither a folder nor a name"):
        digest(tmp_path / "absent")
    empty = digest(tmp_path)
    (tmp_path / "config.json").write_text("{}")
    assert digest(tmp_path) != empty


def test_a_missing_extra_stops_the_first_stage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(PhrasemillError, match=r"needs gensim.*\.\[peers\]"):
        fingerprint.run(Settings(peers=["cbow"]))
    assert not list(tmp_path.iterdir())


def test_the_report_tests_our_means_against_every_peer(
    tmp_path, monkeypatch, make_workspace, tiny_bert, capsys
):
    monkeypatch.chdir(tmp_path)
    settings = make_workspace(
        peers=["cbow"],
        yardsticks=["minilm"],
        minilm={"source": str(tiny_bert)},
        evaluation={"tasks": ["men", "rg", "an", "bird", "ppdb", "msrvid", "men-dev"]},
    )
    items, not_run = read_benchmarks(layout.BENCHMARKS)
    items |= {"bird": items["msrvid"], "ppdb": [Item((" ".join(i.texts), i.texts[0])) for i in items["men"]]}
    items["an"] = [Item(("wa", "wb", "wc", "wd"))]
    write_benchmarks(layout.BENCHMARKS, Benchmarks(items, not_run))
    twin = read_model(layout.WEIGHTS / "cbow")
    save_model(layout.WEIGHTS / "gensim-cbow", **vars(twin))
    run_stage(settings, "yardstick", "minilm")
    run_stage(settings, "variants")
    run_stage(settings, "evaluate")
    run_stage(settings, "report")

    metrics = json.loads(Path("results/metrics.json").read_text())
    assert metrics["gensim-cbow+sif"] == metrics["cbow+sif"] != metrics["cbow"]
    assert set(metrics["minilm"]) == set(metrics["cphrase"]) == set(metrics["cbow+sif"])
    ours = metrics["cphrase"]
    assert ours["phrase-mean"] == pytest.approx((ours["bird"] + ours["ppdb"]) / 2, abs=0.01)
    tests = list(csv.DictReader(Path("results/tables/peers.csv").read_text().splitlines()))
    peers = [f"gensim-cbow{way}" for way in ("", "+sif", "+finished", "+finished+sif")]
    assert [test["rival"] for test in tests] == [*peers, "minilm"] * 3
    for test in tests:
        mean = f"{test['tasks'][:-1]}-mean"
        assert float(test["difference"]) == pytest.approx(ours[mean] - metrics[test["rival"]][mean], abs=0.02)
        assert test["significant"] == "yes"
    assert "minilm" not in Path("results/tables/significance.csv").read_text()
    assert "minilm" in Path("results/tables/encoding-cost.csv").read_text()
    assert "\nminilm* " in capsys.readouterr().out
    summary = Path("results/tables/summary.md").read_text()
    assert "Left out, as not run or with too few scores: rg, an." in summary
