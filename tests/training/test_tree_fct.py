import shutil

import numpy as np
import pytest
import torch

import phrasemill
from phrasemill.model.folder import read_model
from phrasemill.settings import Settings
from phrasemill.settings.training import CphraseSettings, TrainingSettings, TreeFctSettings
from phrasemill.text.tree_features import TreeFeatures, frequency_bands
from phrasemill.training.models.cphrase import Cphrase
from phrasemill.training.models.tree_fct import TreeFct
from phrasemill.training.trainers import train, trainer_for
from phrasemill.workspace.running import run_stage
from tests.training.test_word_models import CUDA, assert_padding_changes_nothing, descent


def build(corpus, training=None, **own):
    vocabulary = corpus.vocabulary
    features = TreeFeatures(np.arange(len(vocabulary)) % 5, frequency_bands(vocabulary.counts), 5)
    return TreeFct(vocabulary, TreeFctSettings(**own), training or TrainingSettings(dimension=37), features)


def randomised(corpus):
    model = build(corpus, subsample=0.02, window=3, learning_rate=1)
    torch.manual_seed(0)
    for table in model.parameters():
        table.detach().normal_(0, 0.4)
    return model, model.blocks(next(corpus.shards.tables()).slice(0, 12), np.random.default_rng(0))


@pytest.mark.parametrize("number", range(4))
def test_the_compiled_step_is_autograds(corpus, number):
    (model, blocks), part = randomised(corpus), slice(number, number + 1)
    loss, _, expected = descent(model, blocks, part)
    inputs, outputs, trainer = (
        model.input.clone(),
        model.output.clone(),
        trainer_for(model, TrainingSettings()),
    )
    trainer.words.largest_step = float("inf")
    outcome, gradient = trainer.step_words(blocks, part, 0)
    assert outcome.loss == pytest.approx(loss, rel=1e-4)
    found = [model.input - inputs, model.output - outputs, gradient]
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=2e-3)
    assert number == 1 or gradient.abs().max() > 0.1  # the second sentence is one word


def test_both_trainers_move_the_feature_weights_alike(corpus):
    def moved(step_blocks):
        model, blocks = randomised(corpus)
        before = model.composition.tree_weights.clone()
        trainer_for(model, TrainingSettings(step_blocks=step_blocks)).step(blocks, slice(0, 1), 0.5)
        return model.composition.tree_weights - before

    assert moved(1).abs().max() > 0.001
    torch.testing.assert_close(moved(1), moved(2), rtol=1e-2, atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_a_padded_batch_is_the_sum_of_its_blocks(corpus, device):
    model, blocks = randomised(corpus)
    assert_padding_changes_nothing(model, blocks, len(blocks), device)


def test_without_learned_weights_it_trains_as_cphrase(corpus):
    training, own = TrainingSettings(dimension=16), {"subsample": 0.01, "learning_rate": 0.01}
    plain = Cphrase(corpus.vocabulary, CphraseSettings(**own), training)
    tree = build(corpus, training, weight_rate=0, **own)
    for model in (plain, tree):
        train(model, corpus.shards, 1, training, "")
    assert plain.input.abs().max() > 0.1
    torch.testing.assert_close(tree.input, plain.input, rtol=0, atol=1e-3)


@pytest.mark.parametrize(("tokens", "passes"), [(0, 10), (2_000_000, 10), (200_000_000, 3), (10**10, 1)])
def test_a_larger_corpus_gets_fewer_passes_unless_they_are_set(tokens, passes):
    assert TreeFctSettings().sized_for(tokens).epochs == passes
    assert TreeFctSettings(epochs=7).sized_for(tokens).epochs == 7


@pytest.mark.parametrize("step_blocks", [1, 64])
def test_the_stage_learns_topics_and_weights(corpus, tmp_path, monkeypatch, step_blocks):
    shutil.copytree(corpus.folder / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    own, training = {"subsample": 0.01, "epochs": 12}, {"dimension": 16, "step_blocks": step_blocks}
    values = {"training": training, "skipgram": own, "tree_fct": own, "clusters": {"count": 4}}
    # A few topics hold nearly all the variance here, so whitening would lengthen the vector of "the".
    settings = Settings.model_validate(values | {"finishing": {"whitening": 0}})
    run_stage(settings, "train", "skipgram")
    run_stage(settings, "clusters")
    run_stage(settings, "train-tree", "tree-fct")

    model = phrasemill.load("data/weights/tree-fct")
    assert model.similarity("the rusty car", "truck") > model.similarity("the rusty car", "diamond") + 0.3
    assert model.explain("the truck")[0].share < 0.1
    assert model.explain("the truck")[0].weight != pytest.approx(
        model.explain("truck the")[1].weight, abs=0.01
    )
    tensors = read_model(tmp_path / "data/weights/tree-fct").tensors
    run_stage(settings.model_copy(update={"word_models": ["skipgram"]}), "variants")
    unfinished = phrasemill.load("data/variants/tree-fct+unfinished")
    learned = unfinished.saved.tensors["tree_weights"]
    np.testing.assert_allclose(learned, 0.3 * tensors["trained_tree_weights"], rtol=1e-6)
    np.testing.assert_array_equal(unfinished.word_vectors, tensors["trained_input"])
    served, plain = (
        np.log([word.weight for word in one.explain("rusty car truck")]) for one in (model, unfinished)
    )
    np.testing.assert_allclose(np.diff(served - plain), [-0.2, 0], atol=1e-5)
