"""The phrases that a model lists beside its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from phrasemill.model.folder import read_columns, reporting_damage, write_columns

INVENTORY_FILE = "phrases.json"

_JOINS = re.compile(r" ([-/]) | (?='s\b|'(?: |$))")


@dataclass(frozen=True)
class Inventory:
    """Commonest first. A phrase is its lower-cased tokens, joined by spaces."""

    phrases: Sequence[str] = ()
    counts: Sequence[int] = ()
    associations: Sequence[float] = ()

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


def read_inventory(folder: Path) -> Inventory:
    with reporting_damage(folder / INVENTORY_FILE) as path:
        return Inventory(**read_columns(path, phrases=str, counts=int, associations=float))
