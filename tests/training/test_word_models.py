from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

from phrasemill.datasets import schemas
from phrasemill.records import code_of
from phrasemill.records.models import choices
from phrasemill.settings import Settings
from phrasemill.settings.training import TrainingSettings
from phrasemill.training.batches.blocks import NODES, WORDS
from phrasemill.training.trainers import AutogradTrainer, train, trainer_for
from tests.samples import TOPICS

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"))

WORD_MODELS = {
    name: code_of(one.module) for name, one in (choices("word_models") | choices("controls")).items()
}


def build(corpus, name, training=None, **own):
    kind = WORD_MODELS[name]
    settings = getattr(
        Settings.model_validate({kind.section: {"subsample": 0, "learning_rate": 0.02} | own}), kind.section
    )
    return kind(corpus.vocabulary, settings, training or TrainingSettings(dimension=37))


def randomised(corpus, name):
    model = build(corpus, name, subsample=0.02, window=3, learning_rate=1)
    torch.manual_seed(0)
    for table in model.parameters():
        table.detach().normal_(0, 0.5)
    blocks = model.blocks(next(corpus.shards.tables()).slice(0, 12), np.random.default_rng(0))
    return model, blocks


def compiled(model, largest_step=float("inf")):
    trainer = trainer_for(model, TrainingSettings())
    trainer.largest_step = largest_step or trainer.largest_step
    return trainer


def descent(model, examples, part, device="cpu"):
    """The module's loss, its number of predictions, and minus its gradients."""
    batches = [batch._make(tensor.to(device) for tensor in batch) for batch in model.batches(examples, part)]
    loss, count = map(sum, zip(*map(model.to(device), batches), strict=True))
    gradients = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
    return loss.item(), float(count), [-gradient.to_dense().cpu() for gradient in gradients]


@pytest.mark.parametrize("name", WORD_MODELS)
@pytest.mark.parametrize("number", range(4))
def test_the_compiled_step_is_autograds(corpus, name, number):
    (model, blocks), part = randomised(corpus, name), slice(number, number + 1)
    loss, count, (inputs, outputs) = descent(model, blocks, part)
    before = [table.detach().clone() for table in model.parameters()]
    assert compiled(model).step(blocks, part, progress=0)[:2] == pytest.approx((loss, count), rel=1e-4)
    torch.testing.assert_close(model.input - before[0], inputs, rtol=1e-3, atol=2e-3)
    torch.testing.assert_close(model.output - before[1], outputs, rtol=1e-3, atol=2e-3)
    assert outputs.abs().max() > 0.1


@pytest.mark.parametrize("name", WORD_MODELS)
def test_a_run_of_compiled_steps_equals_single_steps(corpus, name):
    (together, blocks), (apart, _) = randomised(corpus, name), randomised(corpus, name)
    compiled(together).step(blocks, slice(0, len(blocks)), progress=0.99)
    trainer = compiled(apart)
    for number in range(len(blocks)):
        trainer.step(replace(blocks, ranges=blocks.ranges[number : number + 1]), slice(0, 1), progress=0.99)
    torch.testing.assert_close(together.state_dict(), apart.state_dict())


