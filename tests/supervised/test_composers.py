import numpy as np
import pytest
import torch

from phrasemill import Model, Phrase
from phrasemill.model.folder import SavedModel
from phrasemill.records.rows import STUDIES
from phrasemill.text.features import ABSENT, TEMPLATES, Phrases, describe_feature, feature_keys, tag_codes
from phrasemill.training.supervised.models.fct import FctComposer, FeatureIndex
from phrasemill.training.supervised.models.rae import Rae
from phrasemill.training.supervised.models.rnn import GAIN, RnnComposer
from phrasemill.training.supervised.models.tree_fct import TreeComposer
from tests.model.toy import tensors_of
from tests.supervised.toy import CLUSTERS, VOCABULARY, WORDS, fct_of, tagged, task_of

VECTORS = np.random.default_rng(0).normal(0, 0.3, (len(WORDS), 37)).astype(np.float32)
TREE = SavedModel("", "tree-fct", VOCABULARY, tensors_of("tree-fct", VOCABULARY, VECTORS), {})
ROWS = {
    "words": [("the old zzq town", "city"), ("red car", "car")],
    "phrases": [("the old old town", "old city"), ("bus", "the red bus"), ("red car", "car")],
    "binary": [("red car", "bus"), ("town of the car", "red red city")],
    "rated": [("red car", "old bus"), ("bus", "car")],
    "choice": [("red car", "bus", "zzq", "car", "town", "city")],
}
LABELS = {"binary": [1, 0], "rated": [0.3, 0.9]}


def features_of(text, head, position):
    phrase = tagged(text)
    words = np.array([VOCABULARY.index.get(token, -1) for token in phrase.tokens])
    phrases = Phrases(words, tag_codes(phrase.tags.split()), np.array([0, len(words)]), np.array([head]))
    keys = feature_keys(phrases, CLUSTERS)[position].tolist()
    return [describe_feature(key, VOCABULARY) for key in keys if key != ABSENT]


def test_every_template_on_a_modifier():
    # Clusters: town 2, the 0, red 2, car 1; `of` stands for itself.
    assert features_of("town of the red car", 0, 2) == [
        "tag[-1]=IN", "tag=DT", "tag[+1]=JJ", "tag[-1]=IN & tag=DT", "tag=DT & tag[+1]=JJ",
        "cluster[-1]=of", "cluster=0", "cluster[+1]=2", "cluster[-1]=of & cluster=0",
        "cluster=0 & cluster[+1]=2",
        "is_head=no", "tag[-1]=IN & is_head=no", "tag=DT & is_head=no", "tag[+1]=JJ & is_head=no",
        "cluster[-1]=of & is_head=no", "cluster=0 & is_head=no", "cluster[+1]=2 & is_head=no",
        "distance=-2", "tag[-1]=IN & distance=-2", "tag=DT & distance=-2", "tag[+1]=JJ & distance=-2",
        "cluster[-1]=of & distance=-2", "cluster=0 & distance=-2", "cluster[+1]=2 & distance=-2",
        "tag[head]=NN", "cluster[head]=2", "tag[head]=NN & tag=DT", "cluster[head]=2 & cluster=0",
    ]  # fmt: skip


def test_a_head_sees_the_phrases_edge_and_has_no_features_of_the_head():
    found = features_of("zzq car", 1, 1)
    assert {"tag[+1]=<end>", "cluster[-1]=<unknown> & cluster=1", "is_head=yes", "distance=0"} <= set(found)
    assert len(found) == len(TEMPLATES) - 4


def test_each_ablation_leaves_out_the_papers_templates():
    left = {
        name: len(row.templates)
        for study in ("ablation", "tags-only")
        for name, row in STUDIES[study][1].items()
    }
    assert [left[f"fct-no-{part}"] for part in ("clusters", "tags", "compounds", "head", "distance")] == [
        15,
        15,
        10,
        17,
        21,
    ]
    assert (left["fct"], left["fct-tags"], left["weighted-sum"]) == (28, 5, 0)


def test_untrained_fct_equals_sum():
    task = task_of("words", ROWS["words"])
    encoded = fct_of(task, VECTORS).encode(task.parts["test"].items[:, 0])
    np.testing.assert_allclose(encoded, [VECTORS[[0, 3, 5]].sum(axis=0), VECTORS[2] + VECTORS[4]], atol=1e-6)


def disturbed(kind, family):
    task = task_of(kind, ROWS[kind], LABELS.get(kind))
    if family == "rnn":
        model = RnnComposer(VECTORS, task.phrases, task.in_training, 0)
    elif family == "tree-fct":
        model = TreeComposer(TREE, task.phrases)
    else:
        model = fct_of(task, VECTORS, range(len(TEMPLATES)) if family == "fct" else ())
    torch.manual_seed(0)
    for table in (model.weights, model.bias, model.offset):
        table.detach().add_(0.05 * torch.randn(table.shape))
    return task, model


