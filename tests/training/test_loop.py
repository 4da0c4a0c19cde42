import shutil

import numpy as np
import pytest
from scipy.stats import chisquare

import phrasemill
from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.kernels.word_trainers import CompiledWordTrainer
from phrasemill.training.loop import LossCurve, Outcome
from phrasemill.training.sampling import NoiseSampler, Subsampler
from phrasemill.workspace.running import run_stage


@pytest.fixture
def train(corpus, tmp_path, monkeypatch):
    shutil.copytree(corpus.folder / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)

    def train(name, training=None, **own):
        values = {
            "training": {"dimension": 8} | (training or {}),
            name: {"epochs": 1, "subsample": 0, "learning_rate": 0.02} | own,
        }
        run_stage(Settings.model_validate(values), "train-control" if "random" in name else "train", name)
        return phrasemill.load(f"data/weights/{name}")

    return train


@pytest.mark.parametrize(
    ("training", "own", "setting"),
    [
        ({}, {"learning_rate": 1e30}, "cphrase.learning_rate"),
        ({"step_blocks": 8, "adagrad_rate": 3e38}, {}, "training.adagrad_rate"),
    ],
)
def test_divergence_stops_at_once_and_writes_no_model(train, tmp_path, training, own, setting):
    with pytest.raises(PhrasemillError, match=rf"finite at step \d, .* lower {setting}"):
        train("cphrase", training, **own)
    assert not (tmp_path / "data/weights").exists()


def test_a_runaway_that_stays_finite_writes_no_model(train, tmp_path, monkeypatch):
    def train_with(mean_loss, predictions):
        monkeypatch.setattr(
            CompiledWordTrainer, "step", lambda *_: Outcome(mean_loss * predictions, predictions, 1)
        )
        train("skipgram")

    with pytest.raises(PhrasemillError, match=r"loss rose above 15\.2, .* lower skipgram\.learning_rate"):
        train_with(16, 2000)  # with 10 negatives, an untrained model's is 11 ln 2
    assert not (tmp_path / "data/weights").exists()
    train_with(15, 2000)
    train_with(100, 3)


def test_the_seed_decides_the_weights(train):
    first, again, other = (np.array(train("cphrase", {"seed": seed}).word_vectors) for seed in (7, 7, 8))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_a_huge_loss_total_still_grows_and_is_reported_as_a_mean():
    curve = LossCurve(epochs=1)
    curve.add(0, np.float32(2**27), np.float32(2**26))
    for _ in range(1000):
        curve.add(0, np.float32(1), np.float32(0.25))
    assert curve.points() == [(0.01, (2**27 + 1000) / (2**26 + 250))]


@pytest.mark.parametrize("name", ["skipgram", "cbow", "cphrase"])
@pytest.mark.parametrize("step_blocks", [0, 64])
def test_initial_vectors_are_built_on_and_extend_the_vocabulary(train, tmp_path, corpus, name, step_blocks):
    (tmp_path / "start.txt").write_text("Car 3 0 0 0\nlorry 3 0.1 0 0\ngem 0 3 0 0\n")
    model = train(
        name, {"dimension": 4, "initial_vectors": "start.txt", "step_blocks": step_blocks}, epochs=3
    )
    assert list(model.vocabulary.words) == [*corpus.vocabulary.words, "lorry"]
    assert model.encode("lorry").ravel().tolist() == pytest.approx([3, 0.1, 0, 0])
    assert model.similarity("car", "lorry") > model.similarity("gem", "lorry") + 0.5
    assert model.encode("car").ravel().tolist() != [3, 0, 0, 0]


def test_words_that_the_initial_vectors_lack_start_near_zero(train, tmp_path):
    (tmp_path / "start.txt").write_text("car 3 0 0 0\n")
    model = train("skipgram", {"dimension": 4, "initial_vectors": "start.txt"}, learning_rate=1e-9)
    assert np.linalg.norm(model.encode(["car", "gem"]), axis=1) == pytest.approx([3, 0], abs=0.01)


def counted(*counts):
    return Vocabulary(list(map(str, counts)), np.array(counts), [""] * len(counts))


def test_noise_follows_counts_to_the_power_three_quarters():
    drawn = NoiseSampler(counted(625, 256, 81, 16, 1, 0)).draw(2_250_000, np.random.default_rng(0))
    assert chisquare(np.bincount(drawn), np.array([125, 64, 27, 8, 1]) * 10_000).pvalue > 0.01


def test_subsampling_follows_word2vec():
    words = np.repeat(np.int32([0, 1, 2, -1]), 50_000)
    kept = Subsampler(counted(900, 90, 10), 0.01).survivors(words, np.random.default_rng(0))
    shares = np.bincount(kept // 50_000, minlength=4) / 50_000
    assert shares == pytest.approx([(90**0.5 + 1) / 90, 4 / 9, 1, 0], abs=0.01)
