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


def replayed(old, new, replay, epochs=3):
    names = [f"old{number}" for number in range(old)] + [f"new{number}" for number in range(new)]
    shards = [Shard(file=name, rows=2, counts={"words": 10}) for name in names]
    data = Dataset(Path(), Manifest(format="", version=1, counts={}, dropped={}, details={}, shards=shards))
    warm = WarmStart(ANCESTOR, frozenset(names[:old]), WarmStartSettings(replay=replay))
    manifest = warm.with_replay(data, epochs, seed=1).manifest
    assert manifest.counts["words"] == 10 * len(manifest.shards)
    return Counter(shard.file for shard in manifest.shards)


@pytest.mark.parametrize(
    ("old", "new", "replay", "times"),
    [(40, 2, 1.5, [1] * 9), (40, 2, 0, []), (2, 9, 1, [3, 3]), (0, 2, 1, []), (9, 0, 1, [1])],
)
def test_each_pass_has_every_new_shard_and_other_old_ones(old, new, replay, times):
    seen = replayed(old, new, replay)
    assert [seen[f"new{number}"] for number in range(new)] == [3] * new
    assert [count for name, count in seen.items() if name.startswith("old")] == times


def test_the_replayed_sample_repeats_but_differs_from_week_to_week():
    assert replayed(40, 2, 1) == replayed(40, 2, 1)
    assert len(replayed(40, 2, 1).keys() & replayed(41, 2, 1).keys()) < 2 + 4


def counted(**counts):
    return Vocabulary([*counts], np.array([*counts.values()]), ["NN"] * len(counts))


def test_a_word_keeps_more_of_its_training_the_more_its_count_changed():
    tensors = {"output": np.ones((4, 2), np.float32), "other": np.ones((3, 2), np.float32)}
    old = SavedModel("", "additive", counted(same=100, more=90, less=120, doubled=40), tensors, {})
    model = nn.ParameterDict({"output": torch.full((5, 2), 11.0), "other": torch.full((3, 2), 11.0)})
    now = counted(new=10, doubled=90, less=100, more=100, same=100)
    WarmStart(old, frozenset(), WarmStartSettings(gain=2)).limit_moves(model, now)
    assert model["output"][:, 0].tolist() == pytest.approx([11, 11, 5, 3, 1])
    assert model["other"].flatten().tolist() == pytest.approx([1 + 10 * 2 * 90 / 400] * 6)


def test_a_move_is_damped_only_along_axes_that_outweigh_the_rest():
    # 200 words lie on the first axis, and one on each of the others.
    vectors = np.eye(4, dtype=np.float32)[[0] * 200 + [1, 2, 3]]
    words = [f"w{number}" for number in range(len(vectors))]
    old = SavedModel("", "additive", counted(**dict.fromkeys(words, 10)), {"input": vectors}, {})
    model = nn.ParameterDict({"input": torch.from_numpy(vectors + 1)})
    WarmStart(old, frozenset(), WarmStartSettings()).limit_moves(model, counted(**dict.fromkeys(words, 20)))
    moves = model["input"].detach().numpy() - vectors
    np.testing.assert_allclose(moves, [[0.5 * 50 / 200, 0.5, 0.5, 0.5]] * len(words), atol=1e-6)


def test_finished_vectors_move_only_as_far_as_their_counts_have():
    tensors = {"input": np.ones((3, 2), np.float32)}
    old = SavedModel("", "additive", counted(same=100, gone=95, more=90), tensors, {})
    served = np.full((3, 2), 11, np.float32)
    WarmStart(old, frozenset(), WarmStartSettings()).limit_served_moves(
        served, counted(new=5, more=100, same=100)
    )
    assert served[:, 0].tolist() == pytest.approx([11, 2, 1])
