"""The vocabulary stage's output, as other stages read it."""

from pathlib import Path

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.text.vocabulary import Vocabulary


def read_vocabulary(folder: Path) -> Vocabulary:
    table = open_dataset(folder, schemas.VOCABULARY).read()
    return Vocabulary(table["word"].to_pylist(), table["count"].to_numpy(), table["tag"].to_pylist())
