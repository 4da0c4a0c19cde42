"""A tiny sentence-transformers folder, in which the words of a topic are alike."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from tests.samples import TOPICS

DIMENSION = 24


def write_teacher(folder, seed=0):
    """It has no transformer, only a table, so it loads and runs quickly."""
    topics = {word: number for number, topic in enumerate(TOPICS) for word in " ".join(topic).split()}
    letters = string.ascii_lowercase + string.digits
    pieces = ["[UNK]", "the", ".", *topics, *letters, *(f"##{ending}" for ending in [*letters, "ing"])]
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(["[UNK]"])
    rng = np.random.default_rng(seed)
    table, centres = rng.normal(size=(len(pieces), DIMENSION)), rng.normal(size=(len(TOPICS), DIMENSION))
    for word, topic in topics.items():
        table[pieces.index(word)] += 2 * centres[topic]
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file({"embedding.weight": table.astype(np.float32)}, folder / "model.safetensors")
    module = {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.StaticEmbedding"}
    (folder / "modules.json").write_text(json.dumps([module]))
    return folder
