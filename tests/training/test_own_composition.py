import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_model
from phrasemill.settings import Settings
from phrasemill.text.features import Phrases
from phrasemill.training import checkpoints
from phrasemill.training.models.composition import encode_phrases
from phrasemill.training.models.cphrase import Mean
from phrasemill.training.own.objectives import train_under_cphrase, train_under_fct
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage

OWN = {"epochs": 2, "subsample": 0.01}
SETTINGS = Settings.model_validate(
    {
        "training": {"dimension": 8, "step_blocks": 64},
        "skipgram": OWN,
        "cphrase": OWN,
        "clusters": {"count": 3},
    }
)
OBJECTIVES = [(train_under_cphrase, SETTINGS.cphrase), (train_under_fct, SETTINGS.fct)]


class MaxPool(nn.Module):
    def forward(self, vectors, phrases):
        return vectors.masked_fill(~phrases.known[..., None], -torch.inf).amax(dim=1)


class Gated(nn.Module):
    """It has dense and sparse gradients, random first weights and dropout."""

    def __init__(self):
        super().__init__()
        self.gates, self.mix, self.dropout = (
            nn.Embedding(64, 8, sparse=True),
            nn.Linear(8, 8),
            nn.Dropout(0.1),
        )

    def forward(self, vectors, phrases):
        return self.mix(self.dropout(vectors * self.gates(phrases.tags).sigmoid()).sum(dim=1))


class Witness(nn.Module):
    def forward(self, vectors, phrases):
        rows = torch.arange(len(vectors))
        seen = (
            phrases.lengths,
            phrases.tags[rows, phrases.heads],
            phrases.tags.sum(1),
            phrases.clusters.amax(1),
        )
        return torch.stack(seen, dim=1)


@pytest.fixture
def _workspace(corpus, tmp_path, monkeypatch):
    shutil.copytree(corpus.folder / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    run_stage(SETTINGS, "train", "skipgram")
    run_stage(SETTINGS, "clusters")


@settings(max_examples=30)
@given(st.lists(st.lists(st.integers(-1, 5), max_size=11), min_size=1, max_size=12))
def test_a_module_sees_each_phrase_as_it_is_whatever_lies_beside_it(texts):
    table, clusters = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32), np.arange(6) + 10
    words, lengths = np.array([word for text in texts for word in text], int), np.array([*map(len, texts)])
    phrases = Phrases(words, words + 2, np.r_[0, lengths.cumsum()], lengths // 2)
    pooled, seen = (encode_phrases(module, table, clusters, phrases) for module in (MaxPool(), Witness()))
    for text, vector, witnessed in zip(texts, pooled, seen, strict=True):
        known = [word for word in text if word >= 0]
        assert vector.tolist() == (table[known].max(axis=0).tolist() if known else [0] * 4)
        told = (
            len(text) > 1
            and known
            and [len(text), text[len(text) // 2] + 2, sum(text) + 2 * len(text), max(text) + 10]
        )
        assert witnessed.tolist() == (told or vector.tolist())


@pytest.mark.usefixtures("_workspace")
def test_the_mean_as_a_users_module_is_cphrase():
    run_stage(SETTINGS, "train", "cphrase")
    trained = train_under_cphrase(Mean, "mine", SETTINGS.cphrase, SETTINGS.training)
    assert np.array_equal(trained.tensors["input"], read_model(layout.WEIGHTS / "cphrase").tensors["input"])


@pytest.mark.usefixtures("_workspace")
@pytest.mark.parametrize(("train", "own"), OBJECTIVES)
@pytest.mark.parametrize("module", [MaxPool, Gated])
def test_a_module_learns_under_either_objective(train, own, module):
    training = SETTINGS.training.model_copy(update={"step_blocks": 0})
    trained = train(module, "mine", own, training)
    losses = [loss for _, loss in trained.curve.points()]
    assert np.mean(losses[-5:]) < np.mean(losses[:3]) - 0.05
    torch.manual_seed(training.seed)
    untrained = module().state_dict()
    assert set(trained.tensors) == {
        "input",
        "output",
        "clusters",
        *(f"composition.{key}" for key in untrained),
    }
    assert all(not np.allclose(trained.tensors[f"composition.{key}"], untrained[key]) for key in untrained)


@pytest.mark.usefixtures("_workspace")
@pytest.mark.parametrize(("identity", "said"), [("", "resuming at 50%"), ("edited", "starting afresh")])
def test_a_module_resumes_exactly_unless_it_has_changed(monkeypatch, capsys, identity, said):
    arguments, save = (Gated, "mine", SETTINGS.cphrase, SETTINGS.training), checkpoints.Checkpoint.save
    unbroken = train_under_cphrase(*arguments)

    def save_and_stop(checkpoint, position):
        save(checkpoint, position)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setenv("PHRASEMILL_CHECKPOINT_SECONDS", "0")
        patch.setattr(checkpoints.Checkpoint, "save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            train_under_cphrase(*arguments)
    np.testing.assert_equal(train_under_cphrase(*arguments, identity=identity).tensors, unbroken.tensors)
    assert said in capsys.readouterr().err


def test_a_wrong_shape_is_explained():
    class Unpooled(nn.Module):
        def forward(self, vectors, phrases):
            return vectors

    phrases = Phrases(np.arange(2), np.arange(2), np.array([0, 2]), np.array([1]))
    with pytest.raises(PhrasemillError, match=r"Unpooled.forward: .* gave \[1, 2, 4\].* here \[1, 4\]"):
        encode_phrases(Unpooled(), np.ones((2, 4), np.float32), np.arange(2), phrases)
