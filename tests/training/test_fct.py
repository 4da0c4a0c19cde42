import numpy as np
import pytest
import torch

from phrasemill import Model, Phrase
from phrasemill.model.folder import SavedModel
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.training.models.fct import Fct, HierarchicalFct, HierarchicalSum, ScaledSum
from phrasemill.training.saving import as_array
from phrasemill.training.trainers import train, trainer_for
from tests.training.test_word_models import CUDA, descent

KINDS = [Fct, ScaledSum, HierarchicalFct, HierarchicalSum]


def build(corpus, kind, **options):
    size, rng = len(corpus.vocabulary), np.random.default_rng(0)
    tensors = {name: rng.normal(0, 0.3, (size, 37)).astype(np.float32) for name in ("input", "output")}
    start = SavedModel("start", "additive", corpus.vocabulary, tensors, {})
    return kind(start, np.arange(size) % 5, corpus.phrases, FctSettings(), TrainingSettings(**options))


def randomised(corpus, kind):
    model = build(corpus, kind)
    torch.manual_seed(0)
    for table in (model.composition.feature_weights, model.output):
        table.detach().normal_(0, 0.1)
    return model


def examples_of(corpus, source, first, count=1):
    """Made anew, they draw the same noise."""
    return source.examples(next(corpus.phrases.tables()).slice(first, count), np.random.default_rng(0))


def phrase_batch(corpus, model, number):
    return next(model.batches(examples_of(corpus, model, number), slice(0, 1)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("number", [0, 1, 30])
def test_the_compiled_step_is_autograds(corpus, kind, number):
    model = randomised(corpus, kind)
    loss, _, steps = descent(model, examples_of(corpus, model, number), slice(0, 1))
    expected = [table.detach() + 0.5 * step for table, step in zip(model.parameters(), steps, strict=True)]
    trainer = trainer_for(model, TrainingSettings())
    batch = examples_of(corpus, trainer, number).batch(slice(0, 1), model.noise, model.negatives)
    assert trainer.learn(batch, 0.5)[0] == pytest.approx(loss, rel=1e-4)
    torch.testing.assert_close(
        [table.detach() for table in model.parameters()], expected, rtol=1e-3, atol=1e-4
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_a_padded_batch_has_the_loss_of_its_phrases(corpus, kind, device):
    model, part = randomised(corpus, kind), slice(0, 40)
    trainer = trainer_for(model, TrainingSettings())
    batch = examples_of(corpus, trainer, 0, 40).batch(part, model.noise, model.negatives)
    assert len(set(np.diff(batch.word_offsets))) > 1 < len(set(np.diff(batch.context_offsets)))
    expected = trainer.learn(batch, 0.0)[0], len(batch.candidates)
    assert descent(model, examples_of(corpus, model, 0, 40), part, device)[:2] == pytest.approx(
        expected, rel=1e-4
    )


def test_the_loss_scores_the_vector_that_encode_gives(corpus):
    model = randomised(corpus, Fct)
    tensors = {name.removeprefix("composition."): as_array(table) for name, table in model.named_parameters()}
    tensors |= {
        "bias": tensors["bias"][0],
        "feature_keys": model.feature_keys,
        "clusters": as_array(model.clusters),
    }
    saved = Model(SavedModel("fct", "fct", corpus.vocabulary, tensors, {}))
    (vector,) = saved.encode([Phrase(["the", "zzq", "car"], ["DT", "JJ", "NN"], 2)])

    batch = phrase_batch(corpus, model, 0)
    scores = tensors["output"][batch.candidates[0]] @ vector
    assert model(batch).total.item() == pytest.approx(
        (np.log(np.exp(scores).sum(axis=1)) - scores[:, 0]).sum(), rel=1e-4
    )


def test_noise_is_never_the_true_word(corpus):
    candidates = phrase_batch(corpus, build(corpus, Fct), 1).candidates[0]
    assert candidates.shape[1] == 16
    assert (candidates[:, 1:] != candidates[:, :1]).all()


def test_phrases_share_noise_but_one_phrases_contexts_do_not(corpus):
    model = build(corpus, Fct)
    batch = examples_of(corpus, model, 0, 40).batch(slice(0, 40), model.noise, 15)
    noise, true = batch.candidates[:, 1:], batch.candidates[:, :1]
    assert (noise != true).all()
    assert (noise[:10] == noise[10:20]).mean() > 0.7
    for own in np.split(noise, batch.context_offsets[1:-1]):
        assert ((own[:, None] == own).mean(axis=2) > 0.7).sum() == len(own)


@pytest.mark.parametrize("kind", [Fct, ScaledSum, HierarchicalFct])
@pytest.mark.parametrize("options", [{}, {"step_blocks": 256}], ids=str)
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_training_lowers_the_loss(corpus, kind, options, device):
    model = build(corpus, kind, device=device, **options)
    curve = train(model, corpus.phrases, 4, TrainingSettings(device=device, **options), "fct").points()
    assert curve[-1][1] < curve[0][1] - 0.1
    assert (len(model.composition.bias.unique()) == 1) == (kind is ScaledSum)
