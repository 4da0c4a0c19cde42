"""A BERT encoder that averages its last layer, as all-MiniLM-L6-v2 does, on PyTorch's own layers.

The `transformers` package would do too, but Stanza imports it wherever it is installed, which slows the
start of every parse.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from tqdm import tqdm

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.tasks.method import Vectors

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LONGEST = 256  # word pieces, where all-MiniLM-L6-v2's authors cut a text
_PIECES_AT_ONCE = 1024
_BERT_NAMES = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


class Transformer:
    def __init__(self, source: str) -> None:
        folder = Path(source).expanduser()
        try:
            config, pieces, weights = (
                folder / name if folder.is_dir() else Path(hf_hub_download(source, name)) for name in _FILES
            )
            self._network = _Bert(json.loads(config.read_bytes()), load_file(weights)).eval()
            self._tokenizer = _read_tokenizer(pieces)
        except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
            cause = f"{source} could not be loaded ({str(error).partition(chr(10))[0].rstrip('.')})"
            remedy = f"check the name and the network, or name a folder with its {', '.join(_FILES)}"
            raise PhrasemillError("minilm.source", cause, remedy) from error

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self._network.dimension), np.float32)
        pieces = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        lengths = np.array([len(own) for own in pieces])
        # A batch holds texts of one length, so no time goes to padding.
        with tqdm(total=len(texts), desc="encoding", unit=" texts", disable=None, leave=False) as progress:
            for length in np.unique(lengths):
                rows = np.flatnonzero(lengths == length)
                for batch in np.array_split(rows, -(-len(rows) * length // _PIECES_AT_ONCE)):
                    vectors[batch] = self._network(torch.tensor([pieces[row] for row in batch])).numpy()
                    progress.update(len(batch))
        return vectors


def _read_tokenizer(path: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_buffer(path.read_bytes())
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST)
    return tokenizer


class _Bert(nn.Module):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise ValueError("it is not a BERT model")
        self.dimension, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.words, positions, segments = (
            weights[f"embeddings.{kind}_embeddings.weight"].float()
            for kind in ("word", "position", "token_type")
        )
        self.positions = positions + segments[0]
        self.layers = nn.Sequential(nn.LayerNorm(self.dimension, epsilon))
        sizes = self.dimension, config["num_attention_heads"], config["intermediate_size"]
        state = {f"0.{part}": weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")}
        for number in range(config["num_hidden_layers"]):
            self.layers.append(nn.TransformerEncoderLayer(*sizes, 0, "gelu", epsilon, batch_first=True))
            ours, theirs = number + 1, f"encoder.layer.{number}"
            for part in ("weight", "bias"):
                joined = [
                    weights[f"{theirs}.attention.self.{role}.{part}"] for role in ("query", "key", "value")
                ]
                state[f"{ours}.self_attn.in_proj_{part}"] = torch.cat(joined)
                for name, bert_name in _BERT_NAMES.items():
                    state[f"{ours}.{name}.{part}"] = weights[f"{theirs}.{bert_name}.{part}"]
        self.layers.load_state_dict(state)

    def forward(self, pieces: Tensor) -> Tensor:
        states: Tensor = self.layers(self.words[pieces] + self.positions[: pieces.shape[1]])
        return states.mean(dim=1)  # [texts, pieces, dimension] -> [texts, dimension]
