"""The abbreviations among the inventory stage's output, as other stages read them."""

from pathlib import Path

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.text.abbreviations import Abbreviation

ABBREVIATIONS_FOLDER = "abbreviations"


def read_abbreviations(inventory: Path) -> list[Abbreviation]:
    table = open_dataset(inventory / ABBREVIATIONS_FOLDER, schemas.ABBREVIATIONS).read()
    return [Abbreviation(**row) for row in table.to_pylist()]
