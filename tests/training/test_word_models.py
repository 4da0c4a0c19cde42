from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

from phrasemill.datasets import schemas
from phrasemill.settings import Settings
from phrasemill.settings.training import TrainingSettings
from phrasemill.training.batches.tensor_step import block_gradients
from phrasemill.training.loop import fit, step_blocks
from phrasemill.training.word_stage import WORD_MODELS
from tests.samples import TOPICS

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"))


def build(corpus, name, training=None, **own):
    kind = WORD_MODELS[name]
    settings = getattr(
        Settings.model_validate({kind.section: {"subsample": 0, "learning_rate": 0.02} | own}), kind.section
    )
    return kind(corpus.vocabulary, settings, training or TrainingSettings(dimension=37))


def randomised(corpus, name):
    model = build(corpus, name, subsample=0.02, window=3, learning_rate=1)
    model.largest_step = float("inf")
    torch.manual_seed(0)
    for table in model.parameters():
        table.detach().normal_(0, 0.5)
    blocks = model.blocks(next(corpus.shards.tables()).slice(0, 12), np.random.default_rng(0))
    return model, blocks


def descent(model, blocks, numbers):
    loss = sum(model.loss(blocks.block(number)) for number in numbers)
    return loss.item(), [-gradient for gradient in torch.autograd.grad(loss, [model.input, model.output])]


@pytest.mark.parametrize("name", WORD_MODELS)
@pytest.mark.parametrize("number", range(4))
def test_the_compiled_step_is_autograds(corpus, name, number):
    model, blocks = randomised(corpus, name)
    loss, (inputs, outputs) = descent(model, blocks, [number])
    before = [table.detach().clone() for table in model.parameters()]
    outcome = model.step(blocks, slice(number, number + 1), progress=0)
    assert outcome.loss == pytest.approx(loss, rel=1e-4)
    torch.testing.assert_close(model.input - before[0], inputs * model.input_gain, rtol=1e-3, atol=2e-3)
    torch.testing.assert_close(model.output - before[1], outputs, rtol=1e-3, atol=2e-3)
    assert outputs.abs().max() > 0.1


@pytest.mark.parametrize("name", WORD_MODELS)
def test_a_run_of_compiled_steps_equals_single_steps(corpus, name):
    (together, blocks), (apart, _) = randomised(corpus, name), randomised(corpus, name)
    together.step(blocks, slice(0, len(blocks)), progress=0.99)
    for number in range(len(blocks)):
        apart.step(replace(blocks, ranges=blocks.ranges[number : number + 1]), slice(0, 1), progress=0.99)
    torch.testing.assert_close(together.state_dict(), apart.state_dict())


@pytest.mark.parametrize("name", WORD_MODELS)
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_the_tensor_step_is_autograds(corpus, name, device):
    model, blocks = randomised(corpus, name)
    loss, expected = descent(model, blocks, range(4))
    tables = model.input.to(device), model.output.to(device)
    found = block_gradients(*tables, blocks, slice(0, 4), model.settings.negatives)
    assert found.loss == pytest.approx(loss, rel=1e-4)
    for wanted, rows, gradients in zip(expected, found[:4:2], found[1:4:2], strict=True):
        summed = torch.zeros_like(wanted).index_add(0, rows.cpu(), gradients.cpu())
        torch.testing.assert_close(summed, wanted, rtol=1e-3, atol=1e-3)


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
    for block in map(blocks.block, range(len(blocks))):
        for start, end, window, _ in block.nodes:
            for context, position in zip(block.contexts.tolist(), block.positions.tolist(), strict=True):
                if 0 < (distance := max(start - position, position - end + 1)) <= window:
                    found[tuple(block.words[start:end].tolist()), context] += (window + 1 - distance) / window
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
    for block in map(blocks.block, range(len(blocks))):
        found |= {int(block.words[centre]): block.words[a:b].tolist() for a, b, _, centre in block.nodes}
    assert found == {w: [n for n in (w - 1, w, w + 1) if n in d] for d in (range(20), (20, 21)) for w in d}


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
    curve = fit(model, corpus.shards, {1: 4, 64: 20}.get(step_blocks(training), 200), training, name).points()
    assert curve[-1][1] < curve[0][1]

    nouns = [corpus.vocabulary.index[noun] for topic in TOPICS for noun in topic[0].split()]
    vectors = torch.nn.functional.normalize(model.input.detach().cpu()[nouns])
    nearest = (vectors @ vectors.T).fill_diagonal_(-1).argmax(dim=1)
    assert (nearest // 6).tolist() == [number // 6 for number in range(18)]


def test_a_loss_is_reported_when_the_first_block_predicts_nothing(corpus):
    model = build(corpus, "skipgram")
    blocks = model.blocks(shard([[0]], [[1, 2]]), np.random.default_rng(0))
    assert model.step(blocks, slice(0, 2), progress=0).predictions == 2


def test_long_lists_of_one_word_do_not_derail_training(corpus):
    def longest_vector(largest_step):
        model = build(corpus, "cphrase", learning_rate=0.025)
        model.largest_step = largest_step or model.largest_step
        blocks = model.blocks(shard([[0, 1, 0, 2, 0, 3] * 20] * 30), np.random.default_rng(0))
        model.step(blocks, slice(0, 30), progress=0)
        return model.input.norm(dim=1).max().nan_to_num(1e9)

    assert longest_vector(None) < 20 < 1000 < longest_vector(float("inf"))
