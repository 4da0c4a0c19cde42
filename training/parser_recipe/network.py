"""Training the span network on a mixture of treebanks."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.parsing.spans.lexicon import ABSENT, BOUNDARY, Lexicon, word_features
from phrasemill.parsing.spans.model import SpanModel
from phrasemill.parsing.spans.network import Sizes, SpanNetwork
from phrasemill.runtime.progress import progress_bar
from phrasemill.text.trees import Sentence
from phrasemill.training.parser_recipe.settings import NetworkSettings

_LONGEST_SENTENCE = 80
_MIN_FEATURE_COUNT = 3
_MIN_LABEL_COUNT = 10
_IGNORED = -100
_WARM_UP_SHARE = 0.02
# The conventions that the finished parser follows. Every other treebank has a learned shift.
_HOME = ("masc", "silver")


@dataclass(frozen=True)
class _Example:
    codes: NDArray[np.int64]
    tags: list[int]
    spans: list[tuple[int, int, int]]
    source: int


def _chains(sentence: Sentence) -> dict[tuple[int, int], tuple[str, ...]]:
    chains: dict[tuple[int, int], tuple[str, ...]] = defaultdict(tuple)
    for start, end, label, _ in sentence.constituents:
        chains[start, end] += (label,)
    return chains


def _new_model(
    sentences: Sequence[Sentence],
    words: Sequence[str],
    vectors: NDArray[np.float32],
    settings: NetworkSettings,
) -> SpanModel:
    features = Counter(dict.fromkeys(word_features(BOUNDARY), len(sentences)))
    for token, count in Counter(token for sentence in sentences for token in sentence.tokens).items():
        features.update(dict.fromkeys(word_features(token), count))
    lexicon = Lexicon(sorted(name for name, count in features.items() if count >= _MIN_FEATURE_COUNT), words)
    tags = sorted({tag for sentence in sentences for tag in sentence.tags})
    chains = Counter(chain for sentence in sentences for chain in _chains(sentence).values())
    labels = sorted(chain for chain, count in chains.items() if count >= _MIN_LABEL_COUNT)
    shape = settings.model_dump(include={"embedding", "hidden", "layers", "span"})
    sizes = Sizes(len(lexicon.features), len(words), vectors.shape[1], len(tags), len(labels), **shape)
    network = SpanNetwork(sizes, settings.dropout)
    network.pretrained[1:] = torch.from_numpy(vectors)
    return SpanModel(network, lexicon, tags, labels)


def _examples(model: SpanModel, sentences: Sequence[Sentence], source: int) -> list[_Example]:
    tags = {tag: number for number, tag in enumerate(model.tags)}
    labels = {tuple(chain): number for number, chain in enumerate(model.labels)}
    return [
        _Example(
            model.lexicon.encode([sentence.tokens])[0],
            [tags.get(tag, _IGNORED) for tag in sentence.tags],
            [(*span, labels.get(chain, _IGNORED)) for span, chain in _chains(sentence).items()],
            source,
        )
        for sentence in sentences
        if len(sentence.tokens) <= _LONGEST_SENTENCE
    ]


def _batches(
    pools: Mapping[str, list[_Example]], settings: NetworkSettings, rng: random.Random
) -> Iterator[list[_Example]]:
    """Each treebank's passes, spread evenly over training."""
    timed = []
    for name, passes in settings.passes.items():
        for number in range(math.ceil(passes)):
            timed += [((number + rng.random()) / passes, example) for example in pools[name]]
    waiting = defaultdict(list)
    for _, example in sorted((pair for pair in timed if pair[0] < 1), key=lambda pair: pair[0]):
        length = len(example.codes)
        waiting[length].append(example)
        # One batch shape for each length, because PyTorch compiles its LSTM for every shape.
        if len(waiting[length]) * length >= settings.batch_tokens:
            yield waiting.pop(length)


def _loss(
    network: SpanNetwork, shifts: nn.Embedding, batch: Sequence[_Example], feature_dropout: float
) -> Tensor:
    codes = torch.from_numpy(np.stack([example.codes for example in batch]))
    codes = codes.masked_fill(torch.rand(codes.shape) < feature_dropout, ABSENT)
    tag_scores, span_logits, labelling = network(
        codes, shifts(torch.tensor([example.source for example in batch]))
    )
    tags = torch.tensor([example.tags for example in batch])
    loss = functional.cross_entropy(tag_scores.flatten(0, 1).float(), tags.flatten(), reduction="sum")

    rows = [(number, *span) for number, example in enumerate(batch) for span in example.spans]
    if not rows:
        return loss
    gold = torch.tensor(rows)
    targets = torch.zeros(span_logits.shape)
    targets[gold[:, 0], gold[:, 1], gold[:, 2]] = 1
    has_tree = torch.tensor([bool(example.spans) for example in batch])
    counted = torch.ones(span_logits.shape).triu(diagonal=1) * has_tree[:, None, None]
    loss = loss + functional.binary_cross_entropy_with_logits(
        span_logits.float(), targets, counted, reduction="sum"
    )
    label_scores = network.label_scores(labelling, gold[:, :3]).float()
    return loss + functional.cross_entropy(label_scores, gold[:, 3], reduction="sum")


def train_network(
    treebanks: Mapping[str, Sequence[Sentence]],
    words: Sequence[str],
    vectors: NDArray[np.float32],
    settings: NetworkSettings,
) -> SpanModel:
    torch.manual_seed(settings.seed)
    labelled = [
        sentence for name, sentences in treebanks.items() if name != "silver" for sentence in sentences
    ]
    model = _new_model(labelled, words, vectors, settings)
    pools = {
        name: _examples(model, sentences, 0 if name in _HOME else number)
        for number, (name, sentences) in enumerate(treebanks.items(), start=1)
    }
    batches = list(_batches(pools, settings, random.Random(settings.seed)))

    shifts = nn.Embedding(len(treebanks) + 1, settings.embedding, padding_idx=0)
    nn.init.zeros_(shifts.weight)
    parameters = [*model.network.parameters(), shifts.weight]
    optimizer = torch.optim.AdamW(
        parameters, settings.learning_rate, (0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP_SHARE * len(batches)), 1 - step / len(batches))
    )
    model.network.train()
    with progress_bar("span network", len(batches), "steps") as bar:
        for batch in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=settings.bfloat16):
                loss = _loss(model.network, shifts, batch, settings.feature_dropout) / settings.batch_tokens
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 3.0)
            optimizer.step()
            schedule.step()
            bar.update()
    return model
