from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from phrasemill.datasets.manifests import Dataset, Manifest, Shard
from phrasemill.model.folder import SavedModel
from phrasemill.model.model import Model
from phrasemill.model.queries import Phrase
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.text import features
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.warm_start import WarmStart
from tests.model.toy import DIMENSION, tensors_of, words_and_vectors

VOCABULARY, VECTORS = words_and_vectors()
ANCESTOR = SavedModel("fct", "fct", VOCABULARY, tensors_of("fct", VOCABULARY, VECTORS), {})


def keys_of(phrases, vocabulary, clusters):
    words = vocabulary.codes([word for phrase in phrases for word in phrase])
    tags = features.tag_codes(vocabulary.tags[word] for word in words)
    offsets, heads = np.cumsum([0, *map(len, phrases)]), np.zeros(len(phrases), int)
    keys = features.feature_keys(features.Phrases(words, tags, offsets, heads), clusters)
    return np.setdiff1d(keys, [features.ABSENT])


def test_fct_composes_as_before_in_a_vocabulary_that_grew_and_changed_order():
    phrases = [["cost", "of", "fuel"], ["war", "and", "oil"], ["the", "red", "car"]]
    keys = keys_of(phrases, VOCABULARY, ANCESTOR.tensors["clusters"])
    weights = np.random.default_rng(0).standard_normal((len(keys), DIMENSION)).astype(np.float32)
    learned = {"feature_keys": keys, "feature_weights": weights, "other": np.full((3, 2), 7, np.float32)}
    old = replace(ANCESTOR, tensors={**ANCESTOR.tensors, **learned})

    words = ["pump", *(word for word in reversed(VOCABULARY.words) if word != "and")]
    rows = VOCABULARY.codes(words)
    vocabulary = Vocabulary(words, np.ones(len(words), np.int64), [VOCABULARY.tags[row] for row in rows])
    clusters, model = old.tensors["clusters"][rows], nn.Module()
    model.feature_keys = keys_of([*phrases[::2], ["pump", "of", "ice"]], vocabulary, clusters)
    sizes = {"input": len(words), "output": len(words), "feature_weights": len(model.feature_keys), "bias": 1}
    for name, size in sizes.items():
        setattr(model, name, nn.Parameter(torch.zeros(size, DIMENSION)))
    model.other = nn.Parameter(torch.zeros(3, 2))
    WarmStart(old, frozenset(), WarmStartSettings()).carry_into(model, vocabulary)

    tensors = {name: table.detach().numpy() for name, table in model.named_parameters()}
    tensors |= {"bias": tensors["bias"][0], "feature_keys": model.feature_keys, "clusters": clusters}
    new = Model(SavedModel("fct", "fct", vocabulary, tensors, {}))
    queries = [Phrase(own, [VOCABULARY.tags[VOCABULARY.index[w]] for w in own], 0) for own in phrases[::2]]
    np.testing.assert_allclose(new.encode(queries), Model(old).encode(queries), rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(tensors["output"][1:], old.tensors["output"][rows[1:]])
    assert not tensors["input"][0].any()
    assert (tensors["other"] == 7).all()


def test_a_phrase_models_words_follow_the_word_model():
    after = Vocabulary(["car", "war", "pump"], np.ones(3, np.int64), ["NN"] * 3)
    tables = {name: 2 + ANCESTOR.tensors[name][VOCABULARY.codes(after.words)] for name in ("input", "output")}
    tuned = replace(ANCESTOR, tensors={"input": 3 * VECTORS, "output": VECTORS})
    warm = WarmStart(tuned, frozenset(), WarmStartSettings())
    moved = warm.moved_like(ANCESTOR, SavedModel("", "additive", after, tables, {})).ancestor.tensors
    gain = 2 * np.isin(VOCABULARY.words, after.words)[:, None]
    np.testing.assert_allclose(moved["input"], 3 * VECTORS + gain, atol=1e-5)
    np.testing.assert_allclose(moved["output"], VECTORS + gain, atol=1e-5)


def lessons(old, new, replay, epochs=3):
    names = [f"old{number}" for number in range(old)] + [f"new{number}" for number in range(new)]
    shards = [Shard(file=name, rows=2, counts={"words": 10}) for name in names]
    data = Dataset(Path(), Manifest(format="", version=1, counts={}, dropped={}, details={}, shards=shards))
    warm = WarmStart(ANCESTOR, frozenset(names[:old]), WarmStartSettings(replay=replay))
    manifest = warm.lessons(data, epochs, seed=1).manifest
    assert manifest.counts["words"] == 10 * len(manifest.shards)
    return Counter(shard.file for shard in manifest.shards)


@pytest.mark.parametrize(
    ("old", "new", "replay", "times"),
    [(40, 2, 1.5, [1] * 9), (40, 2, 0, []), (2, 9, 1, [3, 3]), (0, 2, 1, []), (9, 0, 1, [1])],
)
def test_each_pass_has_every_new_shard_and_other_old_ones(old, new, replay, times):
    seen = lessons(old, new, replay)
    assert [seen[f"new{number}"] for number in range(new)] == [3] * new
    assert [count for name, count in seen.items() if name.startswith("old")] == times


def test_the_replayed_sample_repeats_but_differs_from_week_to_week():
    assert lessons(40, 2, 1) == lessons(40, 2, 1)
    assert len(lessons(40, 2, 1).keys() & lessons(41, 2, 1).keys()) < 2 + 4


def test_a_word_keeps_more_of_its_training_the_more_its_count_changed():
    def vocabulary(**counts):
        return Vocabulary([*counts], np.array([*counts.values()]), ["NN"] * len(counts))

    tensors = {"input": np.ones((4, 2), np.float32), "other": np.ones((3, 2), np.float32)}
    old = SavedModel("", "additive", vocabulary(same=100, more=90, less=120, doubled=40), tensors, {})
    model = nn.ParameterDict({"input": torch.full((5, 2), 11.0), "other": torch.full((3, 2), 11.0)})
    now = vocabulary(new=10, doubled=90, less=100, more=100, same=100)
    WarmStart(old, frozenset(), WarmStartSettings(gain=2)).temper(model, now)
    assert model["input"][:, 0].tolist() == pytest.approx([11, 11, 5, 3, 1])
    assert model["other"].flatten().tolist() == pytest.approx([1 + 10 * 2 * 90 / 400] * 6)
