import shutil

import numpy as np
import pytest
import torch

import phrasemill
from phrasemill.model.folder import read_model
from phrasemill.settings import Settings
from phrasemill.settings.training import CphraseSettings, TrainingSettings, TreeFctSettings
from phrasemill.text.tree_features import TreeFeatures, frequency_bands
from phrasemill.training.batches.tensor_step import Weighting, block_gradients
from phrasemill.training.loop import fit
from phrasemill.training.models.cphrase import Cphrase
from phrasemill.training.models.tree_fct import TreeFct
from phrasemill.workspace.running import run_stage

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"))


def build(corpus, training=None, **own):
    vocabulary = corpus.vocabulary
    features = TreeFeatures(np.arange(len(vocabulary)) % 5, frequency_bands(vocabulary.counts), 5)
    return TreeFct(vocabulary, TreeFctSettings(**own), training or TrainingSettings(dimension=37), features)


def randomised(corpus):
    model = build(corpus, subsample=0.02, window=3, learning_rate=1)
    model.largest_step = float("inf")
    torch.manual_seed(0)
    for table in model.parameters():
        table.detach().normal_(0, 0.4)
    return model, model.blocks(next(corpus.shards.tables()).slice(0, 12), np.random.default_rng(0))


def descent(model, blocks, numbers):
    loss = sum(model.loss(blocks.block(number)) for number in numbers)
    return loss.item(), [-gradient for gradient in torch.autograd.grad(loss, list(model.parameters()))]


@pytest.mark.parametrize("number", range(4))
def test_the_compiled_step_is_autograds(corpus, number):
    model, blocks = randomised(corpus)
    loss, expected = descent(model, blocks, [number])
    inputs, outputs, gradient = model.input.clone(), model.output.clone(), torch.zeros(model.features.count)
    outcome = model.step_words(blocks, slice(number, number + 1), 0, gradient)
    assert outcome.loss == pytest.approx(loss, rel=1e-4)
    found = [model.input - inputs, model.output - outputs, gradient]
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=2e-3)
    assert number == 1 or gradient.abs().max() > 0.1  # the second sentence is one word


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_the_tensor_step_is_autograds(corpus, device):
    model, blocks = randomised(corpus)
    loss, expected = descent(model, blocks, range(4))
    inputs, outputs, weights = (table.detach().to(device) for table in model.parameters())
    weighting = Weighting(model.features, weights, torch.zeros_like(weights))
    found = block_gradients(inputs, outputs, blocks, slice(0, 4), 10, weighting)
    assert found.loss == pytest.approx(loss, rel=1e-4)
    summed = [torch.zeros_like(inputs).index_add(0, *found[at : at + 2]) for at in (0, 2)]
    torch.testing.assert_close(
        [*summed, weighting.gradient], expected, rtol=1e-3, atol=2e-3, check_device=False
    )


def test_without_learned_weights_it_trains_as_cphrase(corpus):
    training, own = TrainingSettings(dimension=16), {"subsample": 0.01, "learning_rate": 0.01}
    plain = Cphrase(corpus.vocabulary, CphraseSettings(**own), training)
    tree = build(corpus, training, weight_rate=0, **own)
    for model in (plain, tree):
        fit(model, corpus.shards, 1, training, "")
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
    np.testing.assert_allclose(tensors["tree_weights"], 0.3 * tensors["trained_tree_weights"], rtol=1e-6)
