"""The network. A batch holds sentences of one length, so nothing is padded."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.parsing.spans.chart import Prediction, best_spans
from phrasemill.parsing.spans.lexicon import ABSENT

LEAK = 0.1


@dataclass(frozen=True)
class Sizes:
    features: int
    pretrained_words: int
    pretrained_dimension: int
    tags: int
    labels: int
    embedding: int
    hidden: int
    layers: int
    span: int


class SpanNetwork(nn.Module):
    pretrained: Tensor

    def __init__(self, sizes: Sizes, dropout: float = 0.0) -> None:
        super().__init__()
        self.sizes, self.dropout = sizes, dropout
        self.features = nn.EmbeddingBag(sizes.features + 1, sizes.embedding, mode="sum", padding_idx=ABSENT)
        nn.init.normal_(self.features.weight, std=0.1)
        self.register_buffer(
            "pretrained", torch.zeros(sizes.pretrained_words + 1, sizes.pretrained_dimension)
        )
        widths = [sizes.embedding + sizes.pretrained_dimension] + [2 * sizes.hidden] * (sizes.layers - 1)
        self.layers = nn.ModuleList(nn.LSTM(width, sizes.hidden, bidirectional=True) for width in widths)
        self.tagger = nn.Linear(2 * sizes.hidden, sizes.tags)
        self.tag_shortcut = nn.Linear(widths[0], sizes.tags, bias=False)
        # For each fencepost: as a span's start and end, then the same two for labelling.
        self.roles = nn.Linear(2 * sizes.hidden, 4 * sizes.span)
        self.pairing = nn.Linear(sizes.span, sizes.span + 1)
        nn.init.zeros_(self.pairing.weight)
        self.labeller = nn.Linear(sizes.span, sizes.labels)

    def _drop(self, states: Tensor) -> Tensor:
        """Dropout with one mask a sentence."""
        if not self.training:
            return states
        return states * functional.dropout(torch.ones_like(states[0]), self.dropout)

    def forward(self, codes: Tensor, shift: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """Tag scores [batch, words, tags], span logits [batch, start, end], and states for `label_scores`.

        `shift` [batch, embedding] tells the network, in training, that a sentence follows other conventions.
        """
        codes = codes.transpose(0, 1)
        learned = self.features(codes[..., :-1].flatten(0, 1)).unflatten(0, codes.shape[:2])
        learned = learned if shift is None else learned + shift
        words = states = self._drop(torch.cat([learned, self.pretrained[codes[..., -1]]], dim=-1))
        for depth, layer in enumerate(self.layers):
            above = self._drop(layer(states)[0])
            states = states + above if depth else above
        tags = self.tagger(states[1:-1]) + self.tag_shortcut(words[1:-1])

        forwards, backwards = states.chunk(2, dim=-1)
        posts = torch.cat([forwards[:-1], backwards[1:]], dim=-1)
        pairing, labelling = self.roles(posts).chunk(2, dim=-1)
        starts, ends = self._drop(functional.leaky_relu(pairing, LEAK)).transpose(0, 1).chunk(2, dim=-1)
        paired = self.pairing(starts)
        spans = paired[..., :-1] @ ends.transpose(1, 2) + paired[..., -1:]
        return tags.transpose(0, 1), spans, labelling

    def label_scores(self, labelling: Tensor, spans: Tensor) -> Tensor:
        """[spans, labels] for rows of (sentence, start, end)."""
        as_start, as_end = labelling.chunk(2, dim=-1)
        sentence, start, end = spans.unbind(dim=1)
        scores: Tensor = self.labeller(torch.relu(as_start[start, sentence] + as_end[end, sentence]))
        return scores

    @torch.inference_mode()
    def predict(self, codes: NDArray[np.int64]) -> Prediction:
        self.eval()
        device = self.pretrained.device
        tag_scores, span_logits, labelling = self(torch.from_numpy(codes).to(device))
        # A span is worth having when it is more likely right than wrong.
        spans = best_spans((span_logits.sigmoid() - 0.5).cpu().numpy())
        labels = self.label_scores(labelling, torch.from_numpy(spans).to(device)).argmax(dim=-1)
        return Prediction(tag_scores.argmax(dim=-1).cpu().numpy(), spans, labels.cpu().numpy())
