"""How the corpus's sentences relate a model's words and listed phrases: pairs and counts, never text."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_columns, reporting_damage, write_columns

RELATIONS_FILE = "relations.json"
VERSION = 1

ALIAS = "alias"  # `first, also known as second`
APPOSED = "apposed"  # `first (second)`, or `first, or second,`
COORDINATED = "coordinated"  # `first and second`, in alphabetical order
BROADER = "broader"  # `first such as second`
ADJACENT = "adjacent"  # `first second`


@dataclass(frozen=True)
class Relations:
    """Columns. A term is its lower-cased tokens, joined by spaces."""

    firsts: list[str]
    seconds: list[str]
    relations: list[str]
    counts: list[int]

    def rows(self) -> Iterator[tuple[str, str, str, int]]:
        return zip(self.firsts, self.seconds, self.relations, self.counts, strict=True)


def save_relations(folder: Path, relations: Relations) -> None:
    write_columns(folder / RELATIONS_FILE, {"version": VERSION, **asdict(relations)})


def read_relations(folder: Path) -> Relations | None:
    """None for a vector file, and for a model that was packaged without them."""
    if not (folder / RELATIONS_FILE).exists():
        return None
    with reporting_damage(folder / RELATIONS_FILE) as path:
        if (version := json.loads(path.read_bytes())["version"]) > VERSION:
            cause = f"it has format {version}, and this phrasemill reads up to {VERSION}"
            raise PhrasemillError(path, cause, "upgrade phrasemill")
        return Relations(**read_columns(path, firsts=str, seconds=str, relations=str, counts=int))
