import math

import numpy as np
import pytest

from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation.perplexity import measure_perplexity
from phrasemill.model.folder import save_model
from phrasemill.pipeline.stages.phrases import build_phrases
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.settings import Settings
from tests.samples import topic_documents, write_parsed


def measure(folder, held_out):
    settings = Settings.model_validate({"vocabulary": {"held_out": held_out}})
    parsed = write_parsed(folder / "parsed", topic_documents(30), shards=2)
    build_vocabulary(parsed, settings.vocabulary, folder / "vocabulary")
    phrases = build_phrases(
        parsed, folder / "vocabulary", settings.vocabulary.held_out, settings.phrases, folder / "phrases"
    )
    vocabulary, rng = read_vocabulary(folder / "vocabulary"), np.random.default_rng(0)
    tensors = {name: np.float32(rng.normal(0, 0.5, (len(vocabulary), 4))) for name in ("input", "output")}
    save_model(folder / "sum", name="sum", kind="additive", vocabulary=vocabulary, tensors=tensors, info={})
    return measure_perplexity(phrases, {"sum": folder / "sum"}), phrases, vocabulary, tensors


def test_perplexity_is_that_of_the_full_softmax_on_held_out_phrases(tmp_path):
    found, phrases, vocabulary, tensors = measure(tmp_path, 0.2)
    model, unigram = [], []
    for row in phrases.read().to_pylist():
        weights = vocabulary.counts**0.75 * np.exp(
            tensors["output"] @ tensors["input"][row["words"]].sum(axis=0)
        )
        for context in row["context"] if row["held_out"] else []:
            model.append(math.log(weights[context] / weights.sum()))
            unigram.append(math.log(vocabulary.counts[context] / vocabulary.counts.sum()))
    assert found["contexts"] == len(model)
    scored = {row["doc_id"] for row in phrases.read().to_pylist() if row["held_out"]}
    assert found["documents"] - found["near_duplicates"] == len(scored)
    assert found["rows"]["sum"]["perplexity"] == pytest.approx(math.exp(-np.mean(model)), rel=1e-4)
    assert found["rows"]["unigram"]["perplexity"] == pytest.approx(math.exp(-np.mean(unigram)), rel=1e-4)


def test_without_held_out_documents_there_is_a_reason_and_no_score(tmp_path):
    found, *_ = measure(tmp_path, 0)
    assert found["rows"] == {}
    assert "vocabulary.held_out" in found["not_run"]