def assert_padding_changes_nothing(model, examples, count, device):
    losses, counts, gradients = zip(
        *(descent(model, examples, slice(n, n + 1)) for n in range(count)), strict=True
    )
    loss, predicted, together = descent(model, examples, slice(0, count), device)
    assert (loss, predicted) == pytest.approx((sum(losses), sum(counts)), rel=1e-4)
    torch.testing.assert_close(together, [*map(sum, zip(*gradients, strict=True))], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", WORD_MODELS)
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_a_padded_batch_is_the_sum_of_its_blocks(corpus, name, device):
    model, blocks = randomised(corpus, name)
    assert_padding_changes_nothing(model, blocks, len(blocks), device)


@pytest.mark.parametrize(
    ("name", "predicted"),
    [
        ("skipgram", [([3], 4), ([4], 3), ([4], 5), ([5], 4)]),
        ("cbow", [([4], 3), ([3, 5], 4), ([4], 5)]),
        ("cphrase", [([3], 4), ([4], 3), ([4], 5), ([5], 4), ([3, 4], 5)]),
    ],
)
def test_the_loss_is_negative_sampling_worked_out_by_hand(corpus, name, predicted):
    model = build(corpus, name, window=1, negatives=7)
    model.input.detach().normal_(0, 0.5), model.output.detach().normal_(0, 0.5)
    (batch,) = model.batches(model.blocks(shard([[3, 4, 5]]), np.random.default_rng(0)), slice(0, 1))
    inputs, outputs, expected = model.input.detach().numpy(), model.output.detach().numpy(), 0
    for words, context in predicted:
        scores = outputs @ inputs[words].mean(axis=0)
        expected += np.log1p(np.exp(-scores[context])) + 7 * np.log1p(np.exp(scores[batch.negatives])).mean()
    loss = model(batch)
    assert (loss.total.item(), loss.predictions) == pytest.approx((expected, len(predicted)), rel=1e-5)
    loss.total.backward()
    assert model.input.grad.is_sparse
    assert model.output.grad.is_sparse


@pytest.mark.parametrize(
    ("device", "step_blocks", "batch_size"), [("cuda", 1, 1), ("cuda:1", 0, 1024), ("cpu", 2, 2)]
)
def test_a_gpu_never_gets_the_compiled_step(corpus, monkeypatch, device, step_blocks, batch_size):
    model, moves = build(corpus, "cphrase"), []
    monkeypatch.setattr(model, "to", lambda device: moves.append(device) or model)
    trainer = trainer_for(model, TrainingSettings(device=device, step_blocks=step_blocks))
    assert (type(trainer), trainer.examples_per_call, moves) == (AutogradTrainer, batch_size, [device])


@pytest.mark.parametrize("name", WORD_MODELS)
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_autograd_takes_one_block_at_a_time(corpus, name, device):
    model = build(corpus, name)
    trainer = AutogradTrainer(model, 1, device)
    blocks = model.blocks(shard([[0]], [[-1, -1], [-1, 1]], [[1, 2]]), np.random.default_rng(0))
    rounds = [
        sum(trainer.step(blocks, slice(n, n + 1), 0.9).loss for n in range(len(blocks))) for _ in range(9)
    ]
    assert 0 < rounds[-1] < rounds[0]


def shard(*documents):
    """Sentences of word codes, each under a left-branching tree."""
    rows = [
        {"sentence": n, "words": words, "nodes": [(0, end, end - 1) for end in range(2, len(words) + 1)]}
        for document in documents
        for n, words in enumerate(document)
    ]
    return pa.Table.from_pylist(rows, schemas.SHARDS.schema)


def predictions(model, table):
    """Each (span's words, context word) with its chance, worked out from the blocks."""
    blocks, found = model.blocks(table, np.random.default_rng(0)), Counter()
    for batch in blocks.padded(slice(None)):
        chances = batch.window_chances()
        for block, node, context in chances.nonzero().tolist():
            span = tuple(batch.words[block, slice(*batch.spans[block, node])].tolist())
            found[span, int(batch.contexts[block, context])] += float(chances[block, node, context])
    return found


def test_skipgram_sees_every_neighbour_once_and_stays_in_the_document(corpus):
    found = predictions(build(corpus, "skipgram", window=2), shard([range(10), range(10, 35)], [[35, 36]]))
    documents = (range(35), (35, 36))
    chances = {1: 1, 2: 0.5}
    assert found == {
        ((a,), b): chances[abs(a - b)] for d in documents for a in d for b in d if 0 < abs(a - b) < 3
    }


def test_cbow_predicts_each_word_from_neighbours_in_its_document(corpus):
    blocks = build(corpus, "cbow", window=1).blocks(shard([range(20)], [[20, 21]]), np.random.default_rng(0))
    found = {}
    for ranges in blocks.ranges:
        words, nodes = blocks.words[slice(*ranges[WORDS])].tolist(), blocks.nodes[slice(*ranges[NODES])]
        found |= {words[centre]: words[a:b] for a, b, _, centre in nodes}
    assert found == {w: [n for n in (w - 1, w, w + 1) if n in d] for d in (range(20), (20, 21)) for w in d}


def test_a_cbow_step_is_word2vecs_with_the_whole_error_for_each_neighbour(corpus):
    model = build(corpus, "cbow", window=1, negatives=3, learning_rate=0.5)
    inputs, outputs = (table.detach().normal_(0, 0.5).numpy().copy() for table in model.parameters())
    blocks = model.blocks(shard([[3, 4, 5]]), np.random.default_rng(0))
    moved_inputs, moved_outputs = inputs.copy(), outputs.copy()
    noise = [(word, 0, 3 / len(blocks.negatives)) for word in blocks.negatives]
    for neighbours, centre in [([4], 3), ([3, 5], 4), ([4], 5)]:
        mean = inputs[neighbours].mean(axis=0)
        for target, label, weight in [(centre, 1, 1), *noise]:
            step = 0.5 * weight * (label - 1 / (1 + np.exp(-mean @ outputs[target])))
            moved_inputs[neighbours] += step * outputs[target]
            moved_outputs[target] += step * mean
    compiled(model).step(blocks, slice(0, 1), progress=0)
    np.testing.assert_allclose(model.input.detach(), moved_inputs, atol=1e-4)
    np.testing.assert_allclose(model.output.detach(), moved_outputs, atol=1e-4)


@pytest.mark.parametrize("negatives", [1, 5, 10, 25])
def test_a_cbow_negative_stands_for_few_draws_however_many_are_asked_for(corpus, negatives):
    blocks = build(corpus, "cbow", negatives=negatives).blocks(shard([range(16)]), np.random.default_rng(0))
    assert 1 <= 16 * negatives / len(blocks.negatives) <= 2.5


@pytest.mark.parametrize(("window", "negatives"), [(2, 5), (5, 10), (10, 5), (10, 25)])
def test_a_skipgram_negative_stands_for_few_draws_at_any_window(corpus, window, negatives):
    model = build(corpus, "skipgram", window=window, negatives=negatives)
    (middle,) = model.blocks(shard([[1] * 48]), np.random.default_rng(0)).padded(slice(1, 2))
    assert 10 < middle.window_chances().sum() * negatives / middle.negatives.numel() <= 20.001


@pytest.mark.parametrize("dimension", [50, 300])
def test_words_start_apart_at_any_dimension(corpus, dimension):
    lengths = build(corpus, "skipgram", TrainingSettings(dimension=dimension)).input.norm(dim=1)
    assert lengths.mean().item() == pytest.approx(3**-0.5, rel=0.05)


def test_cphrase_widens_windows_with_height_into_one_neighbouring_sentence(corpus):
    model = build(corpus, "cphrase", window=1, window_growth=2)
    found = predictions(model, shard([[0], [1, 2], [3, 4, 5], [6, -1, 7, 8]], [[9]]))

    def contexts(*words):
        return {context: round(chance, 2) for (span, context), chance in found.items() if span == words}

    assert contexts(4) == {3: 1, 5: 1}
    assert contexts(3, 4) == {1: 0.67, 2: 1, 5: 1, 6: 0.67}
    assert contexts(3, 4, 5) == {1: 0.8, 2: 1, 6: 1, 7: 0.6, 8: 0.4}
    assert contexts(9) == {}


def test_cphrase_trains_only_the_chosen_heights(corpus):
    model = build(corpus, "cphrase", min_height=1, max_height=2)
    assert {span for span, _ in predictions(model, shard([range(6)]))} == {(0, 1), (0, 1, 2)}


def test_random_trees_are_whole_fixed_and_not_the_parse(corpus):
    model, table = build(corpus, "cphrase-random"), shard([range(12), [3], range(12)])
    phrases, offsets = model.trees(table)
    assert offsets.tolist() == [0, 11, 11, 22]
    assert phrases[:11].tolist() == phrases[11:].tolist()
    assert phrases[10, :2].tolist() == [0, 12]
    assert phrases[:, 0].any()


@pytest.mark.parametrize("name", WORD_MODELS)
@pytest.mark.parametrize("options", [{}, {"workers": 3}, {"step_blocks": 64}], ids=str)
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_training_finds_the_topics(corpus, name, options, device):
    training = TrainingSettings(dimension=16, device=device, **options)
    model = build(corpus, name, training)
    epochs = 20 if training.step_blocks else 4 if device == "cpu" else 200
    curve = train(model, corpus.shards, epochs, training, name).points()
    assert curve[-1][1] < curve[0][1]

    nouns = [corpus.vocabulary.index[noun] for topic in TOPICS for noun in topic[0].split()]
    vectors = torch.nn.functional.normalize(model.input.detach().cpu()[nouns])
    nearest = (vectors @ vectors.T).fill_diagonal_(-1).argmax(dim=1)
    assert (nearest // 6).tolist() == [number // 6 for number in range(18)]


def test_a_loss_is_reported_when_the_first_block_predicts_nothing(corpus):
    model = build(corpus, "skipgram")
    blocks = model.blocks(shard([[0]], [[1, 2]]), np.random.default_rng(0))
    assert compiled(model).step(blocks, slice(0, 2), progress=0).predictions == 2


def test_long_lists_of_one_word_do_not_derail_training(corpus):
    def longest_vector(largest_step):
        model = build(corpus, "cphrase", learning_rate=0.025)
        blocks = model.blocks(shard([[0, 1, 0, 2, 0, 3] * 20] * 30), np.random.default_rng(0))
        compiled(model, largest_step).step(blocks, slice(0, 30), progress=0)
        return model.input.norm(dim=1).max().nan_to_num(1e9)

    assert longest_vector(None) < 20 < 1000 < longest_vector(float("inf"))
