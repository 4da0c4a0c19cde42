import numpy as np
import pytest
import torch

from phrasemill import Model, Phrase
from phrasemill.model.folder import SavedModel
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.training.loop import fit
from phrasemill.training.models.fct import Fct, ScaledSum
from phrasemill.training.saving import as_array

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"))


def build(corpus, kind, **options):
    size, rng = len(corpus.vocabulary), np.random.default_rng(0)
    tensors = {name: rng.normal(0, 0.3, (size, 37)).astype(np.float32) for name in ("input", "output")}
    start = SavedModel("start", "additive", corpus.vocabulary, tensors, {})
    return kind(start, np.arange(size) % 5, corpus.phrases, FctSettings(), TrainingSettings(**options))


def phrase_batch(corpus, model, number):
    examples = model.examples(next(corpus.phrases.tables()).slice(number, 1), np.random.default_rng(0))
    return examples.batch(slice(0, 1), model.noise, 15)


@pytest.mark.parametrize("kind", [Fct, ScaledSum])
@pytest.mark.parametrize("number", [0, 1, 30])
def test_the_compiled_step_is_autograds(corpus, kind, number):
    model = build(corpus, kind)
    torch.manual_seed(0)
    model.feature_weights.detach().normal_(0, 0.1)
    batch = phrase_batch(corpus, model, number)
    loss = model.loss(batch)
    gradients = torch.autograd.grad(loss, list(model.parameters()), allow_unused=True, materialize_grads=True)
    expected = [
        table.detach() - 0.5 * grad.to_dense()
        for table, grad in zip(model.parameters(), gradients, strict=True)
    ]
    assert model.learn(batch, 0.5).loss == pytest.approx(loss.item(), rel=1e-4)
    torch.testing.assert_close(
        [table.detach() for table in model.parameters()], expected, rtol=1e-3, atol=1e-4
    )


def test_the_loss_scores_the_vector_that_encode_gives(corpus):
    model = build(corpus, Fct)
    model.feature_weights.detach().normal_(0, 0.1)
    tensors = {name: as_array(table) for name, table in model.named_parameters()}
    tensors |= {
        "bias": tensors["bias"][0],
        "feature_keys": model.feature_keys,
        "clusters": np.int32(model.clusters),
    }
    saved = Model(SavedModel("fct", "fct", corpus.vocabulary, tensors, {}))
    (vector,) = saved.encode([Phrase(["the", "zzq", "car"], ["DT", "JJ", "NN"], 2)])

    batch = phrase_batch(corpus, model, 0)
    scores = tensors["output"][batch.candidates] @ vector
    assert model.loss(batch).item() == pytest.approx(
        (np.log(np.exp(scores).sum(axis=1)) - scores[:, 0]).sum(), rel=1e-4
    )


def test_noise_is_never_the_true_word(corpus):
    candidates = phrase_batch(corpus, build(corpus, Fct), 1).candidates
    assert candidates.shape[1] == 16
    assert (candidates[:, 1:] != candidates[:, :1]).all()


@pytest.mark.parametrize("kind", [Fct, ScaledSum])
@pytest.mark.parametrize("options", [{}, {"step_blocks": 256}], ids=str)
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_training_lowers_the_loss(corpus, kind, options, device):
    model = build(corpus, kind, device=device, **options)
    curve = fit(model, corpus.phrases, 4, TrainingSettings(device=device, **options), "fct").points()
    assert curve[-1][1] < curve[0][1] - 0.1
    assert (len(model.bias.unique()) == 1) == (kind is ScaledSum)
