"""`SpanNetwork` in 8-bit integers, for parsing on a CPU. It is made from the float weights as they load.

Every sum has a fixed order, so a sentence gets the same scores in any batch and on any processor.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from phrasemill.parsing.spans.chart import Prediction, best_spans
from phrasemill.parsing.spans.lexicon import ABSENT
from phrasemill.parsing.spans.linear import ZERO, Floats, Linear, apply_layer, quantized_layer, quantized_rows
from phrasemill.parsing.spans.network import LEAK, Sizes
from phrasemill.runtime.compiled import compiled_exactly

_HALF = np.float32(0.5)
_TANH_LIMIT = np.float32(4.97)
_TANH_ABOVE = tuple(map(np.float32, (378, 17325, 135135)))
_TANH_BELOW = tuple(map(np.float32, (28, 3150, 62370, 135135)))


@compiled_exactly
def tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, within 0.0001. The C library's is slower, and differs between systems."""
    x = x if x < _TANH_LIMIT else _TANH_LIMIT
    x = x if x > -_TANH_LIMIT else -_TANH_LIMIT
    square, above, below = x * x, _TANH_ABOVE, _TANH_BELOW
    numerator = x * (((square + above[0]) * square + above[1]) * square + above[2])
    return numerator / (((below[0] * square + below[1]) * square + below[2]) * square + below[3])


@compiled_exactly
def _embed(codes: NDArray[np.int64], features: Floats, pretrained: Floats) -> Floats:
    """[length, batch, width] for the codes of `Lexicon.encode`."""
    batch, length, count = codes.shape
    learned = features.shape[1]
    words = np.zeros((length, batch, learned + pretrained.shape[1]), np.float32)
    for sentence in range(batch):
        for place in range(length):
            word, own = words[place, sentence], codes[sentence, place]
            for feature in range(count - 1):
                code = own[feature]
                if code != ABSENT:
                    for unit in range(learned):
                        word[unit] += features[code, unit]
            rest, vector = word[learned:], pretrained[own[-1]]
            for unit in range(len(rest)):
                rest[unit] = vector[unit]
    return words


@compiled_exactly
def _add_lstm(entry: Linear, recurrent: Linear, inputs: Floats, backwards: bool, outputs: Floats) -> None:
    """Add one direction's states to its half of `outputs`."""
    length, batch, size = outputs.shape[0], outputs.shape[1], outputs.shape[2] // 2
    states, cells = np.zeros((batch, size), np.float32), np.zeros((batch, size), np.float32)
    for step in range(length):
        place = length - 1 - step if backwards else step
        from_below, from_before = apply_layer(entry, inputs[place]), apply_layer(recurrent, states)
        for sentence in range(batch):
            gates, state, cell = from_below[sentence], states[sentence], cells[sentence]
            for unit in range(4 * size):
                gates[unit] = tanh(gates[unit] + from_before[sentence, unit])
            admit, keep, new, show = gates, gates[size:], gates[2 * size :], gates[3 * size :]
            for unit in range(size):
                kept = (_HALF * keep[unit] + _HALF) * cell[unit]
                cell[unit] = kept + (_HALF * admit[unit] + _HALF) * new[unit]
            for unit in range(size):
                state[unit] = (_HALF * show[unit] + _HALF) * tanh(cell[unit])
            output = outputs[place, sentence, size * backwards :]
            for unit in range(size):
                output[unit] += state[unit]


@compiled_exactly
def _span_gains(starts: Floats, start_biases: Floats, ends: Floats, batch: int) -> Floats:
    """Each span's probability less a half, as [batch, start, end]. Rows go by fencepost, then sentence."""
    (left, left_scales), (right, right_scales) = quantized_rows(starts), quantized_rows(ends)
    posts = len(starts) // batch
    gains = np.zeros((batch, posts, posts), np.float32)
    for sentence in range(batch):
        for start in range(posts):
            first = start * batch + sentence
            for end in range(start + 1, posts):
                second, total = end * batch + sentence, np.int32(0)
                for unit in range(starts.shape[1]):
                    product = (np.int32(left[first, unit]) - ZERO) * (np.int32(right[second, unit]) - ZERO)
                    total = np.int32(total + product)
                logit = np.float32(total) * left_scales[first] * right_scales[second] + start_biases[first]
                gains[sentence, start, end] = _HALF * tanh(_HALF * logit)
    return gains


def _through(layer: Linear, states: Floats, outputs: int) -> Floats:
    rows = np.ascontiguousarray(states).reshape(-1, states.shape[-1])
    return apply_layer(layer, rows)[:, :outputs].reshape(*states.shape[:-1], outputs)


class QuantizedNetwork:
    def __init__(self, sizes: Sizes, weights: Mapping[str, Floats]) -> None:
        """`weights` is the state of a `SpanNetwork`."""
        self._sizes, self._tables = sizes, (weights["features.weight"], weights["pretrained"])
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, so with three of the gates halved, all four take tanh.
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), sizes.hidden)

        def gates(depth: int, name: str) -> Linear:
            matrix, biases = (weights[f"layers.{depth}.{kind}_{name}"] for kind in ("weight", "bias"))
            return quantized_layer(matrix * halves[:, None], biases * halves)

        def linear(name: str) -> Linear:
            matrix = weights[f"{name}.weight"]
            return quantized_layer(matrix, weights.get(f"{name}.bias", np.zeros(len(matrix), np.float32)))

        self._lstms = [
            [(gates(depth, f"ih_l0{way}"), gates(depth, f"hh_l0{way}")) for way in ("", "_reverse")]
            for depth in range(sizes.layers)
        ]
        self._tagger, self._tag_shortcut, self._roles, self._pairing, self._labeller = map(
            linear, ("tagger", "tag_shortcut", "roles", "pairing", "labeller")
        )

    def scores(self, codes: NDArray[np.int64]) -> tuple[Floats, Floats, Floats]:
        """As `SpanNetwork.forward`, but with the spans' gains in place of their logits."""
        sizes = self._sizes
        words = states = _embed(codes, *self._tables)
        for depth, directions in enumerate(self._lstms):
            above = states.copy() if depth else np.zeros((*words.shape[:2], 2 * sizes.hidden), np.float32)
            for backwards, layers in zip((False, True), directions, strict=True):
                _add_lstm(*layers, states, backwards, above)
            states = above
        tags = _through(self._tagger, states[1:-1], sizes.tags)
        tags = tags + _through(self._tag_shortcut, words[1:-1], sizes.tags)

        posts = np.concatenate([states[:-1, :, : sizes.hidden], states[1:, :, sizes.hidden :]], axis=-1)
        roles = _through(self._roles, posts, 4 * sizes.span)
        starts, ends = (
            np.maximum(role, np.float32(LEAK) * role).reshape(-1, sizes.span)
            for role in (roles[..., : sizes.span], roles[..., sizes.span : 2 * sizes.span])
        )
        paired = _through(self._pairing, starts, sizes.span + 1)
        gains = _span_gains(paired[:, :-1].copy(), paired[:, -1].copy(), ends, len(codes))
        return tags.swapaxes(0, 1), gains, roles[..., 2 * sizes.span :]

    def predict(self, codes: NDArray[np.int64]) -> Prediction:
        tags, gains, labelling = self.scores(codes)
        spans, width = best_spans(gains), self._sizes.span
        sentence, start, end = spans.T
        joined = np.maximum(labelling[start, sentence, :width] + labelling[end, sentence, width:], 0)
        labels = _through(self._labeller, joined, self._sizes.labels)
        return Prediction(tags.argmax(axis=-1), spans, labels.argmax(axis=-1))
