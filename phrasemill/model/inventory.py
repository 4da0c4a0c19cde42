"""The phrases and abbreviations that a model lists beside its words."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_columns, reporting_damage, write_columns
from phrasemill.text.abbreviations import Abbreviation

INVENTORY_FILE = "phrases.json"
ABBREVIATIONS_FILE = "abbreviations.json"
_ABBREVIATIONS_VERSION = 1

_JOINS = re.compile(r" ([-/]) | (?='s\b|'(?: |$))")


@dataclass(frozen=True)
class Inventory:
    """Commonest first. A phrase is its lower-cased tokens, joined by spaces."""

    phrases: Sequence[str] = ()
    counts: Sequence[int] = ()
    associations: Sequence[float] = ()
    abbreviations: Sequence[Abbreviation] = ()

    def __len__(self) -> int:
        return len(self.phrases)

    @cached_property
    def texts(self) -> list[str]:
        return [*map(as_written, self.phrases)]


def as_written(phrase: str) -> str:
    """Spaced tokens as people write them: `women's rights` for `women 's rights`."""
    return _JOINS.sub(r"\1", phrase)


def save_inventory(folder: Path, inventory: Inventory) -> None:
    names = ("phrases", "counts", "associations")
    write_columns(folder / INVENTORY_FILE, {name: list(getattr(inventory, name)) for name in names})
    columns = {name: [getattr(row, name) for row in inventory.abbreviations] for name in Abbreviation._fields}
    write_columns(folder / ABBREVIATIONS_FILE, {"version": _ABBREVIATIONS_VERSION, **columns})


def read_inventory(folder: Path) -> Inventory:
    with reporting_damage(folder / INVENTORY_FILE) as path:
        phrases, counts, associations = read_columns(
            path, phrases=str, counts=int, associations=float
        ).values()
    return Inventory(phrases, counts, associations, _read_abbreviations(folder / ABBREVIATIONS_FILE))


def _read_abbreviations(path: Path) -> list[Abbreviation]:
    """A model from 0.1.0 has no such file. In a later one, the checksums show that it is missing."""
    if not path.exists():
        return []
    with reporting_damage(path):
        if (version := json.loads(path.read_bytes())["version"]) > _ABBREVIATIONS_VERSION:
            cause = f"it has format {version}, and this phrasemill reads up to {_ABBREVIATIONS_VERSION}"
            raise PhrasemillError(path, cause, "upgrade phrasemill")
        return [*map(Abbreviation, *read_columns(path, short=str, long=str, count=int).values())]
