"""How a composition is called. It is any `nn.Module` with this method:

    forward(vectors: [phrases, length, dimension], phrases: PaddedPhrases) -> [phrases, dimension]

`vectors` is zero at unknown words and padding. Every phrase has two words or more, and a known one.
"""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.errors import PhrasemillError
from phrasemill.model.tensors import Floats
from phrasemill.text.features import Integers, Phrases
from phrasemill.training.models.base import look_up

_PHRASES_AT_ONCE = 512


class PaddedPhrases(NamedTuple):
    words: Tensor  # [phrases, length], rows of the vocabulary; -1 at unknown words and padding
    tags: Tensor  # [phrases, length], places in `features.TAGS`; 0 at padding
    clusters: Tensor  # [phrases, length]; -1 at unknown words and padding
    known: Tensor  # [phrases, length], true where a word has a vector
    lengths: Tensor  # [phrases]
    heads: Tensor  # [phrases], the head word's position

    def _inside(self) -> Tensor:
        return torch.arange(self.words.shape[1], device=self.words.device) < self.lengths[:, None]

    def unpadded(self) -> Phrases:
        """End to end, as the feature templates take them."""
        inside, offsets = self._inside(), functional.pad(self.lengths.cumsum(0), (1, 0))
        parts = self.words[inside], self.tags[inside], offsets, self.heads
        return Phrases(*(part.cpu().numpy() for part in parts))

    def pad(self, values: Tensor) -> Tensor:
        """[words of `unpadded`, ...] -> [phrases, length, ...]"""
        return values.new_zeros(*self.words.shape, *values.shape[1:]).index_put((self._inside(),), values)


class Spans(NamedTuple):
    """Rows of words, and the phrases in each row. Padding is -1."""

    words: Tensor  # [rows, length]
    tags: Tensor  # [rows, length]
    spans: Tensor  # [rows, phrases, (start, end)]
    heads: Tensor  # [rows, phrases], positions in the row

    def have_known_words(self) -> Tensor:
        """[rows, phrases]"""
        known_before = functional.pad((self.words >= 0).cumsum(dim=1), (1, 0))
        start, end = self.spans.clamp(min=0).unbind(dim=2)
        return known_before.gather(1, end) > known_before.gather(1, start)


def compose(composition: nn.Module, table: Tensor, clusters: Tensor, text: Spans) -> Tensor:
    """[rows, phrases, dimension]. A lone word keeps its own vector, and unknown words alone give zeros."""
    (rows, width), device = text.words.shape, table.device
    # All rows end to end, then one unknown word that stands wherever a phrase is padded.
    words = functional.pad(text.words.flatten(), (0, 1), value=-1)
    tags, vectors = functional.pad(text.tags.flatten(), (0, 1)), look_up(table, words)
    start, end = text.spans.unbind(dim=2)
    lengths, heads = (end - start).flatten(), (text.heads - start).flatten()
    starts = (start + width * torch.arange(rows, device=device)[:, None]).flatten()

    # Phrases of about one length go together, so that little is padding.
    groups = torch.where(text.have_known_words().flatten(), lengths.log2().ceil(), -1)
    members = [(groups == group).nonzero()[:, 0] for group in groups[groups >= 0].unique()]
    # It starts from no rows of `vectors`, so that even a batch of unknown words has a gradient.
    order, results = torch.cat([starts[:0], *members]), [vectors[:0]]
    for chosen in members:
        steps = torch.arange(int(lengths[chosen].max()), device=device)
        places = torch.where(steps < lengths[chosen, None], starts[chosen, None] + steps, len(words) - 1)
        own, parts = words[places], vectors.index_select(0, places.flatten()).unflatten(0, places.shape)
        own_clusters = torch.where(own >= 0, clusters[own].long(), -1)
        phrases = PaddedPhrases(own, tags[places], own_clusters, own >= 0, lengths[chosen], heads[chosen])
        results.append(parts.squeeze(1) if len(steps) == 1 else _checked(composition, parts, phrases))
    composed = vectors.new_zeros(len(starts), table.shape[1]).index_copy_(0, order, torch.cat(results))
    return composed.view(*start.shape, table.shape[1])


def _checked(composition: nn.Module, vectors: Tensor, phrases: PaddedPhrases) -> Tensor:
    result, wanted = composition(vectors, phrases), [len(vectors), vectors.shape[2]]
    if not isinstance(result, Tensor) or list(result.shape) != wanted:
        given = list(result.shape) if isinstance(result, Tensor) else f"a {type(result).__name__}"
        cause = f"for vectors of shape {list(vectors.shape)} it gave {given}"
        remedy = f"return one tensor of shape [phrases, dimension], here {wanted}"
        raise PhrasemillError(f"{type(composition).__name__}.forward", cause, remedy)
    return result.to(vectors.dtype)


@torch.no_grad()
def encode_phrases(composition: nn.Module, table: Floats, clusters: Integers, phrases: Phrases) -> Floats:
    """A vector for each phrase, composed as in training. It leaves the module in evaluation mode."""
    composition.eval()
    encoded = np.zeros((len(phrases.heads), table.shape[1]), np.float32)
    # PyTorch warns of a saved model's read-only arrays. Nothing writes to them here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        tables = torch.from_numpy(table), torch.from_numpy(clusters)
    for first in range(0, len(encoded), _PHRASES_AT_ONCE):
        part = slice(first, first + _PHRASES_AT_ONCE)
        offsets = phrases.offsets[first : part.stop + 1]
        here, offsets = slice(offsets[0], offsets[-1]), offsets - offsets[0]
        spans = np.stack([offsets[:-1], offsets[1:]], axis=1)
        parts = (
            np.maximum(phrases.words[here], -1),
            phrases.tags[here],
            spans,
            offsets[:-1] + phrases.heads[part],
        )
        text = Spans(*(torch.tensor(array, dtype=torch.long)[None] for array in parts))
        encoded[part] = compose(composition, *tables, text)[0].numpy()
    return encoded
