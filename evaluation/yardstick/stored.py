"""`data/weights/minilm`: the vector of every text that the tasks read, so that scoring again is cheap."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation.findings import read_scores
from phrasemill.evaluation.tasks.method import Vectors
from phrasemill.model.folder import reporting_damage
from phrasemill.model.tensors import map_tensors, write_tensors
from phrasemill.storage.files import write_json
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.workspace import layout

_VERSION = 1
_INDEX_FILE, _VECTORS_FILE = "texts.json", "vectors.safetensors"


class _Index(BaseModel, frozen=True):
    version: int = _VERSION
    sentences_per_cpu_second: float | None
    texts: list[str]


def write_vectors(folder: Path, texts: Sequence[str], vectors: Vectors, speed: float | None) -> None:
    write_tensors(folder / _VECTORS_FILE, {"vectors": vectors})
    write_json(folder / _INDEX_FILE, _Index(sentences_per_cpu_second=speed, texts=list(texts)).model_dump())


class StoredEncoder:
    """It borrows the corpus's `vocabulary`, to search the same words for analogies as every other row."""

    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        index = read_scores(folder / _INDEX_FILE, _Index, _VERSION)
        self.vocabulary, self.sentences_per_cpu_second = vocabulary, index.sentences_per_cpu_second
        self._rows = {text: row for row, text in enumerate(index.texts)}
        with reporting_damage(folder / _VECTORS_FILE) as path:
            self._vectors: Vectors = map_tensors(path)["vectors"]

    @property
    def word_vectors(self) -> Vectors:
        return self.encode(self.vocabulary.words)

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self._vectors[[self._rows[text] for text in texts]]

    def unknown_words(self, text: str) -> Sequence[str]:
        return []


def encoder(folder: Path, *_: object) -> StoredEncoder:
    return StoredEncoder(folder, read_vocabulary(layout.VOCABULARY))
