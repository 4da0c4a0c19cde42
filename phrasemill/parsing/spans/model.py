"""The network with its lexicon and labels: tokens in, trees out."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch.nn import functional

from phrasemill.errors import PhrasemillError
from phrasemill.parsing.spans.lexicon import Lexicon
from phrasemill.parsing.spans.network import Sizes, SpanNetwork
from phrasemill.parsing.spans.quantized import QuantizedNetwork
from phrasemill.storage.files import publishing
from phrasemill.text.trees import Sentence, Span, with_heads

FORMAT_VERSION = 1
# MASC does not tell opening from closing quotes, so the network has one tag for both.
QUOTE_TAG = '"'
_TABLES = ("features.weight", "pretrained")
_BATCH_TOKENS = {"cpu": 1_500, "cuda": 60_000}
# The states of so many stay in the second-level cache.
_QUANTIZED_BATCH_TOKENS = 400
# The kernels take up to so many sentences at a time.
_BATCH_STEP = 4


def same_length_batches(lengths: Sequence[int], batch_tokens: int) -> Iterator[list[int]]:
    """Positions in `lengths`, in their order, grouped by length and cut into batches."""
    groups = defaultdict(list)
    for number, length in enumerate(lengths):
        groups[length].append(number)
    for length, group in groups.items():
        size = _BATCH_STEP * max(1, round(batch_tokens / (length + 2) / _BATCH_STEP))
        yield from (group[start : start + size] for start in range(0, len(group), size))


def _direct_quotes(tags: list[str]) -> list[str]:
    inside = False
    for position, tag in enumerate(tags):
        if tag == QUOTE_TAG:
            inside = not inside and position < len(tags) - 1
            tags[position] = "``" if inside else "''"
    return tags


@dataclass(frozen=True)
class SpanModel:
    network: SpanNetwork
    lexicon: Lexicon
    tags: Sequence[str]
    labels: Sequence[Sequence[str]]  # a unary chain, from the top down, is one label
    quantized: QuantizedNetwork | None = None  # parses in place of `network`

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Sentence]:
        device = self.network.pretrained.device.type
        batch_tokens = _QUANTIZED_BATCH_TOKENS if self.quantized else _BATCH_TOKENS[device]
        parsed: dict[int, Sentence] = {}
        for batch in same_length_batches([len(tokens) for tokens in sentences], batch_tokens):
            parsed.update(zip(batch, self._parse_batch([sentences[number] for number in batch]), strict=True))
        return [parsed[number] for number in range(len(sentences))]

    def _parse_batch(self, sentences: Sequence[Sequence[str]]) -> Iterator[Sentence]:
        found = (self.quantized or self.network).predict(self.lexicon.encode(sentences))
        spans: list[list[Span]] = [[] for _ in sentences]
        for (sentence, start, end), chain in zip(found.spans.tolist(), found.labels.tolist(), strict=True):
            for label in self.labels[chain]:
                spans[sentence].append((start, end, label))
        for tokens, tags, own in zip(sentences, found.tags.tolist(), spans, strict=True):
            yield with_heads(tokens, _direct_quotes([self.tags[tag] for tag in tags]), own)

    def save(self, path: Path) -> None:
        """Half precision, and a byte a value for the two tables, which are most of the file."""
        tensors = {}
        for name, value in self.network.state_dict().items():
            if name in _TABLES:
                scale = (
                    (functional.pad(value.abs(), (0, 1)).amax(dim=1, keepdim=True) / 127)
                    .clamp(min=1e-4)
                    .half()
                )
                tensors[name] = (value / scale).round().clamp(-127, 127).to(torch.int8)
                tensors[f"{name}.scale"] = scale
            else:
                tensors[name] = value.half()
        header = {
            "version": FORMAT_VERSION,
            "sizes": asdict(self.network.sizes),
            "tags": self.tags,
            "labels": self.labels,
            "features": self.lexicon.features,
            "pretrained": self.lexicon.pretrained,
        }
        tensors["header"] = torch.tensor(
            list(json.dumps(header, separators=(",", ":")).encode()), dtype=torch.uint8
        )
        with publishing(path) as partial:
            save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, partial)

    @classmethod
    def load(cls, path: Path, device: str = "cpu", int8: bool = False) -> "SpanModel":
        try:
            tensors = load_file(path)
            header = json.loads(tensors.pop("header").numpy().tobytes())
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise PhrasemillError(
                path, f"this is not a whole span model ({error})", "restore the file"
            ) from error
        if header["version"] > FORMAT_VERSION:
            raise PhrasemillError(path, f"it has format version {header['version']}", "upgrade phrasemill")
        for name in _TABLES:
            tensors[name] = tensors[name].float() * tensors.pop(f"{name}.scale").float()
        # PyTorch's CPU library keeps code for each batch shape. Ours seldom repeat, and would hold 800 MB.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "16")
        network = SpanNetwork(Sizes(**header["sizes"]))
        network.load_state_dict(tensors)
        lexicon = Lexicon(header["features"], header["pretrained"])
        weights = {name: value.numpy() for name, value in network.state_dict().items()}
        quantized = QuantizedNetwork(network.sizes, weights) if int8 else None
        return cls(network.to(device), lexicon, header["tags"], header["labels"], quantized)
