"""A model as a folder that model2vec and sentence-transformers load."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phrasemill.errors import PhrasemillError
from phrasemill.model.kinds import KINDS
from phrasemill.model.model import Model
from phrasemill.model.package import CARD_FILE
from phrasemill.model.pieces import CONTINUATION, PLAIN_MARKS, UNKNOWN_PIECE, definition, spare_piece
from phrasemill.model.precision import Precision, narrow_table
from phrasemill.model.tensors import write_tensors
from phrasemill.storage.files import write_json, write_text

CONFIG_FILE = "config.json"
SPACE_KEY = "phrasemill_space"

# The blocks of Unicode 16, less Hangul's syllables, which are decomposed, and those for private use.
_WITHIN_WORDS = (
    "A1-33FF 4DC0-4DFF A000-ABFF D7B0-D7FF FB00-FFFC 10000-1254F 12F90-1467F 16100-1613F 16800-18D7F "
    "1AFF0-1B2FF 1BC00-1BCAF 1CC00-1DAAF 1DF00-1E95F 1EC70-1EEFF 1F000-1FBFF 2B820-2B91F 2CEB0-2EE5F "
    "30000-323AF"
)
# BERT makes each of these ideographs a word.
_ALONE = "3400-4DBF 4E00-9FFF FA0E-FA29 20000-2A6DF 2A700-2B81F 2B920-2CEAF"
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]
_CARD = """\
---
library_name: model2vec
language: en
tags: [embeddings, static-embeddings, sentence-transformers]
---

# {name} for model2vec and sentence-transformers

Load this folder with `model2vec.StaticModel.from_pretrained(path)` or `SentenceTransformer(path)`. Both give
vectors of length 1. The table is stored as {precision}.
"""


def write_model2vec(folder: Path, model: Model, space: str, card: str, precision: Precision) -> None:
    if reason := KINDS[model.kind].unlike_model2vec:
        remedy = "export a `domain` model, or this one's words and phrases with --format word2vec"
        raise PhrasemillError(model.name, f"model2vec would give other vectors, because {reason}", remedy)
    index, table = model.vocabulary.index, model.word_vectors.copy()
    # model2vec skips this token, and sentence-transformers does not.
    table[index[UNKNOWN_PIECE]] = 0
    tokens = _tokens(model.vocabulary.words)
    rows = np.array([index[piece] for piece in tokens.values()], np.int32)
    embeddings, scales = narrow_table(table, precision)
    weights = {} if scales is None else {"weights": scales[rows]}
    write_tensors(folder / "model.safetensors", {"embeddings": embeddings, "mapping": rows, **weights})
    write_text(folder / "tokenizer.json", definition(tokens))
    write_json(folder / "modules.json", _MODULES)
    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": model.dimension,
        "embedding_dtype": precision,
        "normalize": True,
        "max_length": None,
        SPACE_KEY: space,
    }
    write_json(folder / CONFIG_FILE, config)
    original = card and f"\nThe original's card follows.\n\n{card}"
    write_text(folder / CARD_FILE, _CARD.format(name=model.name, precision=precision) + original)


def _tokens(pieces: Sequence[str]) -> dict[str, str]:
    """The pieces and then every character that they lack, each with the piece whose row it takes."""
    within, tokens = _characters(_WITHIN_WORDS), dict(zip(pieces, pieces, strict=True))
    for token in (*within, *(CONTINUATION + character for character in within), *_characters(_ALONE)):
        tokens.setdefault(token, spare_piece(token[-1]))
    return tokens | PLAIN_MARKS


def _characters(ranges: str) -> list[str]:
    edges = ([int(edge, 16) for edge in span.split("-")] for span in ranges.split())
    return [chr(code) for first, last in edges for code in range(first, last + 1)]