@pytest.mark.parametrize("family", ["fct", "weighted-sum", "rnn", "tree-fct"])
@pytest.mark.parametrize("kind", ROWS)
@pytest.mark.parametrize(("words", "weights"), [(True, True), (False, True), (True, False)])
def test_the_compiled_step_is_autograds(kind, family, words, weights):
    task, model = disturbed(kind, family)
    rates = {"input": 0.5 * words, "weights": 0.5 * weights, "bias": 0.5 * weights, "offset": 0.5}
    if family == "tree-fct":
        model.weight_gain = 0.25  # its own would hide a wrong gradient within the tolerance
        rates["weights"] *= 0.25
    for number in range(len(ROWS[kind])):
        batch = task.examples(15).batch(slice(number, number + 1), np.random.default_rng(0))
        loss, tables = model.loss(batch), dict(model.named_parameters())
        gradients = torch.autograd.grad(loss, tables, allow_unused=True, materialize_grads=True)
        expected = {name: table.detach() - rates[name] * gradients[name] for name, table in tables.items()}
        assert model.learn(batch, 0.5, words, weights).loss == pytest.approx(loss.item(), rel=1e-3, abs=1e-5)
        torch.testing.assert_close(
            {name: t.detach() for name, t in tables.items()}, expected, rtol=1e-3, atol=1e-3
        )


def test_a_tuned_tree_fct_is_saved_as_it_was_scored():
    task, model = disturbed("words", "tree-fct")
    saved, phrase = (
        Model(SavedModel("", "tree-fct", VOCABULARY, model.tensors(), {})),
        tagged("the old zzq town"),
    )
    expected = saved.encode(Phrase(phrase.tokens, phrase.tags.split(), phrase.head))
    np.testing.assert_allclose(model.encode(task.parts["test"].items[:1, 0])[0], expected, atol=1e-6)


def test_noise_phrases_are_other_targets():
    task = task_of("phrases", ROWS["phrases"], candidates=["old town"])
    targets = task.parts["train"].items[:, 1]
    noise = task.examples(15).batch(slice(None), np.random.default_rng(0)).items[:, 2:]
    assert noise.shape == (3, 15)
    assert np.isin(noise, targets).all()
    assert (noise != targets[:, None]).all()


def test_a_saved_model_encodes_what_was_scored():
    task, model = disturbed("phrases", "fct")
    saved = Model(SavedModel("tuned", "fct", VOCABULARY, model.tensors(), {}))
    phrases = [tagged(text) for row in ROWS["phrases"] for text in row]
    encoded = saved.encode([Phrase(p.tokens, p.tags.split(), p.head) for p in phrases])
    np.testing.assert_allclose(model.encode(task.parts["test"].items.ravel()), encoded, atol=1e-5)


def test_the_pipeline_starts_as_the_language_model():
    task, earlier = disturbed("phrases", "fct")
    other = task_of("words", [("red car", "bus"), ("city of town", "city")])
    index = FeatureIndex(other.phrases, CLUSTERS, other.in_training, range(len(TEMPLATES)), earlier.tensors())
    model = FctComposer(VECTORS, index)
    started = model.encode(other.parts["test"].items[:1, 0])
    np.testing.assert_allclose(started, earlier.encode(task.parts["test"].items[2:, 0]), atol=1e-6)

    model.weights.detach().add_(1)
    before, after = (
        dict(zip(t["feature_keys"].tolist(), t["feature_weights"], strict=True))
        for t in (earlier.tensors(), model.tensors())
    )
    assert set(before) < set(after)
    assert set(before) - set(index.keys)
    for key, weights in before.items():
        np.testing.assert_allclose(after[key], weights + (key in index.keys), atol=1e-6)


def test_the_rnn_starts_near_the_sum_with_a_matrix_for_each_tag_pair():
    task = task_of("words", [("red car", "bus"), ("old bus", "car"), ("town car", "bus")])
    model = RnnComposer(VECTORS, task.phrases, task.in_training, 0)
    assert len(model.weights) == 3 * (2 * 37 + 1)  # JJ NN, NN NN, and the one for unseen pairs
    (vector,) = model.encode(task.parts["test"].items[:1, 0])
    np.testing.assert_allclose(vector, np.tanh(GAIN * (VECTORS[2] + VECTORS[4])), atol=0.01)


@torch.no_grad()
def test_the_auto_encoder_joins_the_pair_with_least_error_first():
    model = Rae(VECTORS, 0)

    def join(left, right):
        (a, m), (b, n) = left, right
        parent = torch.nn.functional.normalize(torch.tanh(model.encoder(torch.cat([a, b]))), dim=0)
        errors = (model.decoder(parent) - torch.cat([a, b])).square().view(2, -1).sum(dim=1)
        return float((m * errors[0] + n * errors[1]) / (m + n)), (parent, m + n)

    phrases = np.random.default_rng(0).integers(len(WORDS), size=(6, 4))
    for words, vector, error in zip(phrases, *model.merge(torch.from_numpy(phrases)), strict=True):
        nodes, total = [(torch.from_numpy(VECTORS[word]), 1) for word in words], 0
        while len(nodes) > 1:
            joined = [join(*nodes[i : i + 2]) for i in range(len(nodes) - 1)]
            best = min(range(len(joined)), key=lambda i, joined=joined: joined[i][0])
            nodes[best : best + 2], total = [joined[best][1]], total + joined[best][0]
        torch.testing.assert_close(vector, nodes[0][0])
        assert error.item() == pytest.approx(total, rel=1e-5)
